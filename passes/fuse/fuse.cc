#include "passes/fuse/fuse.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/tensor/codec.h"
#include "core/tensor/emitter.h"
#include "passes/fuse/chains.h"
#include "passes/fuse/rules.h"
#include "passes/fuse/tables.h"

namespace sluice {
namespace {

using tensor::Binary;
using tensor::InputsOf;
using tensor::Lookup;
using tensor::OutputOf;
using tensor::Tensor;

// The views of an op, and of the ops inside it.
std::vector<const View*> ViewsIn(const Op& op) {
  std::vector<const View*> views;
  const auto add = [&](const Op& user) {
    for (const View& view : user.views) views.push_back(&view);
  };
  add(op);
  for (const Region& region : op.regions) Walk(region, add);
  return views;
}

// Those that mean nothing to the operator, but may to a plugin.
Attributes ForeignAttributes(const Op& op) {
  Attributes foreign = op.attributes;
  for (const std::string& name : tensor::AttributeNames(op)) foreign.Erase(name);
  return foreign;
}

// A block's operators in order. Each is rewritten as it is reached, against those before it.
class Fuser {
 public:
  Fuser(Module& module, Region& block) : module_(module), block_(block) {}

  absl::Status Read(const tensor::Decoder& decoder) {
    for (Op& op : block_.ops) {
      if (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant) {
        Buffer& buffer = buffers_[op.results[0]];
        buffer.is_kept = false;
        buffer.definition = std::move(op);
        continue;
      }
      NoteAccesses(op);
      if (!tensor::IsTensorOp(op)) {
        others_.emplace(nodes_.size(), std::move(op));
        continue;
      }
      SLUICE_ASSIGN_OR_RETURN(tensor::AnyOperator decoded, decoder.DecodeAny(op));
      nodes_.push_back({std::move(decoded), op.location, op.attributes.Int(attr::kLayer),
                        ForeignAttributes(op)});
    }
    for (Node& node : nodes_) {
      CountReads(node, 1);
      Buffer& output = buffers_[OutputOf(node.op).buffer];
      if (!output.is_overwritten) output.writer = &node;
    }
    return absl::OkStatus();
  }

  void Rewrite(std::vector<Remark>& remarks) {
    for (Node& node : nodes_) {
      for (Tensor* input : InputsOf(node.op)) Redirect(*input);
      const char* outcome = Simplify(node);
      if (outcome != nullptr) remarks.push_back({node.location, outcome});
    }
    bool has_formula = false;
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      for (Tensor* input : InputsOf(node->op)) Redirect(*input);
      const Buffer& output = buffers_[OutputOf(node->op).buffer];
      if (node->is_live && output.reads == 0 && !output.is_kept) Drop(*node);
      has_formula |= std::holds_alternative<tensor::Formula>(node->op);
    }
    for (auto node = nodes_.rbegin(); has_formula && node != nodes_.rend(); ++node) {
      if (node->is_live && !node->MustStay()) JoinChain(*node, remarks);
    }
  }

  // Each buffer is defined just before its first use.
  void Write() {
    std::vector<Op> ops;
    const auto define = [&](ValueId buffer) {
      if (auto definition = std::exchange(buffers_[buffer].definition, std::nullopt)) {
        ops.push_back(*std::move(definition));
      }
    };
    auto other = others_.begin();
    for (size_t position = 0; position <= nodes_.size(); ++position) {
      for (; other != others_.end() && other->first == position; ++other) {
        for (const View* view : ViewsIn(other->second)) define(view->buffer);
        ops.push_back(std::move(other->second));
      }
      if (position == nodes_.size() || !nodes_[position].is_live) continue;
      Node& node = nodes_[position];
      for (const Tensor* input : InputsOf(node.op)) define(input->buffer);
      define(OutputOf(node.op).buffer);
      tensor::Emitter(module_, ops, node.location, node.layer).Emit(node.op);
      for (const auto& [name, value] : node.foreign.entries())
        ops.back().attributes.Set(name, value);
    }
    block_.ops = std::move(ops);
  }

