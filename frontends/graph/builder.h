// Collects tensor operators, folds those on constants, and makes a module of the rest once the
// outputs are known.

#ifndef FRONTENDS_GRAPH_BUILDER_H_
#define FRONTENDS_GRAPH_BUILDER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/tensor/formula.h"
#include "core/tensor/tensor.h"
#include "frontends/graph/instructions.h"
#include "frontends/graph/value.h"

namespace sluice::graph {

using tensor::Float;
using tensor::Int;

// A constant has `data` and no buffer until Finish.
class Builder {
 public:
  // The size of the model's files bounds its constants and tables, so that a small file cannot make
  // an importer work for long.
  Builder(Module& module, std::string_view pool, int64_t file_bytes, Rounding rounding);

  // For kernels with this output. Those of 16 bits need all of a multiplier.
  Rounding RoundingOf(Type output) const {
    return output.element == ElementType::kI8 ? rounding_ : Rounding::kTwice;
  }

  // Inputs come before outputs. `attributes` go on the parameter.
  Tensor AddInput(ElementType element, Shape shape, Attributes attributes);
  absl::Status AddOutput(const Tensor& tensor, Attributes attributes);
  // A variable's value at the start of a run. After a reset, it holds the constant `initial`.
  Result AddState(const Tensor& initial, std::string name);
  // Gives it its value for the next run. This comes once, after every read of it and every output.
  absl::Status KeepState(const Tensor& state, const Tensor& value);

  // What follows belongs to the model's next operator, which the model calls `own_name`.
  void BeginLayer(std::string name, std::string own_name);
  void CountMacs(int64_t macs);

  // Gives `op` an output and returns it. If evaluate.h can compute that from constants, it is a
  // constant too.
  Result Apply(tensor::AnyOperator op, ElementType element, Shape shape);
  // A formula of the inputs' elements, which are broadcast. With `reduces`, the result is the same
  // all along `axis`, and has an extent of 1 there.
  struct Along {
    int64_t axis = 0;
    bool reduces = false;
  };
  using Function = absl::FunctionRef<Int(std::span<const Int>)>;
  Result Compute(const std::vector<Tensor>& inputs, ElementType element, Function function);
  Result Compute(const std::vector<Tensor>& inputs, ElementType element, Along along,
                 Function function);
  // The same elements in a tensor of their own.
  Result Reshape(const Tensor& tensor, Shape shape);
  // Gives the buffer of a result its name in the model, and the tensor's shape.
  void Name(const Tensor& tensor, std::string name);

  // Call this before making anything whose size the file does not bound.
  absl::Status Reserve(int64_t bytes);
  Tensor Constant(ElementType element, Shape shape, std::string bytes);
  // Each element is the low bytes of `value`.
  Result Filled(ElementType element, Shape shape, int32_t value);

  // For loops.h and custom.h, which add instructions of other kinds.
  Result NewTensor(ElementType element, Shape shape);
  absl::Status Append(Instruction::Action action);
  bool IsParam(const Tensor& tensor) const;
  bool InLoop() const { return !open_loops_.empty(); }
  // If `build` fails, the instructions that it added are dropped.
  absl::Status Attempt(absl::FunctionRef<absl::Status()> build);

  void Finish();

 private:
  Tensor NewBuffer(std::string hint, ElementType element, Shape shape);
  void AddParam(const Tensor& tensor, Mode mode, Attributes attributes);

  Module& module_;
  std::string pool_;
  int64_t budget_;
  Rounding rounding_;
  int64_t reserved_ = 0;
  int32_t layer_ = -1;
  std::vector<Instruction> instructions_;
  std::vector<int64_t> open_loops_;  // The trips of each.
  std::deque<std::string> storage_;
  std::set<ConstantKey> used_constants_;
  std::set<ValueId> used_in_loops_;  // By kernels, so an output among them must be copied out.
  std::map<ValueId, ValueId> next_states_;
  std::map<ValueId, std::string> names_;
  std::vector<std::string> layer_names_;
};

}  // namespace sluice::graph

#endif  // FRONTENDS_GRAPH_BUILDER_H_
