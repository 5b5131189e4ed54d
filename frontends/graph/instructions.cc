#include "frontends/graph/instructions.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "core/ir/build.h"
#include "core/ir/views.h"
#include "core/tensor/codec.h"
#include "core/tensor/emitter.h"

namespace sluice::graph {
namespace {

using Sequence = Instruction::Copy::Sequence;

struct Uses {
  int64_t count = 0;
  int64_t first = -1;
  int64_t last = -1;  // The end of the outermost loop, for a use in one.
};

std::map<ValueId, Uses> FindUses(std::vector<Instruction>& instructions) {
  std::map<ValueId, Uses> uses;
  std::vector<ValueId> pending;
  for (int64_t i = 0, depth = 0; i < std::ssize(instructions); ++i) {
    depth += std::holds_alternative<Instruction::BeginLoop>(instructions[i].action) ? 1 : 0;
    depth -= std::holds_alternative<Instruction::EndLoop>(instructions[i].action) ? 1 : 0;
    for (const Tensor* tensor : instructions[i].Tensors()) {
      pending.push_back(tensor->buffer);
      if (uses[tensor->buffer].count++ == 0) uses[tensor->buffer].first = i;
    }
    if (depth > 0) continue;
    for (const ValueId buffer : std::exchange(pending, {})) uses[buffer].last = i;
  }
  return uses;
}

class InstructionEmitter {
 public:
  InstructionEmitter(const std::map<ValueId, std::string>& names, Module& module)
      : names_(names), module_(module) {
    for (const Param& param : module.function.params) defined_.insert(param.value);
  }

  void Emit(Instruction& instruction) {
    layer_ = instruction.layer;
    const auto* copy = std::get_if<Instruction::Copy>(&instruction.action);
    if (copy != nullptr && copy->sequence == Sequence::kDestination) {
      Define(copy->destination.buffer, blocks_[blocks_.size() - 2]);
    }
    for (Tensor* tensor : instruction.Tensors()) {
      if (tensor->IsConstant()) tensor->buffer = BufferOf(*tensor);
    }
    for (const Tensor* tensor : instruction.Tensors()) {
      if (!tensor->IsConstant()) Define(tensor->buffer, blocks_.back());
    }
    std::visit([&](auto& action) { Emit(action); }, instruction.action);
  }

  std::vector<Op> TakeOps() { return std::move(blocks_[0].ops); }

 private:
  // The function's body, or an open loop's.
  struct Block {
    std::vector<Op> ops;
    ValueId index = -1;
    int64_t trips = 0;
  };

  Location location() const { return {.model_operator = layer_}; }
  tensor::Emitter EmitterOf(Block& block) {
    return {module_, block.ops, location(),
            layer_ < 0 ? std::nullopt : std::optional<int64_t>(layer_)};
  }

  ValueId BufferOf(const Tensor& constant) {
    const auto [entry, is_new] = constants_.emplace(KeyOf(constant), -1);
    if (is_new) {
      entry->second = EmitterOf(blocks_[0])
                          .Constant(absl::StrCat("c", module_.blobs.size()), constant.element,
                                    constant.shape, std::string(constant.data))
                          .buffer;
    }
    return entry->second;
  }

  void Define(ValueId buffer, Block& block) {
    if (!defined_.insert(buffer).second) return;
    block.ops.push_back(MakeAlloc(buffer, location()));
    if (const auto name = names_.find(buffer); name != names_.end()) {
      block.ops.back().attributes.Set(attr::kName, name->second);
    }
  }

  void Emit(tensor::AnyOperator& op) { EmitterOf(blocks_.back()).Emit(op); }

  void Emit(Instruction::Copy& copy) {
    tensor::Emitter emitter = EmitterOf(blocks_.back());
    View source = emitter.In(copy.source);
    View destination = emitter.Out(copy.destination);
    if (copy.sequence != Sequence::kNeither) {
      View& whole = copy.sequence == Sequence::kSource ? source : destination;
      whole.subscripts[1] = {Expr::Value(blocks_.back().index)};
    }
    emitter.Append(MakeCopy(std::move(source), std::move(destination), location()));
  }

