#include "backends/portable/schedule.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/tensor/formula.h"

namespace sluice::portable {
namespace {

using tensor::Formula;
using tensor::Term;

static_assert(kMaxFormulaInputs == Formula::kMaxInputs);
static_assert(kMaxPasses == Formula::kMaxReductions + 1);
static_assert(kMaxSteps == kMaxPasses * Formula::kMaxTerms);

FormulaConstants::Operand OperandOf(const tensor::Tensor& tensor) {
  FormulaConstants::Operand operand{.element = FormulaConstants::kWord};
  if (tensor.element == ElementType::kI8) operand.element = FormulaConstants::kI8;
  if (tensor.element == ElementType::kU8) operand.element = FormulaConstants::kU8;
  if (tensor.element == ElementType::kI16) operand.element = FormulaConstants::kI16;
  if (tensor.element == ElementType::kI64) operand.element = FormulaConstants::kI64;
  for (int d = 0; d < kImageRank; ++d) operand.varies[d] = tensor.shape[d] > 1 ? 1 : 0;
  return operand;
}

FormulaConstants::Element NarrowestFor(const std::vector<int32_t>& table) {
  if (std::ranges::all_of(table, std::in_range<int8_t, int32_t>)) return FormulaConstants::kI8;
  return std::ranges::all_of(table, std::in_range<int16_t, int32_t>) ? FormulaConstants::kI16
                                                                     : FormulaConstants::kWord;
}

class FormulaScheduler {
 public:
  explicit FormulaScheduler(const Formula& op)
      : terms_(op.terms), varies_(tensor::VaryingTerms(op)), step_of_(op.terms.size(), -1) {}

  // The pass that computes `goal`, after those of the reductions before it.
  FormulaConstants::Pass AddPass(int32_t goal) {
    std::vector<bool> is_needed(goal + 1);
    is_needed[goal] = true;
    for (int32_t i = goal; i >= 0; --i) {
      if (!varies_[i] && step_of_[i] >= 0) is_needed[i] = false;
      const int32_t operands[] = {terms_[i].a, terms_[i].b, terms_[i].c};
      for (int k = 0; is_needed[i] && k < OperandCount(terms_[i].code); ++k) {
        is_needed[operands[k]] = true;
      }
    }
    const auto add_steps = [&](bool for_each_element) {
      for (int32_t i = 0; i <= goal; ++i) {
        const bool repeats = varies_[i] || IsReduction(terms_[i].code);
        if (is_needed[i] && repeats == for_each_element) AddStep(i);
      }
      return static_cast<int32_t>(steps_.size());
    };
    const auto first = static_cast<int32_t>(steps_.size());
    return {first, add_steps(false), add_steps(true)};
  }

  int32_t StepOf(int32_t term) const { return step_of_[term]; }
  const std::vector<Term>& steps() const { return steps_; }

 private:
  void AddStep(int32_t term) {
    Term& step = steps_.emplace_back(terms_[term]);
    int32_t* operands[] = {&step.a, &step.b, &step.c};
    for (int k = 0; k < OperandCount(step.code); ++k) *operands[k] = step_of_[*operands[k]];
    step_of_[term] = static_cast<int32_t>(steps_.size() - 1);
  }

  const std::vector<Term>& terms_;
  std::vector<bool> varies_;
  std::vector<int32_t> step_of_;  // The latest.
  std::vector<Term> steps_;
};

}  // namespace

std::vector<int32_t> Schedule::Words() const {
  std::vector<int32_t> words(sizeof constants / sizeof(int32_t));
  std::memcpy(words.data(), &constants, sizeof constants);
  for (const Term& step : steps) {
    words.insert(words.end(), {static_cast<int32_t>(step.code), step.a, step.b, step.c});
  }
  return words;
}

Schedule ScheduleOf(const Formula& op) {
  FormulaConstants c = {
      .axis = static_cast<int32_t>(op.axis),
      .length = static_cast<int32_t>(tensor::UsesAxis(op) ? tensor::WorkShape(op)[op.axis] : 0),
      .output = OperandOf(op.output),
      .table = NarrowestFor(op.table)};
  std::ranges::transform(op.inputs, c.inputs, OperandOf);
  FormulaScheduler scheduler(op);
  const auto last = static_cast<int32_t>(op.terms.size() - 1);
  for (int32_t i = 0; i <= last; ++i) {
    if (IsReduction(op.terms[i].code)) c.passes[c.pass_count++] = scheduler.AddPass(i);
  }
  c.passes[c.pass_count++] = scheduler.AddPass(last);
  c.result = scheduler.StepOf(last);
  return {c, scheduler.steps()};
}

}  // namespace sluice::portable
