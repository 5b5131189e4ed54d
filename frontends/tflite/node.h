// One of the model's operators, as the function that lowers it sees it.

#ifndef FRONTENDS_TFLITE_NODE_H_
#define FRONTENDS_TFLITE_NODE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/tensor/tensor.h"
#include "frontends/tflite/builder.h"
#include "frontends/tflite/model_file.h"
#include "frontends/tflite/quantization.h"

namespace sluice::tflite {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Nothing for a type that no tensor can have in the IR.
std::optional<ElementType> ElementOf(schema::Type type);
Quantization QuantizationOf(const schema::Tensor& tensor);
std::string ShapeText(const Shape& shape);
// A negative axis counts from the end.
absl::StatusOr<int64_t> ResolveAxis(int64_t axis, size_t rank);

// It has the inputs that its OperatorSpec requires, and an output. Output shapes are inferred, as
// TensorFlow Lite does: those in the file may stand for a dynamic batch, or be missing.
class Node {
 public:
  Node(const ModelFile& file, const schema::Operator& op, std::vector<std::optional<Tensor>> inputs,
       Builder& builder)
      : file_(file), op_(op), inputs_(std::move(inputs)), builder_(builder) {}

  Builder& builder() const { return builder_; }
  schema::Code code() const { return file_.CodeOf(op_); }

  // All defaults if the file has none.
  template <typename T>
  const T& Options() const {
    alignas(4) static constexpr uint8_t kEmptyTable[] = {4, 0, 4, 0, 4, 0, 0, 0};
    const bool present = op_.options_type() == schema::OptionsTraits<T>::enum_value;
    return *static_cast<const T*>(present && op_.options() ? op_.options() : kEmptyTable + 4);
  }

  int InputCount() const { return static_cast<int>(inputs_.size()); }
  bool HasInput(int index) const { return index < InputCount() && inputs_[index].has_value(); }
  const Tensor& Input(int index) const { return *inputs_[index]; }
  const schema::Tensor& DeclaredInput(int index) const;
  Quantization InputQuantization(int index) const { return QuantizationOf(DeclaredInput(index)); }
  absl::Status ExpectRank(int index, size_t rank) const;
  // The values of a short integer constant: exactly `count` of them, if that is given.
  absl::StatusOr<Shape> Integers(int index, std::optional<size_t> count = std::nullopt) const;
  // The axis that an input holds.
  absl::StatusOr<int64_t> Axis(int index, size_t rank) const;

  int OutputCount() const { return static_cast<int>(op_.outputs()->size()); }
  const schema::Tensor& DeclaredOutput() const { return file_.TensorAt(op_.outputs()->Get(0)); }
  ElementType OutputElement() const { return *ElementOf(DeclaredOutput().type()); }
  Quantization OutputQuantization() const { return QuantizationOf(DeclaredOutput()); }
  // The output's zero point, and the bounds of a fused activation.
  absl::StatusOr<tensor::Output> Finish(schema::Activation activation) const;

  // These give the next output. Emit applies `op` for a result of `shape`, to be read as `as`.
  absl::Status Yield(absl::StatusOr<Tensor> result);
  absl::Status Emit(tensor::Operator op, Shape shape,
                    const std::optional<Shape>& as = std::nullopt);
  const std::vector<Tensor>& results() const { return results_; }

 private:
  const ModelFile& file_;
  const schema::Operator& op_;
  std::vector<std::optional<Tensor>> inputs_;
  Builder& builder_;
  std::vector<Tensor> results_;
};

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_NODE_H_