 private:
  struct Node {
    tensor::AnyOperator op;
    Location location;
    std::optional<int64_t> layer;
    Attributes foreign;
    bool is_live = true;
    std::optional<fuse::Table> table;  // If its output is a function of one 8-bit tensor.

    // Its foreign attributes would be lost.
    bool MustStay() const { return !foreign.entries().empty(); }
  };

  struct Buffer {
    std::optional<Op> definition;
    bool is_kept = true;  // It comes from outside the block, or another kind of op touches it.
    bool is_touched = false;
    bool is_overwritten = false;  // It is written after a use, so no read of it may move.
    Node* writer = nullptr;
    int64_t reads = 0;
    std::optional<Tensor> replacement;  // Another buffer that holds its bytes instead.
  };

  void NoteAccesses(const Op& op) {
    const std::vector<const View*> views = ViewsIn(op);
    for (const View* view : views) {
      Buffer& buffer = buffers_[view->buffer];
      buffer.is_overwritten |= buffer.is_touched && Writes(view->mode);
      buffer.is_touched = true;
      buffer.is_kept |= !tensor::IsTensorOp(op);
    }
  }

  bool ReadsOverwritten(Node& node) {
    return std::ranges::any_of(InputsOf(node.op), [&](const Tensor* input) {
      return buffers_[input->buffer].is_overwritten;
    });
  }

  void CountReads(Node& node, int change) {
    for (const Tensor* input : InputsOf(node.op)) buffers_[input->buffer].reads += change;
  }

