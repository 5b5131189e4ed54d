#include "passes/memory/shrink/steps.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice::memory {
namespace {

// Who has touched a buffer so far.
struct History {
  int tensor = -1;
  int writer = -1;
  std::vector<int> readers;  // Since that writer.
};

void AddOnce(std::vector<int>& set, int member) {
  if (std::ranges::count(set, member) == 0) set.push_back(member);
}

void AddStep(const Op& op, std::vector<History>& histories, Program& program) {
  const int index = static_cast<int>(program.steps.size());
  Step& step = program.steps.emplace_back(Step{.op = &op});
  for (const View& view : op.views) {
    const History& history = histories[view.buffer];
    if (history.tensor >= 0) AddOnce(step.tensors, history.tensor);
    if (history.writer >= 0) step.after.push_back(history.writer);
    if (!Writes(view.mode)) continue;
    step.after.insert(step.after.end(), history.readers.begin(), history.readers.end());
  }
  std::ranges::sort(step.after);
  step.after.erase(std::unique(step.after.begin(), step.after.end()), step.after.end());
  for (const View& view : op.views) {
    History& history = histories[view.buffer];
    if (Writes(view.mode)) {
      history.writer = index;
      history.readers.clear();
    } else {
      history.readers.push_back(index);
    }
  }
  for (const int tensor : step.tensors) program.tensors[tensor].users.push_back(index);
}

}  // namespace

int64_t SharedBytes(const Program& program, const Step& step, const Overlay& overlay) {
  const int64_t result = program.tensors[step.result].bytes;
  const int64_t operand = program.tensors[overlay.operand].bytes;
  const int64_t most = std::min(result, operand);
  if (overlay.in_place) return most;
  return std::clamp<int64_t>(
      std::max(overlay.forward_most + result, operand - overlay.backward_least), 0, most);
}

bool IsStep(const Op& op) {
  return op.kind != OpKind::kAlloc && op.kind != OpKind::kFree && op.kind != OpKind::kConstant;
}

Program ReadProgram(const Module& module, bool io_in_pools, int64_t align) {
  const Function& function = module.function;
  const std::vector<PlacementNeeds> needs = PlacementNeedsOf(module);
  std::vector<History> histories(function.values.size());
  Program program;
  const auto add_tensor = [&](ValueId value, bool is_input, bool is_output) {
    const Expr bytes = BufferBytes(function.TypeOf(value));
    if (!bytes.IsConstant()) return;
    histories[value].tensor = static_cast<int>(program.tensors.size());
    program.tensors.push_back(
        {value, bytes.constant(), std::max(align, needs[value].align), is_input, is_output});
  };
  for (const Param& param : function.params) {
    if (!io_in_pools || !function.IsBuffer(param.value)) continue;
    add_tensor(param.value, Reads(param.mode), Writes(param.mode));
  }
  for (const Op& op : function.body.ops) {
    if (op.kind == OpKind::kAlloc) add_tensor(op.results[0], false, false);
    if (IsStep(op)) AddStep(op, histories, program);
  }
  return program;
}

}  // namespace sluice::memory
