#include "core/check/values/difference.h"

#include <bit>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/ir/diagnostic.h"
#include "core/ir/printer.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

using absl::StrCat;

std::string Element(int64_t offset, ElementType element, std::span<const int64_t> extents) {
  const int64_t byte = offset % ElementBytes(element);
  return StrCat(byte == 0 ? "" : StrCat("byte ", byte, " of "), "element [",
                absl::StrJoin(IndicesOf(offset, element, extents), ", "), "]");
}

// One side's words for its own nodes and bytes.
class Narrator {
 public:
  explicit Narrator(const Trace& trace) : trace_(trace), function_(trace.module->function) {}

  std::string Title(int32_t index) const {
    const Node& node = trace_.nodes[index];
    if (node.kind == Node::Kind::kParameter)
      return NameOf(function_, function_.params[node.scalars[0].number].value);
    if (node.kind == Node::Kind::kArithmetic) return "an expression";
    if (node.kind == Node::Kind::kGather) return "a read at a run-time index";
    return node.callee != nullptr ? "@" + node.op->name
                                  : StrCat("`", std::string(OpName(*node.op)), "`");
  }

  // "argument 2 of @f", counted as in the declaration.
  std::string Argument(int32_t index, int position, bool is_scalar) const {
    const Node& node = trace_.nodes[index];
    if (node.callee == nullptr)
      return StrCat(is_scalar ? "scalar " : "operand ", position, " of ", Title(index));
    size_t argument = 0;
    while ((node.callee->params[argument].kind == ExternParam::Kind::kScalar) != is_scalar ||
           position-- > 0)
      ++argument;
    return StrCat("argument ", argument, " of ", Title(index));
  }

  std::string Text(const Scalar& scalar) const {
    if (scalar.known) return StrCat(scalar.number);
    const bool is_param = trace_.nodes[scalar.number].kind == Node::Kind::kParameter;
    return StrCat(is_param ? "" : "the result of ", Title(scalar.number));
  }

  std::string Text(const Origin& byte) const {
    if (byte.kind == Origin::Kind::kUndefined) return "nothing defined";
    if (byte.kind == Origin::Kind::kParameter) {
      const ValueId param = function_.params[byte.index].value;
      return StrCat(ElementOfBuffer(param, byte.offset), " of ", NameOf(function_, param));
    }
    if (byte.kind == Origin::Kind::kLiteral) {
      const Literal& literal = trace_.literals[byte.index];
      const std::string value = absl::StrFormat("the byte 0x%02x", literal.At(byte.offset));
      if (literal.op->results.empty())
        return StrCat(value, " of a `", std::string(OpName(*literal.op)), "`");
      return StrCat(value, " at offset ", byte.offset, " of ",
                    NameOf(function_, literal.op->results[0]));
    }
    const Node& node = trace_.nodes[byte.index];
    if (node.kind == Node::Kind::kGather)
      return StrCat("byte ", byte.offset, " of ", Title(byte.index));
    const Operand& operand = node.operands[byte.operand];
    return StrCat(Element(byte.offset, operand.element, operand.extents), " of ",
                  Argument(byte.index, byte.operand, false));
  }

  std::string ElementOfBuffer(ValueId buffer, int64_t offset) const {
    const ArrayType& array = function_.TypeOf(buffer).array;
    return Element(offset, array.element, *StaticShape(array.shape));
  }

  std::string When(int32_t index) const { return check::When(function_, trace_.nodes[index].when); }

  absl::Status Error(int32_t index, const std::string& text) const {
    return ErrorAt(*trace_.module, LocationOf(index), text);
  }

  absl::Status Note(const absl::Status& error, int32_t index, const std::string& text) const {
    if (index == kNoNode) return error;
    return WithNote(error, *trace_.module, LocationOf(index), text + When(index));
  }

 private:
  Location LocationOf(int32_t index) const {
    const Op* op = trace_.nodes[index].op;
    return op == nullptr ? function_.location : op->location;
  }

  const Trace& trace_;
  const Function& function_;
};

int32_t NodeOf(const Origin& byte) {
  return byte.kind == Origin::Kind::kResult ? byte.index : kNoNode;
}
int32_t NodeOf(const Scalar& scalar) { return scalar.known ? kNoNode : scalar.number; }

absl::Status DescribeByte(const Trace& program, const Narrator& ours, const Narrator& theirs,
                          const Use& use) {
  const Function& function = program.module->function;
  const std::string ours_text = ours.Text(use.byte);
  const std::string theirs_text =
      theirs.Text(use.source_byte) +
      (use.progress == kAllPoints ? "" : StrCat(" after ", use.progress, " of its points"));
  const std::string values =
      ours_text == theirs_text
          ? StrCat(": it holds ", ours_text, ", but not as the source computes it")
          : StrCat(": it holds ", ours_text, ", where the source has ", theirs_text);
  absl::Status error;
  if (use.node == kNoNode) {
    const Param& param = function.params[use.position];
    error =
        ErrorAt(*program.module, param.location,
                StrCat("the output ", NameOf(function, param.value), " differs from the source at ",
                       ours.ElementOfBuffer(param.value, use.offset), values));
  } else {
    const Node& node = program.nodes[use.node];
    const Operand& operand = node.operands[use.position];
    const std::string view = node.kind == Node::Kind::kGather
                                 ? ""
                                 : StrCat(", ", Print(function, node.op->views[use.position]), ",");
    error = ours.Error(
        use.node,
        StrCat(ours.Argument(use.node, use.position, false), view, " differs from the source at ",
               Element(use.offset, operand.element, operand.extents), ours.When(use.node), values));
  }
  error = ours.Note(error, NodeOf(use.byte), "what it holds is written here");
  return theirs.Note(error, NodeOf(use.source_byte), "what the source has is written here");
}

}  // namespace

Numbers IndicesOf(int64_t offset, ElementType element, std::span<const int64_t> extents) {
  Numbers indices(extents.size());
  // Division in 32 bits is faster, and this runs for every stretch of every tile.
  uint32_t rest =
      static_cast<uint32_t>(offset) >> std::countr_zero<uint32_t>(ElementBytes(element));
  for (size_t d = extents.size(); d-- > 0 && rest > 0;) {
    const auto extent = static_cast<uint32_t>(extents[d]);
    indices[d] = rest % extent;
    rest /= extent;
  }
  return indices;
}

absl::Status DescribeDifference(const Trace& program, const Trace& source, const Use& use) {
  const Narrator ours(program);
  const Narrator theirs(source);
  absl::Status error;
  if (use.kind == Use::Kind::kByte) {
    error = DescribeByte(program, ours, theirs, use);
  } else if (use.kind == Use::Kind::kScalar) {
    const Scalar& scalar = program.nodes[use.node].scalars[use.position];
    error = ours.Error(
        use.node, StrCat(ours.Argument(use.node, use.position, true), " differs from the source",
                         ours.When(use.node), ": it is ", ours.Text(scalar),
                         ", where the source has ", theirs.Text(use.source_scalar)));
    error = ours.Note(error, NodeOf(scalar), "its value comes from here");
    error = theirs.Note(error, NodeOf(use.source_scalar), "the source's value comes from here");
  } else if (use.node == kNoNode) {
    return theirs.Note(
        ErrorAt(*program.module, program.module->function.location,
                StrCat("the program leaves out a use of ", theirs.Title(use.source_node))),
        use.source_node, "the source has it here");
  } else {
    error = ours.Error(use.node, StrCat("the source has no such use of ", ours.Title(use.node),
                                        ours.When(use.node)));
  }
  return theirs.Note(error, use.source_node, "this is its place in the source");
}

}  // namespace sluice::check
