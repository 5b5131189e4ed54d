#include "passes/fuse/fuse.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/ir/status_macros.h"
#include "core/tensor/codec.h"
#include "core/tensor/emitter.h"
#include "passes/fuse/rules.h"

namespace sluice {
namespace {

using tensor::InputsOf;
using tensor::Lookup;
using tensor::OutputOf;
using tensor::Tensor;

// The first op that breaks the form that Fuse needs, or null.
const Op* FindObstacle(const Function& function) {
  std::vector<bool> is_touched(function.values.size());
  for (const Op& op : function.body.ops) {
    if (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant) continue;
    if (!tensor::IsTensorOp(op)) return &op;
    for (const View& view : op.views) {
      if (Writes(view.mode) && is_touched[view.buffer]) return &op;
      is_touched[view.buffer] = true;
    }
  }
  return nullptr;
}

// Those that mean nothing to the operator, but may to a plugin.
Attributes ForeignAttributes(const Op& op) {
  Attributes foreign = op.attributes;
  for (const std::string& name : tensor::AttributeNames(op)) foreign.Erase(name);
  return foreign;
}

// The operators in order. Each is rewritten as it is reached, against those before it.
class Fuser {
 public:
  explicit Fuser(Module& module) : module_(module) {
    for (const Param& param : module.function.params) buffers_[param.value].is_param = true;
  }

  absl::Status Read() {
    const tensor::Decoder decoder(module_);
    for (const Op& op : module_.function.body.ops) {
      if (!tensor::IsTensorOp(op)) {
        buffers_[op.results[0]].definition = op;
        continue;
      }
      SLUICE_ASSIGN_OR_RETURN(tensor::Operator decoded, decoder.Decode(op));
      steps_.push_back({std::move(decoded), op.location, op.attributes.Int(attr::kLayer),
                        ForeignAttributes(op)});
    }
    for (Step& step : steps_) {
      CountReads(step, 1);
      buffers_[OutputOf(step.op).buffer].writer = &step;
    }
    return absl::OkStatus();
  }

  void Rewrite(std::vector<Remark>& remarks) {
    for (Step& step : steps_) {
      for (Tensor* input : InputsOf(step.op)) Redirect(*input);
      const char* outcome = AbsorbWriter(step) ? "fused with the operator that feeds it" : nullptr;
      if (Vanish(step)) outcome = "needs no code of its own";
      if (outcome != nullptr) remarks.push_back({step.location, outcome});
    }
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      for (Tensor* input : InputsOf(step->op)) Redirect(*input);
      const Buffer& output = buffers_[OutputOf(step->op).buffer];
      if (step->is_live && output.reads == 0 && !output.is_param) Drop(*step);
    }
  }

  // Each buffer is defined just before its first use.
  void Write() {
    std::vector<Op> ops;
    for (Step& step : steps_) {
      if (!step.is_live) continue;
      std::vector<Tensor*> tensors = InputsOf(step.op);
      tensors.push_back(&OutputOf(step.op));
      for (const Tensor* tensor : tensors) {
        if (auto definition = std::exchange(buffers_[tensor->buffer].definition, std::nullopt)) {
          ops.push_back(*std::move(definition));
        }
      }
      tensor::Emitter(module_, ops, step.location, step.layer).Emit(step.op);
      for (const auto& [name, value] : step.foreign.entries())
        ops.back().attributes.Set(name, value);
    }
    module_.function.body.ops = std::move(ops);
  }

 private:
  struct Step {
    tensor::Operator op;
    Location location;
    std::optional<int64_t> layer;
    Attributes foreign;
    bool is_live = true;

    // Its foreign attributes would be lost.
    bool MustStay() const { return !foreign.entries().empty(); }
  };

  struct Buffer {
    std::optional<Op> definition;
    bool is_param = false;
    Step* writer = nullptr;
    int64_t reads = 0;
    std::optional<Tensor> replacement;  // Another buffer that holds its bytes instead.
  };

  void CountReads(Step& step, int change) {
    for (const Tensor* input : InputsOf(step.op)) buffers_[input->buffer].reads += change;
  }

  void Drop(Step& step) {
    CountReads(step, -1);
    step.is_live = false;
  }

  void Redirect(Tensor& tensor) {
    while (const std::optional<Tensor>& replacement = buffers_[tensor.buffer].replacement) {
      tensor = replacement->Reshaped(tensor.shape);
    }
  }

  void Replace(const Tensor& old, const Tensor& replacement) {
    buffers_[replacement.buffer].reads += buffers_[old.buffer].reads;
    buffers_[old.buffer].replacement = replacement;
  }

  // Makes the step read what the writer of its input reads, and do the work of both.
  bool AbsorbWriter(Step& step) {
    const Buffer& middle = buffers_[InputsOf(step.op)[0]->buffer];
    if (middle.writer == nullptr || middle.writer->MustStay() || fuse::IsCopy(step.op))
      return false;
    CountReads(step, -1);
    bool absorbed = fuse::AbsorbMovement(middle.writer->op, step.op);
    const auto* first = std::get_if<Lookup>(&middle.writer->op);
    if (auto* second = std::get_if<Lookup>(&step.op); first != nullptr && second != nullptr) {
      std::vector<Op> definition;
      second->table = tensor::Emitter(module_, definition, step.location, step.layer)
                          .Constant("table", second->table.element, {256},
                                    fuse::ComposeTables(*first, *second));
      buffers_[second->table.buffer].definition = std::move(definition[0]);
      second->input = first->input.Reshaped(second->input.shape);
      absorbed = true;
    }
    Redirect(*InputsOf(step.op)[0]);
    CountReads(step, 1);
    return absorbed;
  }

  // Drops a step that only copies, or only clamps for a writer that nothing else reads from.
  bool Vanish(Step& step) {
    if (step.MustStay()) return false;
    const Tensor input = *InputsOf(step.op)[0];
    const Tensor output = OutputOf(step.op);
    Buffer& source = buffers_[input.buffer];
    const bool can_move = source.writer != nullptr && !source.is_param;
    if (!fuse::IsCopy(step.op)) {
      const auto* lookup = std::get_if<Lookup>(&step.op);
      if (lookup == nullptr || !can_move || source.reads > 1) return false;
      if (!fuse::AbsorbClamp(source.writer->op, *lookup)) return false;
    }
    if (!buffers_[output.buffer].is_param) {
      Drop(step);
      Replace(output, input);
      return true;
    }
    if (!can_move) return false;
    Drop(step);
    Replace(input, output);
    Redirect(OutputOf(source.writer->op));
    buffers_[output.buffer].writer = source.writer;
    return true;
  }

  Module& module_;
  std::vector<Step> steps_;
  std::map<ValueId, Buffer> buffers_;
};

}  // namespace

absl::Status Fuse(Module& module, PassContext& context) {
  if (std::ranges::none_of(module.function.body.ops, tensor::IsTensorOp)) return absl::OkStatus();
  if (const Op* obstacle = FindObstacle(module.function)) {
    context.remarks.push_back(
        {obstacle->location,
         "nothing is fused: this is not a tensor op, or it writes a buffer that was used before"});
    return absl::OkStatus();
  }
  Fuser fuser(module);
  SLUICE_RETURN_IF_ERROR(fuser.Read());
  fuser.Rewrite(context.remarks);
  fuser.Write();
  return absl::OkStatus();
}

}  // namespace sluice
