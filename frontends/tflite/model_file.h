// A .tflite file whose structure has been verified: every index in it is in range.

#ifndef FRONTENDS_TFLITE_MODEL_FILE_H_
#define FRONTENDS_TFLITE_MODEL_FILE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "frontends/tflite/schema_generated.h"

namespace sluice::tflite {

inline constexpr int64_t kMaxOperators = 50'000;
inline constexpr int64_t kMaxOperands = 1'000'000;  // Over all operators.
inline constexpr int64_t kMaxTensors = 500'000;
inline constexpr int64_t kMaxInputsOrOutputs = 1024;

// Empty for a vector that the file leaves out.
template <typename T>
std::span<const T> SpanOf(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? std::span<const T>() : std::span(vector->data(), vector->size());
}

class ModelFile {
 public:
  // `bytes` is aligned to 8 and outlives the result. An error is a phrase without a location.
  static absl::StatusOr<ModelFile> Open(std::string_view bytes);

  // The first graph. Others are reached only through control flow, or by another signature.
  std::span<const int32_t> Inputs() const { return SpanOf(graph_->inputs()); }
  std::span<const int32_t> Outputs() const { return SpanOf(graph_->outputs()); }
  int OperatorCount() const;
  int TensorCount() const;
  const schema::Operator& OperatorAt(int index) const { return *graph_->operators()->Get(index); }
  const schema::Tensor& TensorAt(int index) const { return *graph_->tensors()->Get(index); }

  schema::Code CodeOf(const schema::Operator& op) const;
  std::string NameOf(const schema::Operator& op) const;
  // Empty unless it is a constant.
  std::string_view DataOf(const schema::Tensor& tensor) const;
  // For messages: tensor 3 ("input").
  std::string DescribeTensor(int index) const;

 private:
  ModelFile(std::string_view bytes, const schema::Model* model);
  absl::Status CheckLimits() const;
  absl::Status CheckIndices() const;

  std::string_view bytes_;
  const schema::Model* model_;
  const schema::Graph* graph_;
};

// Any bytes, cut to a length that suits a report.
std::string NameOf(const schema::Tensor& tensor);
// "int8", "float32".
std::string NameOf(schema::Type type);
// 0 where the file has none.
int64_t ZeroPointOf(const schema::Tensor& tensor);
std::span<const float> ScalesOf(const schema::Tensor& tensor);

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_MODEL_FILE_H_
