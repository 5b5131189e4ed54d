#include "passes/fuse/chains.h"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "core/tensor/formula.h"
#include "core/tensor/validate.h"

namespace sluice::fuse {
namespace {

using tensor::AnyOperator;
using tensor::Formula;
using tensor::Int;
using tensor::Shape;
using tensor::Tensor;
using tensor::Volume;

constexpr size_t kMaxLinks = 24;

// An operator of the chain. Each tensor is [rows or 1, columns or 1].
struct Link {
  const AnyOperator* op;
  std::vector<Tensor> inputs;
  Tensor output;
  bool reduces = false;
};

// An operand of work of shape `work`, reshaped for the same work seen as `matrix`. Nothing unless
// it is broadcast along all or none of each side.
std::optional<Tensor> AsMatrix(const Tensor& operand, const Shape& work, const Shape& matrix) {
  size_t split = work.size();
  while (split > 0 && Volume(work, split, work.size()) < matrix[1]) --split;
  if (Volume(work, split, work.size()) != matrix[1] || Volume(work, 0, split) != matrix[0]) {
    return std::nullopt;
  }
  const Shape shape = {Volume(operand.shape, 0, split), Volume(operand.shape, split, work.size())};
  const bool is_regular =
      (shape[0] == 1 || shape[0] == matrix[0]) && (shape[1] == 1 || shape[1] == matrix[1]);
  return is_regular ? std::optional(operand.Reshaped(shape)) : std::nullopt;
}

// What an operator reads, and the work that it reads it for.
struct Operands {
  std::vector<Tensor> inputs;
  Shape work;
  std::optional<int64_t> axis;  // If it has reductions or positions.
  Tensor output;
};

std::optional<Operands> OperandsOf(const AnyOperator& op) {
  if (const auto* formula = std::get_if<Formula>(&op)) {
    return Operands{formula->inputs, tensor::WorkShape(*formula),
                    tensor::UsesAxis(*formula) ? std::optional(formula->axis) : std::nullopt,
                    formula->output};
  }
  if (const auto* binary = std::get_if<tensor::Binary>(&op)) {
    return Operands{{binary->a, binary->b}, binary->output.shape, std::nullopt, binary->output};
  }
  if (const auto* lookup = std::get_if<tensor::Lookup>(&op)) {
    return Operands{{lookup->input}, lookup->output.shape, std::nullopt, lookup->output};
  }
  const auto* mean = std::get_if<tensor::Reduce>(&op);
  if (mean == nullptr || mean->kind != tensor::Reduce::Kind::kMean) return std::nullopt;
  return Operands{{mean->input}, mean->input.shape, 1, mean->output};
}

// The operator in a chain whose work is `matrix`, giving a result of `shape`.
std::optional<Link> LinkOf(const AnyOperator& op, const Shape& shape, const Shape& matrix) {
  const std::optional<Operands> operands = OperandsOf(op);
  if (!operands || shape[0] != matrix[0]) return std::nullopt;
  const Shape& work = operands->work;
  const std::optional<int64_t> axis = operands->axis;
  if (axis && (work[*axis] != matrix[1] || Volume(work, *axis, work.size()) != matrix[1]))
    return std::nullopt;
  // A vector unit looks up whole vectors of bytes much faster than a formula's words.
  if (std::holds_alternative<tensor::Lookup>(op) && shape[1] > 1) return std::nullopt;
  Link link = {.op = &op, .output = operands->output.Reshaped(shape), .reduces = axis.has_value()};
  for (const Tensor& input : operands->inputs) {
    const std::optional<Tensor> operand = AsMatrix(input, work, axis ? matrix : shape);
    if (!operand) return std::nullopt;
    link.inputs.push_back(*operand);
  }
  return link;
}

// What storing it and reading it back would leave.
Int CutTo(ElementType element, Int x) {
  if (element == ElementType::kU8) return x & UINT8_MAX;
  const int32_t spare = std::max<int32_t>(32 - 8 * ElementBytes(element), 0);
  return (x << spare) >> spare;
}

// The links come last to first.
std::optional<Formula> Compose(const std::vector<Link>& links) {
  tensor::FormulaWriter writer;
  std::map<ValueId, Int> values;
  Int result = 0;
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    std::vector<Int> x;
    for (const Tensor& input : link->inputs) {
      const auto inner = values.find(input.buffer);
      x.push_back(inner != values.end() ? inner->second : writer.Read(input));
    }
    const auto* formula = std::get_if<Formula>(link->op);
    if (formula != nullptr) {
      result = writer.Inline(*formula, x);
    } else if (const auto* binary = std::get_if<tensor::Binary>(link->op)) {
      result = ResultOf(*binary, x[0], x[1]);
    } else if (const auto* lookup = std::get_if<tensor::Lookup>(link->op)) {
      result = ResultOf(*lookup, x[0]);
    } else {
      result = MeanOf(std::get<tensor::Reduce>(*link->op), {&writer, writer.TermOf(x[0])});
    }
    values.emplace(link->output.buffer,
                   formula != nullptr ? CutTo(link->output.element, result) : result);
  }
  Formula formula = writer.Finish(result, /*axis=*/1);
  formula.output = links[0].output;
  return tensor::Validate(formula).ok() ? std::optional(formula) : std::nullopt;
}

// How the chain so far reads a buffer.
struct Demand {
  Source source;
  Shape shape;
  int64_t reads = 0;
  bool is_alike = true;  // In one shape.
  bool is_reduced = false;
};

// A row that is both reduced and used again would be computed once for each pass over it.
bool IsWorthAbsorbing(const Demand& demand) {
  return demand.reads == demand.source.reads && demand.is_alike &&
         !(demand.is_reduced && demand.reads > 1);
}

}  // namespace

