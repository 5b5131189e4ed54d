#include "frontends/tflite/counters.h"

#include <algorithm>
#include <utility>

#include "core/ir/status_macros.h"
#include "core/tensor/formula.h"
#include "frontends/tflite/operators.h"

namespace sluice::tflite {
namespace {

// Enough for a shape, or the bounds of a slice.
constexpr int64_t kMaxCounterElements = 16;

using Known = std::map<int32_t, Tensor>;

bool HoldsIntegers(const schema::Tensor& declared) {
  using enum schema::Type;
  return declared.type() == INT32 || declared.type() == INT64 || declared.type() == BOOL;
}

bool IsCounter(const Tensor& value) {
  return value.IsConstant() && value.Elements() <= kMaxCounterElements;
}

bool MayHaveEffects(schema::Code code) {
  return FindSpec(code)->data_kinds == 0 || code == schema::Code::SVDF ||
         code == schema::Code::UNIDIRECTIONAL_SEQUENCE_LSTM;
}

// The operators that take only integers to integers, and have no other effect.
std::vector<int> CountingOperators(const ModelFile& file) {
  const auto are_integers = [&](const flatbuffers::Vector<int32_t>* tensors) {
    return std::ranges::all_of(SpanOf(tensors), [&](int32_t i) {
      return i >= 0 && HoldsIntegers(file.TensorAt(i)) && !file.TensorAt(i).is_variable();
    });
  };
  std::vector<int> operators;
  for (int i = 0; i < file.OperatorCount(); ++i) {
    const schema::Operator& op = file.OperatorAt(i);
    if (!MayHaveEffects(file.CodeOf(op)) && are_integers(op.inputs()) &&
        are_integers(op.outputs())) {
      operators.push_back(i);
    }
  }
  return operators;
}

// One of the loop's two graphs.
class CounterEvaluator {
 public:
  CounterEvaluator(const Scope& outer, int graph)
      : outer_(outer), file_(outer.file().Graph(graph)), operators_(CountingOperators(file_)) {}

  // Returns the outputs that are known, and leaves all that is in `known`.
  absl::StatusOr<std::vector<std::optional<Tensor>>> Run(
      std::span<const std::optional<Tensor>> inputs, Known& known) const {
    SLUICE_ASSIGN_OR_RETURN(Scope scope, outer_.Inner(file_.index()));
    SLUICE_RETURN_IF_ERROR(scope.model().Visit(1 + std::ssize(inputs) / 8));
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int32_t input = file_.Inputs()[i];
      if (!inputs[i] || !HoldsIntegers(file_.TensorAt(input))) continue;
      SLUICE_RETURN_IF_ERROR(scope.Define(input, known[input] = *inputs[i]));
    }
    const auto is_known = [&](int32_t i) {
      return known.contains(i) || (!scope.IsDefined(i) && !file_.DataOf(file_.TensorAt(i)).empty());
    };
    for (const int index : operators_) {
      const schema::Operator& op = file_.OperatorAt(index);
      if (!std::ranges::all_of(SpanOf(op.inputs()), is_known)) {
        SLUICE_RETURN_IF_ERROR(scope.model().Visit(VisitsFor(op)));
        continue;
      }
      SLUICE_RETURN_IF_ERROR(scope.LowerInner(index));
      for (const int32_t output : SpanOf(op.outputs())) {
        SLUICE_ASSIGN_OR_RETURN(Tensor value, scope.ValueOf(output));
        if (IsCounter(value)) known[output] = std::move(value);
      }
    }
    std::vector<std::optional<Tensor>> outputs;
    for (const int32_t output : file_.Outputs()) {
      outputs.emplace_back();
      if (!is_known(output) || !HoldsIntegers(file_.TensorAt(output))) continue;
      SLUICE_ASSIGN_OR_RETURN(outputs.back(), scope.ValueOf(output));
    }
    return outputs;
  }

 private:
  const Scope& outer_;
  ModelFile file_;
  std::vector<int> operators_;
};

}  // namespace

absl::StatusOr<Counters> FollowCounters(const Scope& outer, const schema::WhileOptions& options,
                                        std::span<const Tensor> initial) {
  for (const int index : {options.condition(), options.body()}) {
    const ModelFile graph = outer.file().Graph(index);
    for (int i = 0; i < graph.OperatorCount(); ++i) {
      SLUICE_RETURN_IF_ERROR(outer.model().Visit(VisitsFor(graph.OperatorAt(i))));
      if (index == options.condition() && MayHaveEffects(graph.CodeOf(graph.OperatorAt(i)))) {
        return Invalid("its condition must only compute, but has ",
                       graph.NameOf(graph.OperatorAt(i)));
      }
    }
  }
  const CounterEvaluator condition(outer, options.condition());
  const CounterEvaluator body(outer, options.body());
  Counters counters;
  for (const Tensor& value : initial) {
    counters.results.push_back(IsCounter(value) ? std::optional(value) : std::nullopt);
  }
  for (;; ++counters.trips) {
    Known known;
    SLUICE_ASSIGN_OR_RETURN(const auto goes_on, condition.Run(counters.results, known));
    if (goes_on.size() != 1 || !goes_on[0] || goes_on[0]->Elements() != 1) {
      return Invalid(
          "its condition depends on data, so its trips cannot be counted when compiling");
    }
    if (tensor::ElementAt(*goes_on[0], 0) == 0) break;
    known.clear();
    SLUICE_ASSIGN_OR_RETURN(counters.results, body.Run(counters.results, known));
    for (auto& [index, value] : known) counters.values[index].push_back(std::move(value));
  }
  std::erase_if(counters.values, [&](const auto& entry) {
    const std::vector<Tensor>& values = entry.second;
    return std::ranges::count(values, values[0].shape, &Tensor::shape) != counters.trips;
  });
  return counters;
}

}  // namespace sluice::tflite
