#include "passes/memory/shrink/shrink.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/ir/build.h"
#include "core/ir/ir.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"
#include "passes/memory/shrink/arrange.h"
#include "passes/memory/shrink/bands.h"
#include "passes/memory/shrink/reorder.h"
#include "passes/memory/shrink/steps.h"

namespace sluice::memory {
namespace {

// What a plan with tiles is taken to need, at the least, beside its whole tensors.
constexpr int64_t kTileBytes = 4096;

bool IsPlaced(const Attributes& attributes) {
  return attributes.Has(attr::kOffset) || attributes.Has(attr::kTie) ||
         attributes.Has(attr::kPools);
}

// Why the pass does not understand the program, if it does not.
std::optional<Remark> WhyNotPlain(const Function& function) {
  for (const Param& param : function.params) {
    if (IsPlaced(param.attributes)) return Remark{param.location, "this parameter has a place"};
  }
  for (const Op& op : function.body.ops) {
    const bool is_plain =
        op.kind == OpKind::kCall || op.kind == OpKind::kCopy || op.kind == OpKind::kFill;
    if (IsStep(op) && (!is_plain || !op.results.empty())) {
      return Remark{op.location, "the program is more than a sequence of calls and copies"};
    }
    if (op.kind != OpKind::kAlloc) continue;
    if (IsPlaced(op.attributes) || !function.TypeOf(op.results[0]).pool.empty()) {
      return Remark{op.location, "this buffer has a pool or a place"};
    }
  }
  return std::nullopt;
}

// Without the tiler, each kernel must take its operands where they will be for good.
std::optional<Remark> WhyTilerIsNeeded(const Module& module, const Target& target) {
  const Function& function = module.function;
  std::vector<bool> is_constant(function.values.size());
  for (const Op& op : function.body.ops) {
    if (op.kind == OpKind::kConstant) is_constant[op.results[0]] = true;
    if (op.kind != OpKind::kCall) continue;
    const std::vector<const ExternParam*> params = ViewParams(*module.FindExtern(op.name));
    for (size_t v = 0; v < params.size(); ++v) {
      const ValueId buffer = op.views[v].buffer;
      const auto will_do = [&](const Pool& pool) {
        const std::string& fixed = function.TypeOf(buffer).pool;
        const bool holds = is_constant[buffer] ? pool.holds_constants && pool.core.read
                                               : &pool == &target.MainPool();
        return (fixed.empty() ? holds : fixed == pool.name && pool.core.read) &&
               (params[v]->pools.empty() || std::ranges::count(params[v]->pools, pool.name) > 0);
      };
      if (std::ranges::any_of(target.pools, will_do)) continue;
      return Remark{op.location, absl::StrCat("@", op.name, " needs a copy of ",
                                              NameOf(function, buffer), " in another pool")};
    }
  }
  return std::nullopt;
}

// Gives kernels a copy of each buffer of the caller's that is not aligned or padded as they ask.
void StageParams(Module& module, bool io_in_pools) {
  Function& function = module.function;
  std::vector<Op>& ops = function.body.ops;
  const std::vector<PlacementNeeds> needs = PlacementNeedsOf(module);
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value)) continue;
    const BufferType type = function.TypeOf(param.value);
    const PlacementNeeds& need = needs[param.value];
    const bool suits = need.align <= std::max(type.align, ElementBytes(type.array.element)) &&
                       need.underread == 0 && need.overread == 0;
    if (suits || io_in_pools || !BufferBytes(type).IsConstant()) continue;
    const ValueId staged =
        function.AddBuffer(function.values[param.value].name + "_staged", {.array = type.array});
    std::vector<size_t> users;
    for (size_t i = 0; i < ops.size(); ++i) {
      for (View& view : ops[i].views) {
        if (view.buffer != param.value) continue;
        view.buffer = staged;
        users.push_back(i);
      }
    }
    const auto insert_copy = [&](size_t place, ValueId from, ValueId to) {
      ops.insert(ops.begin() + static_cast<ptrdiff_t>(place),
                 MakeCopy(WholeView(function, from, Mode::kIn), WholeView(function, to, Mode::kOut),
                          param.location));
    };
    if (Writes(param.mode)) insert_copy(users.back() + 1, staged, param.value);
    if (Reads(param.mode)) insert_copy(users.front(), param.value, staged);
    ops.insert(ops.begin(), MakeAlloc(staged, param.location));
  }
}

void Tie(Function& function, const Program& program, const Arrangement& arrangement) {
  std::map<ValueId, Attributes*> attributes;
  for (Param& param : function.params) attributes[param.value] = &param.attributes;
  for (Op& op : function.body.ops) {
    if (op.kind == OpKind::kAlloc) attributes[op.results[0]] = &op.attributes;
  }
  for (size_t t = 0; t < program.tensors.size(); ++t) {
    Attributes& of_tensor = *attributes[program.tensors[t].value];
    of_tensor.Set(attr::kTie, std::string("tensors"));
    of_tensor.Set(attr::kTieOffset, arrangement.offsets[t]);
  }
}

