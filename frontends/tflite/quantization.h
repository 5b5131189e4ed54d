// Turns real scales into the integer arithmetic of TensorFlow Lite 2.19's reference kernels. Where
// those round through `float`, so does this: the last bit of a multiplier can change a result.

#ifndef FRONTENDS_TFLITE_QUANTIZATION_H_
#define FRONTENDS_TFLITE_QUANTIZATION_H_

#include <cstdint>
#include <vector>

#include "core/ir/ir.h"
#include "core/tensor/tensor.h"

namespace sluice::tflite {

// real = scale * (stored - zero_point)
struct Quantization {
  float scale = 1;
  int32_t zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

// Of i8 or u8.
inline int32_t Lowest(ElementType element) { return element == ElementType::kU8 ? 0 : -128; }

// `real` is not negative. One too small for a shift of -31 is 0, and one too large saturates.
tensor::Scale ToScale(double real);
// Also divides by `count`.
tensor::Scale MeanScale(tensor::Scale scale, int64_t count);

// The stored value nearest to `real`, saturated to the element's range.
int32_t Quantize(float real, Quantization quantization, ElementType element);
// For tensor::Quantize.
std::vector<float> Thresholds(Quantization quantization, ElementType element);

// For tensor::Softmax.
std::vector<int32_t> SoftmaxExponentials(float beta, float input_scale);

// `x` is the input less its zero point, and the result is the output less its own.
int32_t HardSwish(int32_t x, float input_scale, float output_scale);

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_QUANTIZATION_H_
