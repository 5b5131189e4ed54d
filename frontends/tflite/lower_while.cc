// A WHILE whose trips can be counted. Its counters are not computed at run time: where the body
// needs one, it reads it from a table. Converters write a recurrent layer's sequences in two
// idioms, which become the loop's own reads and writes:
//
//   row = GATHER(sequence, t)
//   list = CONCATENATION(SLICE(list, up to t), row, SLICE(list, after t))

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/ir/status_macros.h"
#include "core/tensor/formula.h"
#include "frontends/graph/loops.h"
#include "frontends/tflite/counters.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

using schema::Code;
using Tensors = std::vector<Tensor>;

class LoopBuilder {
 public:
  LoopBuilder(Scope body, const Counters& counters, Tensors initial)
      : body_(std::move(body)),
        file_(body_.file()),
        builder_(body_.model().builder),
        counters_(counters),
        values_(std::move(initial)) {}

  absl::StatusOr<Tensors> Build() {
    FindIdioms();
    Tensors carried;
    for (size_t i = 0; i < values_.size(); ++i) {
      const int32_t input = file_.Inputs()[i];
      if (IsInvariant(i)) {
        if (reads_[input] == 0) continue;
        SLUICE_ASSIGN_OR_RETURN(const Tensor value, graph::ForLoop(builder_, values_[i]));
        SLUICE_RETURN_IF_ERROR(body_.Define(input, value));
      } else if (counters_.results[i] && counters_.values.contains(input)) {
        values_[i] = *counters_.results[i];
      } else if (!lists_.contains(i)) {
        carried_.push_back(i);
        carried.push_back(values_[i]);
      }
    }
    SLUICE_RETURN_IF_ERROR(
        graph::Repeat(builder_, counters_.trips, carried,
                      [&](graph::Trip& trip) { return BuildBody(trip, carried); }));
    for (size_t k = 0; k < carried.size(); ++k) values_[carried_[k]] = carried[k];
    return values_;
  }

 private:
  bool IsInvariant(size_t i) const { return file_.Outputs()[i] == file_.Inputs()[i]; }

  // Its position among the loop's operands, or their number.
  size_t PositionOf(int32_t input) const {
    return std::ranges::find(file_.Inputs(), input) - file_.Inputs().begin();
  }

  // Whether in each trip t, element 0 is first + t * step, and every other is `rest`.
  bool Counts(int32_t tensor, int64_t first, int64_t step, int64_t rest) {
    const auto traced = counters_.values.find(tensor);
    if (!body_.model().Visit(counters_.trips / 16).ok()) return false;
    for (int64_t t = 0; t < counters_.trips; ++t) {
      const graph::Result value = traced != counters_.values.end() ? traced->second[t]
                                  : step == 0 && tensor >= 0       ? body_.ValueOf(tensor)
                                                                   : Invalid();
      if (!value.ok() || !value->IsConstant() || value->Elements() > tensor::kMaxTensorRank)
        return false;
      for (int64_t i = 0; i < value->Elements(); ++i) {
        if (tensor::ElementAt(*value, i) != (i == 0 ? first + t * step : rest)) return false;
      }
    }
    return true;
  }

  bool IsSequence(size_t position) const {
    return position < values_.size() && !values_[position].shape.empty() &&
           values_[position].shape[0] == counters_.trips;
  }

  bool ReadsRow(const schema::Operator& op) {
    const std::span<const int32_t> inputs = SpanOf(op.inputs());
    if (file_.CodeOf(op) != Code::GATHER || inputs.size() != 2 ||
        SpanOf(op.outputs()).size() != 1) {
      return false;
    }
    const size_t position = PositionOf(inputs[0]);
    return IsSequence(position) && IsInvariant(position) &&
           OptionsOf<schema::GatherOptions>(op).axis() == 0 && Counts(inputs[1], 0, 1, 0) &&
           counters_.values.at(inputs[1])[0].shape.empty();
  }

  // The SLICE of `list` that alone gives this tensor, and that nothing else reads; or -1.
  int SliceOf(int32_t tensor, int32_t list) {
    const auto writer = writers_.find(tensor);
    if (writer == writers_.end() || reads_[tensor] != 1) return -1;
    const schema::Operator& op = file_.OperatorAt(writer->second);
    const bool slices = file_.CodeOf(op) == Code::SLICE && SpanOf(op.inputs()).size() == 3 &&
                        op.inputs()->Get(0) == list;
    return slices ? writer->second : -1;
  }

