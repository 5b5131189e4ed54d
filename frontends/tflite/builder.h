// Collects tensor operators, and makes a module of them once the outputs are known.

#ifndef FRONTENDS_TFLITE_BUILDER_H_
#define FRONTENDS_TFLITE_BUILDER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/tensor/emitter.h"
#include "core/tensor/tensor.h"

namespace sluice::tflite {

using tensor::Shape;
using tensor::Tensor;

// A constant has `data` and no buffer until Finish. Errors are phrases without a location.
class Builder {
 public:
  // Constants and tables may take `budget` bytes in all.
  Builder(Module& module, std::string_view pool, int64_t budget)
      : module_(module), pool_(pool), budget_(budget) {}

  // Inputs come before outputs. `attributes` go on the parameter.
  Tensor AddInput(ElementType element, Shape shape, Attributes attributes);
  absl::Status AddOutput(const Tensor& tensor, Attributes attributes);

  // What follows belongs to the model's next operator.
  void BeginLayer(std::string name);
  void CountMacs(int64_t macs) { module_.layers.back().macs += macs; }

  // Gives `op` an output and returns it. Data that is only moved or looked up from constants is
  // computed here, and is a constant too.
  absl::StatusOr<Tensor> Apply(tensor::Operator op, ElementType element, Shape shape);
  // The same elements in a tensor of their own.
  absl::StatusOr<Tensor> Reshape(const Tensor& tensor, Shape shape);
  // Gives the buffer of a result its name in the model, and the tensor's shape.
  void Name(const Tensor& tensor, std::string name);

  // Call this before making anything whose size the file does not bound.
  absl::Status Reserve(int64_t bytes);
  Tensor Constant(ElementType element, Shape shape, std::string bytes);

  void Finish();

 private:
  struct Step {
    tensor::Operator op;
    int32_t layer = -1;
  };
  using ConstantKey = std::tuple<const char*, size_t, ElementType>;

  Tensor NewBuffer(std::string hint, ElementType element, Shape shape);
  absl::Status Append(tensor::Operator op);
  void AddParam(const Tensor& tensor, Mode mode, Attributes attributes);
  bool IsParam(ValueId buffer) const { return !module_.function.TypeOf(buffer).pool.empty(); }

  Module& module_;
  std::string pool_;
  int64_t budget_;
  int64_t reserved_ = 0;
  int32_t layer_ = -1;
  std::vector<Step> steps_;
  std::deque<std::string> storage_;
  std::map<ConstantKey, ValueId> constants_;  // Those that steps use; -1 until Finish.
  std::map<ValueId, std::string> names_;
};

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_BUILDER_H_
