// What the kernels share. They need no C library and no division at run time. Helpers are always
// inlined, so that a kernel's constants reach them.

#ifndef BACKENDS_PORTABLE_KERNELS_COMMON_H_
#define BACKENDS_PORTABLE_KERNELS_COMMON_H_

#include <stdint.h>

#include "backends/portable/kernels/constants.h"
#include "core/tensor/fixed_point.h"

#define SLUICE_INLINE [[gnu::always_inline]] inline

// NOLINTBEGIN(bugprone-macro-parentheses): these expand to declarations.
// The arguments that stand for a `strided` operand of shape [?, ?, ?, ?], and the Image they make.
#define IMAGE_PARAMETERS(x)                                                                       \
  char *x, intptr_t x##_0, intptr_t x##_1, intptr_t x##_2, intptr_t x##_3, intptr_t x##_stride_0, \
      intptr_t x##_stride_1, intptr_t x##_stride_2
#define IMAGE(x) \
  Image { x, x##_0, x##_1, x##_2, x##_3, x##_stride_0, x##_stride_1, x##_stride_2 }

// Defines a family's kernels for a tensor::Formula, each of which calls
// function(constants, {the inputs' Images}, the table or null, the output's Image).
#define FORMULA_KERNELS(family, function) \
  FORMULA_KERNEL(family, function, 1)     \
  FORMULA_KERNEL(family, function, 2)     \
  FORMULA_KERNEL(family, function, 3)     \
  FORMULA_KERNEL(family, function, 4)     \
  FORMULA_KERNEL(family, function, 5)     \
  FORMULA_KERNEL(family, function, 6)     \
  FORMULA_KERNEL(family, function, 7) FORMULA_KERNEL(family, function, 8)
#define FORMULA_KERNEL(family, function, n)                                                      \
  extern "C" void family##_formula_##n(const portable::FormulaConstants* c,                      \
                                       INPUTS_##n(IMAGE_PARAMETERS), IMAGE_PARAMETERS(output)) { \
    function(*c, {INPUTS_##n(IMAGE)}, nullptr, IMAGE(output));                                   \
  }                                                                                              \
  extern "C" void family##_table_formula_##n(const portable::FormulaConstants* c,                \
                                             INPUTS_##n(IMAGE_PARAMETERS), const char* table,    \
                                             IMAGE_PARAMETERS(output)) {                         \
    function(*c, {INPUTS_##n(IMAGE)}, table, IMAGE(output));                                     \
  }
#define INPUTS_1(each) each(input1)
#define INPUTS_2(each) INPUTS_1(each), each(input2)
#define INPUTS_3(each) INPUTS_2(each), each(input3)
#define INPUTS_4(each) INPUTS_3(each), each(input4)
#define INPUTS_5(each) INPUTS_4(each), each(input5)
#define INPUTS_6(each) INPUTS_5(each), each(input6)
#define INPUTS_7(each) INPUTS_6(each), each(input7)
#define INPUTS_8(each) INPUTS_7(each), each(input8)
// NOLINTEND(bugprone-macro-parentheses)

namespace sluice::portable {

struct Pixel {
  intptr_t batch;
  intptr_t row;
  intptr_t column;
};

struct Image {
  char* data;
  intptr_t batches;
  intptr_t rows;
  intptr_t columns;
  intptr_t channels;
  intptr_t batch_stride;
  intptr_t row_stride;
  intptr_t column_stride;

  template <typename T>
  SLUICE_INLINE T* At(const Pixel& pixel) const {
    return reinterpret_cast<T*>(data + pixel.batch * batch_stride + pixel.row * row_stride +
                                pixel.column * column_stride);
  }
};

// A loop over an image's pixels, in order.
#define FOR_EACH_PIXEL(pixel, image)                                              \
  for (Pixel pixel = {0, 0, 0}; (pixel).batch < (image).batches; ++(pixel).batch) \
    for ((pixel).row = 0; (pixel).row < (image).rows; ++(pixel).row)              \
      for ((pixel).column = 0; (pixel).column < (image).columns; ++(pixel).column)

// Calls function(..., channel, count) for each block of a tile's `channels`. Only the last block of
// `all` channels is short, so `count` is a constant at both calls.
#define FOR_EACH_BLOCK(all, channels, function, ...)                                    \
  _Pragma("GCC unroll 1") for (intptr_t at = 0; at < (channels); at += kChannelBlock) { \
    if ((all) % kChannelBlock == 0 ||                                                   \
        ((all) > kChannelBlock && at + kChannelBlock <= (channels))) {                  \
      function(__VA_ARGS__, at, kChannelBlock);                                         \
    } else {                                                                            \
      function(__VA_ARGS__, at, (all) % kChannelBlock);                                 \
    }                                                                                   \
  }

template <typename T>
SLUICE_INLINE T Min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
SLUICE_INLINE T Max(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
SLUICE_INLINE void Copy(T* __restrict output, const T* __restrict input, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i) output[i] = input[i];
}

SLUICE_INLINE bool Inside(intptr_t index, intptr_t extent) {
  return static_cast<uintptr_t>(index) < static_cast<uintptr_t>(extent);
}

// Where the window of a tile's output `index` starts in the tile's input; in padding it is
// negative.
SLUICE_INLINE intptr_t WindowStart(const SlideConstants& slide, intptr_t tile_start,
                                   intptr_t index) {
  return index * slide.stride + Min<intptr_t>(tile_start * slide.stride - slide.pad, 0);
}

// What elements of type T add up in.
template <typename T>
using Sum = decltype(T{} + T{});

SLUICE_INLINE int32_t Rescale(int32_t x, const ScaleConstants& scale) {
  return tensor::Rescale(x, scale.multiplier, scale.shift);
}

SLUICE_INLINE int32_t Rescale(int64_t x, const ScaleConstants& scale) {
  return tensor::RescaleWide(x, scale.multiplier, scale.shift);
}

template <typename T = int8_t>
SLUICE_INLINE T Finish(int32_t x, const FinishConstants& finish) {
  const int32_t low = finish.min - finish.zero_point;
  const int32_t high = finish.max - finish.zero_point;
  return static_cast<T>(Min(Max(x, low), high) + finish.zero_point);
}

template <typename T = float>
SLUICE_INLINE T Finish(float x, const FinishConstants& finish) {
  return Min(Max(x, finish.float_min), finish.float_max);
}

// For x >= 1. Each of Newton's steps doubles the correct bits of a first guess that has three.
SLUICE_INLINE float Reciprocal(float x) {
  float inverse = __builtin_bit_cast(float, 0x7EF311C7U - __builtin_bit_cast(uint32_t, x));
  for (int step = 0; step < 3; ++step) inverse += inverse * (1 - x * inverse);
  return inverse;
}

}  // namespace sluice::portable

#endif  // BACKENDS_PORTABLE_KERNELS_COMMON_H_