  bool AreAlike(int32_t a, int32_t b) const {
    const schema::Tensor& first = file_.TensorAt(a);
    const schema::Tensor& second = file_.TensorAt(b);
    return std::ranges::equal(ScalesOf(first), ScalesOf(second)) &&
           ZeroPointOf(first) == ZeroPointOf(second);
  }

  void FindList(size_t position) {
    const int32_t list = file_.Inputs()[position];
    const int32_t next = file_.Outputs()[position];
    if (!IsSequence(position) || !writers_.contains(next) || reads_[next] != 1 || reads_[list] != 2)
      return;
    const schema::Operator& join = file_.OperatorAt(writers_[next]);
    const std::span<const int32_t> parts = SpanOf(join.inputs());
    if (file_.CodeOf(join) != Code::CONCATENATION || parts.size() != 3 || parts[1] < 0 ||
        OptionsOf<schema::ConcatenationOptions>(join).axis() != 0 || !AreAlike(parts[1], list) ||
        !AreAlike(next, list)) {
      return;
    }
    const int before = SliceOf(parts[0], list);
    const int after = SliceOf(parts[2], list);
    const auto operand = [&](int op, int i) { return file_.OperatorAt(op).inputs()->Get(i); };
    if (before >= 0 && after >= 0 && Counts(operand(before, 1), 0, 0, 0) &&
        Counts(operand(before, 2), 0, 1, -1) && Counts(operand(after, 1), 1, 1, 0) &&
        Counts(operand(after, 2), -1, 0, -1)) {
      lists_[position] = parts[1];
      skipped_.insert({before, after, writers_[next]});
    }
  }

  void FindIdioms() {
    for (int i = 0; i < file_.OperatorCount(); ++i) {
      const schema::Operator& op = file_.OperatorAt(i);
      for (const int32_t output : SpanOf(op.outputs())) writers_[output] = i;
      if (ReadsRow(op)) {
        row_reads_.insert(i);
        continue;
      }
      for (const int32_t input : SpanOf(op.inputs())) ++reads_[input];
    }
    for (size_t i = 0; i < values_.size(); ++i)
      reads_[file_.Outputs()[i]] += IsInvariant(i) ? 0 : 1;
    for (size_t i = 0; i < values_.size(); ++i) FindList(i);
  }

  // Defines the tensor, if it is a counter and has no value yet.
  absl::Status DefineCounter(int32_t tensor, graph::Trip& trip) {
    const auto traced = counters_.values.find(tensor);
    if (traced == counters_.values.end() || body_.IsDefined(tensor)) return absl::OkStatus();
    const Tensors& values = traced->second;
    if (std::ranges::count(values, values[0].data, &Tensor::data) == counters_.trips) {
      return body_.Define(tensor, values[0]);
    }
    std::string bytes;
    for (const Tensor& value : values) bytes += value.data;
    SLUICE_ASSIGN_OR_RETURN(
        const Tensor row,
        trip.Read(builder_.Constant(values[0].element, {1, counters_.trips, values[0].Elements()},
                                    bytes)));
    return body_.Define(tensor, row.Reshaped(values[0].shape));
  }

  graph::Result ValueOf(int32_t tensor, graph::Trip& trip) {
    SLUICE_RETURN_IF_ERROR(DefineCounter(tensor, trip));
    return body_.StoredValueOf(tensor);
  }

  absl::Status BuildOperator(int index, graph::Trip& trip) {
    const schema::Operator& op = file_.OperatorAt(index);
    const std::span<const int32_t> outputs = SpanOf(op.outputs());
    const auto is_counter = [&](int32_t tensor) { return counters_.values.contains(tensor); };
    if (skipped_.contains(index) ||
        (!outputs.empty() && std::ranges::all_of(outputs, is_counter))) {
      return absl::OkStatus();
    }
    if (row_reads_.contains(index)) {
      const Tensor& sequence = values_[PositionOf(op.inputs()->Get(0))];
      SLUICE_ASSIGN_OR_RETURN(const Tensor row,
                              trip.Read(sequence.Reshaped(
                                  {1, counters_.trips, sequence.Elements() / counters_.trips})));
      return body_.Define(outputs[0],
                          row.Reshaped({sequence.shape.begin() + 1, sequence.shape.end()}));
    }
    for (const int32_t input : SpanOf(op.inputs()))
      SLUICE_RETURN_IF_ERROR(DefineCounter(input, trip));
    return body_.LowerInner(index);
  }