std::optional<Chain> FindChain(const AnyOperator& last,
                               absl::FunctionRef<std::optional<Source>(ValueId)> source_of) {
  const std::optional<Operands> operands = OperandsOf(last);
  if (!operands || operands->work.empty()) return std::nullopt;
  const int64_t columns = operands->work[operands->axis.value_or(operands->work.size() - 1)];
  const Shape matrix = {tensor::Product(operands->work) / columns, columns};
  std::optional<Link> first =
      LinkOf(last, {matrix[0], operands->output.Elements() / matrix[0]}, matrix);
  if (!first) return std::nullopt;

  std::vector<Link> links = {*std::move(first)};
  std::map<int64_t, Demand> demands;  // By position, so that every reader comes before its source.
  const auto add_demands = [&](const Link& link) {
    for (const Tensor& input : link.inputs) {
      const std::optional<Source> source = source_of(input.buffer);
      if (!source) continue;
      Demand& demand =
          demands.emplace(source->position, Demand{*source, input.shape}).first->second;
      ++demand.reads;
      demand.is_alike &= demand.shape == input.shape;
      demand.is_reduced |= link.reduces && input.shape[1] > 1;
    }
  };
  add_demands(links[0]);
  Chain chain;
  while (!demands.empty() && links.size() < kMaxLinks) {
    const Demand demand = demands.extract(std::prev(demands.end())).mapped();
    std::optional<Link> link = LinkOf(*demand.source.op, demand.shape, matrix);
    if (!link || !IsWorthAbsorbing(demand)) continue;
    links.push_back(*std::move(link));
    std::optional<Formula> formula = Compose(links);
    if (!formula) {
      links.pop_back();
      continue;
    }
    chain.formula = *std::move(formula);
    chain.absorbed.push_back(demand.source.position);
    add_demands(links.back());
  }
  const auto is_formula = [](const Link& link) {
    return std::holds_alternative<Formula>(*link.op);
  };
  if (chain.absorbed.empty() || std::ranges::none_of(links, is_formula)) return std::nullopt;
  return chain;
}

}  // namespace sluice::fuse