  void Emit(Instruction::Call& call) {
    tensor::Emitter emitter = EmitterOf(blocks_.back());
    std::vector<View> views;
    for (const Tensor& array : call.arrays) views.push_back(emitter.In(array));
    const std::vector<Expr> scalars(call.callee.params.size() - views.size(), 0);
    emitter.Call(call.callee, std::move(views), scalars, call.axes, call.cycles);
    if (call.callee.returns_scalar) emitter.Append(MakeAbortIf(emitter.ResultOfCall(), location()));
  }

  void Emit(Instruction::BeginLoop& loop) {
    blocks_.push_back({.index = module_.function.AddScalar("t"), .trips = loop.trips});
  }

  void Emit(Instruction::EndLoop&) {
    Block body = std::move(blocks_.back());
    blocks_.pop_back();
    blocks_.back().ops.push_back(
        MakeFor(body.index, 0, body.trips, 1, std::move(body.ops), location()));
  }

  const std::map<ValueId, std::string>& names_;
  Module& module_;
  int32_t layer_ = -1;
  std::vector<Block> blocks_ = std::vector<Block>(1);
  std::map<ConstantKey, ValueId> constants_;
  std::set<ValueId> defined_;
};

}  // namespace

std::vector<Tensor*> Instruction::Tensors() {
  std::vector<Tensor*> tensors;
  if (auto* op = std::get_if<tensor::AnyOperator>(&action)) {
    tensors = tensor::InputsOf(*op);
    tensors.push_back(&tensor::OutputOf(*op));
  } else if (auto* copy = std::get_if<Copy>(&action)) {
    tensors = {&copy->source, &copy->destination};
  } else if (auto* call = std::get_if<Call>(&action)) {
    for (Tensor& array : call->arrays) tensors.push_back(&array);
  }
  return tensors;
}

void StoreStates(const Function& function, const std::map<ValueId, ValueId>& next,
                 std::vector<Instruction>& instructions) {
  std::map<ValueId, Uses> uses = FindUses(instructions);
  std::map<ValueId, int> states_of;
  for (const auto& [state, value] : next) ++states_of[value];
  std::multimap<int64_t, Instruction> stores;  // By the instruction that each follows.
  for (const auto& [state, value] : next) {
    const int64_t written = uses[value].first;
    auto* writer = std::get_if<tensor::AnyOperator>(&instructions[written].action);
    if (writer != nullptr && uses[value].count == 1 && states_of[value] == 1 &&
        uses[state].last < written && function.TypeOf(value).pool.empty()) {
      tensor::OutputOf(*writer).buffer = state;
      continue;
    }
    const ArrayType& array = function.TypeOf(state).array;
    const Shape shape = *StaticShape(array.shape);
    const int64_t after = std::max(uses[state].last, uses[value].last);
    stores.emplace(after, Instruction{Instruction::Copy{{value, array.element, shape},
                                                        {state, array.element, shape}},
                                      instructions[after].layer});
  }
  std::vector<Instruction> all;
  for (int64_t i = 0; i < std::ssize(instructions); ++i) {
    all.push_back(std::move(instructions[i]));
    for (auto [store, end] = stores.equal_range(i); store != end; ++store) {
      all.push_back(std::move(store->second));
    }
  }
  instructions = std::move(all);
}

void EmitInstructions(std::vector<Instruction>& instructions,
                      const std::map<ValueId, std::string>& names, Module& module) {
  InstructionEmitter emitter(names, module);
  for (Instruction& instruction : instructions) emitter.Emit(instruction);
  module.function.body.ops = emitter.TakeOps();
}

}  // namespace sluice::graph