// Puts the steps in order, each buffer starting just before its first use and, with `free`, ending
// just after its last.
void Rewrite(Module& module, const Program& program, const Order& order,
             const std::vector<Sweep>& sweeps, bool free) {
  std::map<ValueId, const Op*> unstarted;
  for (const Op& op : module.function.body.ops) {
    if (!IsStep(op) && op.kind != OpKind::kFree) unstarted[op.results[0]] = &op;
  }
  std::vector<size_t> uses(program.tensors.size());
  std::vector<Op> ops;
  for (const int s : order.steps) {
    const Step& step = program.steps[s];
    for (const View& view : step.op->views) {
      if (const auto start = unstarted.extract(view.buffer)) ops.push_back(*start.mapped());
    }
    ops.push_back(SweepOf(module, step, sweeps[s]));
    for (const int t : step.tensors) {
      const Tensor& tensor = program.tensors[t];
      if (!free || tensor.is_input || tensor.is_output) continue;
      if (++uses[t] < tensor.users.size()) continue;
      ops.push_back(MakeFree(module.function, tensor.value, step.op->location));
    }
  }
  module.function.body.ops = std::move(ops);
}

// Says of each step that overwrites an operand how it does so.
void Explain(const Function& function, const Program& program, const Arrangement& arrangement,
             std::vector<Remark>& remarks) {
  for (size_t s = 0; s < program.steps.size(); ++s) {
    const Step& step = program.steps[s];
    for (const Overlay& overlay : step.overlays) {
      const Tensor& result = program.tensors[step.result];
      const Tensor& operand = program.tensors[overlay.operand];
      const int64_t distance =
          arrangement.offsets[step.result] - arrangement.offsets[overlay.operand];
      if (distance <= -result.bytes || distance >= operand.bytes) continue;
      const Sweep sweep = arrangement.sweeps[s];
      const char* how = sweep == Sweep::kWhole     ? " is computed in place of "
                        : sweep == Sweep::kForward ? " slides forwards over "
                                                   : " slides backwards over ";
      remarks.push_back({step.op->location, absl::StrCat(NameOf(function, result.value), how,
                                                         NameOf(function, operand.value))});
    }
  }
}

// The block may go to any pool.
int64_t WorkspaceAlign(const Target& target) {
  int64_t align = 1;
  for (const Pool& pool : target.pools) {
    if (pool.HasWorkspace()) align = std::max(align, pool.align);
  }
  return align;
}

// It does so in a program of its own kind, where a `free` would keep it from moving the buffer.
bool TilerEndsBuffers(const std::vector<Op>& ops) {
  return std::ranges::any_of(ops, [](const Op& op) { return op.attributes.Has(attr::kAxes); }) &&
         std::ranges::count(ops, OpKind::kFree, &Op::kind) == 0;
}

// Returns why not, if it leaves the module as it was.
std::optional<Remark> LayOver(Module& original, PassContext& context, int64_t whole_peak) {
  if (auto reason = WhyTilerIsNeeded(original, context.target)) return reason;
  Module module = original;
  StageParams(module, context.goals.io_in_pools);
  Program program = ReadProgram(module, context.goals.io_in_pools, WorkspaceAlign(context.target));
  FindOverlays(module, program);
  const Order order = LowPeakOrder(program);
  const bool is_tiled = &context.target.FastPool() != &context.target.MainPool();
  const std::optional<Arrangement> arrangement =
      Arrange(program, order, whole_peak + (is_tiled ? kTileBytes : 0));
  if (!arrangement) return Remark{module.function.location, "that would not lower the peak"};

  Explain(module.function, program, *arrangement, context.remarks);
  context.remarks.push_back(
      {module.function.location, absl::StrCat("the tensors take ", arrangement->height,
                                              " bytes; whole, they need ", whole_peak)});
  Tie(module.function, program, *arrangement);
  Rewrite(module, program, order, arrangement->sweeps, true);
  original = std::move(module);
  return std::nullopt;
}

}  // namespace

absl::Status Shrink(Module& module, PassContext& context) {
  if (const std::optional<Remark> reason = WhyNotPlain(module.function)) {
    context.remarks.push_back({reason->location, "not shrunk: " + reason->text});
    return absl::OkStatus();
  }
  const Program whole = ReadProgram(module, context.goals.io_in_pools, 1);
  const Order order = LowPeakOrder(whole);
  if (!std::ranges::is_sorted(order.steps)) {
    context.remarks.push_back(
        {module.function.location, absl::StrCat("in another order, whole tensors need ", order.peak,
                                                " bytes, not ", OwnOrder(whole).peak)});
  }
  if (const std::optional<Remark> reason = LayOver(module, context, order.peak)) {
    context.remarks.push_back(
        {reason->location, "no tensor is laid over another: " + reason->text});
    Rewrite(module, whole, order, std::vector(whole.steps.size(), Sweep::kWhole),
            !TilerEndsBuffers(module.function.body.ops));
  }
  return absl::OkStatus();
}

}  // namespace sluice::memory