  void Drop(Node& node) {
    CountReads(node, -1);
    node.is_live = false;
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

  // Says what became of the node, or returns null if nothing did.
  const char* Simplify(Node& node) {
    constexpr const char* kElided = "needs no code of its own";
    if (Elide(node)) return kElided;
    const bool was_lookup = std::holds_alternative<Lookup>(node.op);
    const bool tabulated = Tabulate(node);
    if (!tabulated && !AbsorbMovement(node)) return nullptr;
    if (Elide(node)) return kElided;
    return tabulated && !was_lookup ? "is a function of one tensor, so it becomes a table"
                                    : "fused with the operator that feeds it";
  }

  // Makes the node read what the writer of its input reads, and do the work of both.
  bool AbsorbMovement(Node& node) {
    Node* writer = buffers_[InputsOf(node.op)[0]->buffer].writer;
    if (writer == nullptr || writer->MustStay() || ReadsOverwritten(*writer) ||
        fuse::IsCopy(node.op))
      return false;
    CountReads(node, -1);
    const bool absorbed = fuse::AbsorbMovement(writer->op, node.op);
    Redirect(*InputsOf(node.op)[0]);
    CountReads(node, 1);
    return absorbed;
  }

  bool HasTable(const Tensor& tensor) {
    const Node* writer = buffers_[tensor.buffer].writer;
    return writer != nullptr && writer->table && !writer->MustStay();
  }

  // An 8-bit tensor as a function of the earliest tensor that alone decides it.
  fuse::Table TableOf(const Tensor& tensor) {
    if (!HasTable(tensor)) return fuse::TrivialTable(tensor);
    fuse::Table table = *buffers_[tensor.buffer].writer->table;
    if (table.input) Redirect(*table.input);
    return table;
  }

  // A vector unit adds two tensors faster than it looks one up, so a table takes the place of such
  // a sum only if it also takes that of an operand.
  bool TablePays(const Binary& op) {
    if (op.kind != Binary::Kind::kAdd && op.kind != Binary::Kind::kSub) return true;
    const auto is_spared = [&](const Tensor& operand) {
      const Buffer& buffer = buffers_[operand.buffer];
      const int64_t own_reads = op.a.buffer == op.b.buffer ? 2 : 1;
      return operand.IsConstant() ||
             (HasTable(operand) && !buffer.is_kept && buffer.reads == own_reads);
    };
    return is_spared(op.a) || is_spared(op.b);
  }

  // Makes a node that is a function of one 8-bit tensor a lookup in that tensor.
  bool Tabulate(Node& node) {
    if (ReadsOverwritten(node)) return false;
    bool pays = false;
    if (const auto* lookup = std::get_if<Lookup>(&node.op)) {
      node.table = fuse::TableOf(*lookup, TableOf(lookup->input));
      pays = HasTable(lookup->input) && !fuse::IsCopy(node.op);
    } else if (const auto* binary = std::get_if<Binary>(&node.op);
               binary != nullptr && binary->output.element == ElementType::kI8) {
      node.table = fuse::TableOf(*binary, TableOf(binary->a), TableOf(binary->b));
      pays = !node.MustStay() && TablePays(*binary);
    }
    if (!pays || !node.table || !node.table->input) return false;
    const Tensor output = OutputOf(node.op);
    std::vector<Op> definition;
    const Tensor table = tensor::Emitter(module_, definition, node.location, node.layer)
                             .Constant("table", output.element, {256}, node.table->values);
    buffers_[table.buffer].definition = std::move(definition[0]);
    CountReads(node, -1);
    node.op = Lookup{node.table->input->Reshaped(output.shape), table, output};
    CountReads(node, 1);
    return true;
  }

  // Drops a node that only copies, or only clamps for a writer that nothing else reads from.
  bool Elide(Node& node) {
    const Tensor input = *InputsOf(node.op)[0];
    const Tensor output = OutputOf(node.op);
    if (node.MustStay() || ReadsOverwritten(node) || buffers_[output.buffer].is_overwritten)
      return false;
    Buffer& source = buffers_[input.buffer];
    const bool can_move = source.writer != nullptr && !source.is_kept;
    if (!fuse::IsCopy(node.op)) {
      const auto* lookup = std::get_if<Lookup>(&node.op);
      if (lookup == nullptr || !can_move || source.reads > 1) return false;
      if (!fuse::AbsorbClamp(source.writer->op, *lookup)) return false;
      source.writer->table.reset();
    }
    if (!buffers_[output.buffer].is_kept) {
      Drop(node);
      Replace(output, input);
      return true;
    }
    if (!can_move) return false;
    Drop(node);
    Replace(input, output);
    Redirect(OutputOf(source.writer->op));
    buffers_[output.buffer].writer = source.writer;
    return true;
  }

  void JoinChain(Node& last, std::vector<Remark>& remarks) {
    std::optional<fuse::Chain> chain =
        fuse::FindChain(last.op, [&](ValueId id) -> std::optional<fuse::Source> {
          const Buffer& buffer = buffers_[id];
          Node* writer = buffer.writer;
          if (writer == nullptr || buffer.is_kept || writer->MustStay() ||
              ReadsOverwritten(*writer))
            return std::nullopt;
          return fuse::Source{&writer->op, writer - nodes_.data(), buffer.reads};
        });
    if (!chain) return;
    for (const int64_t position : chain->absorbed) {
      Drop(nodes_[position]);
      remarks.push_back(
          {nodes_[position].location, "is one formula with the operator that it feeds"});
    }
    CountReads(last, -1);
    last.op = std::move(chain->formula);
    CountReads(last, 1);
  }

  Module& module_;
  Region& block_;
  std::vector<Node> nodes_;
  std::multimap<size_t, Op> others_;  // By the number of nodes before each.
  std::map<ValueId, Buffer> buffers_;
};

absl::Status FuseBlock(Module& module, Region& block, const tensor::Decoder& decoder,
                       std::vector<Remark>& remarks) {
  for (Op& op : block.ops) {
    for (Region& inner : op.regions)
      SLUICE_RETURN_IF_ERROR(FuseBlock(module, inner, decoder, remarks));
  }
  if (std::ranges::none_of(block.ops, tensor::IsTensorOp)) return absl::OkStatus();
  Fuser fuser(module, block);
  SLUICE_RETURN_IF_ERROR(fuser.Read(decoder));
  fuser.Rewrite(remarks);
  fuser.Write();
  return absl::OkStatus();
}

}  // namespace

absl::Status Fuse(Module& module, PassContext& context) {
  return FuseBlock(module, module.function.body, tensor::Decoder(module), context.remarks);
}

}  // namespace sluice