  absl::Status BuildBody(graph::Trip& trip, Tensors& carried) {
    for (size_t k = 0; k < carried.size(); ++k) {
      SLUICE_RETURN_IF_ERROR(body_.Define(file_.Inputs()[carried_[k]], carried[k]));
    }
    for (int i = 0; i < file_.OperatorCount(); ++i) SLUICE_RETURN_IF_ERROR(BuildOperator(i, trip));
    for (const auto& [position, item] : lists_) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor row, ValueOf(item, trip));
      Tensor& list = values_[position];
      if (row.element != list.element || row.Elements() * counters_.trips != list.Elements()) {
        return Invalid("a list of shape ", ShapeText(list.shape), " gets a row of ",
                       ShapeText(row.shape));
      }
      SLUICE_ASSIGN_OR_RETURN(const Tensor rows, trip.Write(row.Reshaped({1, row.Elements()})));
      list = rows.Reshaped(list.shape);
    }
    for (size_t k = 0; k < carried.size(); ++k) {
      SLUICE_ASSIGN_OR_RETURN(carried[k], ValueOf(file_.Outputs()[carried_[k]], trip));
    }
    return absl::OkStatus();
  }

  Scope body_;
  const ModelFile& file_;
  graph::Builder& builder_;
  const Counters& counters_;
  Tensors values_;  // The loop's operands, which become its results.
  std::map<int32_t, int> writers_;
  std::map<int32_t, int> reads_;     // Not counting the reads of rows.
  std::set<int> row_reads_;          // Operators.
  std::set<int> skipped_;            // Those that write lists.
  std::map<size_t, int32_t> lists_;  // For the position of each, the tensor that is its next row.
  std::vector<size_t> carried_;      // Positions.
};

absl::StatusOr<Tensors> Unrolled(const Scope& outer, int body, int64_t trips, Tensors values) {
  for (int64_t t = 0; t < trips; ++t) {
    SLUICE_ASSIGN_OR_RETURN(Scope scope, outer.Inner(body));
    SLUICE_ASSIGN_OR_RETURN(values, scope.Run(values));
  }
  return values;
}

absl::StatusOr<Tensors> Loop(const Scope& outer, int body, const Counters& counters,
                             const Tensors& initial) {
  if (counters.trips <= 1) return Unrolled(outer, body, counters.trips, initial);
  Model& model = outer.model();
  absl::StatusOr<Tensors> results;
  const absl::Status stays = model.builder.Attempt([&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(Scope scope, outer.Inner(body));
    results = LoopBuilder(std::move(scope), counters, initial).Build();
    return results.status();
  });
  if (stays.ok()) return results;
  if (model.warnings.empty() ||
      model.warnings.back().location.model_operator != model.location.model_operator) {
    model.warnings.push_back(
        {model.location,
         absl::StrCat("WHILE is unrolled into ", counters.trips,
                      " copies of its body, which cannot be a loop's: ", stays.message()),
         Remark::Kind::kWarning});
  }
  return Unrolled(outer, body, counters.trips, initial);
}

}  // namespace

absl::Status LowerWhile(Node& node) {
  const auto& options = node.Options<schema::WhileOptions>();
  Tensors initial;
  for (int i = 0; i < node.InputCount(); ++i) {
    if (!node.HasInput(i)) return Invalid("input ", i, " is missing");
    initial.push_back(node.Input(i));
  }
  const ModelFile body = node.scope().file().Graph(options.body());
  for (const std::span<const int32_t> list :
       {body.Inputs(), body.Outputs(), body.Graph(options.condition()).Inputs()}) {
    if (list.size() != initial.size())
      return Invalid("its subgraphs must have ", initial.size(), " operands");
  }
  SLUICE_ASSIGN_OR_RETURN(const Counters counters, FollowCounters(node.scope(), options, initial));
  SLUICE_ASSIGN_OR_RETURN(const Tensors results,
                          Loop(node.scope(), options.body(), counters, initial));
  for (const Tensor& result : results) SLUICE_RETURN_IF_ERROR(node.Yield(result));
  return absl::OkStatus();
}

}  // namespace sluice::tflite
