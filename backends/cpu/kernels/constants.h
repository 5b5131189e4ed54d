// What the kernels are specialised for. Every field is 32 bits wide, as attr::kConstants requires.

#ifndef BACKENDS_CPU_KERNELS_CONSTANTS_H_
#define BACKENDS_CPU_KERNELS_CONSTANTS_H_

#include <stdint.h>

#include "backends/portable/kernels/constants.h"

namespace sluice::cpu {

inline constexpr int kWordBytes = 4;
// Of a register block.
inline constexpr int kMaxSums = 28;
inline constexpr int kMaxVectors = 8;
inline constexpr int kMaxUnroll = 5;

// What a staged word of inputs holds, and so how many products one step adds to each lane.
enum class Form : int32_t {
  kBytes,          // Four.
  kHalves,         // Two, of bytes that are widened to 16 bits.
  kFloats,         // One.
  kFloatsByBytes,  // One, with weights that are bytes.
};

[[gnu::always_inline]] constexpr int32_t ElementsInWord(Form form) {
  return form == Form::kBytes ? 4 : form == Form::kHalves ? 2 : 1;
}
[[gnu::always_inline]] constexpr bool HasFloats(Form form) {
  return form == Form::kFloats || form == Form::kFloatsByBytes;
}
// Of the weights that one lane takes in one step.
[[gnu::always_inline]] constexpr int32_t WeightBytes(Form form) {
  return form == Form::kFloats ? 4 : ElementsInWord(form);
}

// What becomes of a sum, and the vectors that the table has for each vector of channels.
enum class Scaling : int32_t {
  kNone,   // The sum is the result. Biases.
  kFloat,  // Biases and factors.
  kAny,    // Biases, multipliers and shifts, as in a tensor::Scale.
  kSmall,  // The same, where no sum reaches kSmallSum, and shifts are in [-kSmallBits, 0].
};
inline constexpr int kSmallBits = 29;
inline constexpr int32_t kSmallSum = 1 << kSmallBits;

[[gnu::always_inline]] constexpr int32_t TableRows(Scaling scaling) {
  return scaling == Scaling::kNone ? 1 : scaling == Scaling::kFloat ? 2 : 3;
}

struct Finishing {
  Scaling scaling;
  int32_t rounds_negatives;  // If not, ties below 0 may go either way.
  portable::FinishConstants bounds;
};

// A filter is computed a patch of outputs at a time. First the patch's inputs are staged: padded,
// and put into words. Then each register block of `pixels` by `vectors` of channels takes a step
// for each word of a window.
//
//                  A staged word holds             A step multiplies a vector of weights by
//   convolution    neighbouring elements           one word, in every lane
//   depthwise      one element of several rows     a vector of words
struct FilterConstants {
  struct Loop {
    int32_t count;
    int32_t stride;  // In staged bytes.
  };

  Form form;
  int32_t is_depthwise;
  portable::SlideConstants rows;
  portable::SlideConstants columns;
  int32_t channels;  // Of the input.

  int32_t patch_rows;
  int32_t patch_columns;
  // Each row of outputs has staged rows of its own, for just its taps. If not, they share the
  // image's. A depthwise layer on bytes always has, as its words stack those rows.
  int32_t stages_by_tap;
  int32_t staged_row_bytes;
  int32_t input_offset;  // Staging adds it to bytes.
  int32_t padding;       // A staged word of it.

  // A depthwise layer of few channels takes so many neighbours as one pixel, to fill its vectors.
  int32_t merged_pixels;
  int32_t pixels;
  int32_t vectors;
  int32_t pixel_stride;  // In staged bytes, like the next two.
  int32_t row_stride;
  int32_t group_stride;
  int32_t group_outputs;
  Loop steps[3];   // Nested, the outermost first.
  int32_t unroll;  // 1, or the count of the innermost.

  int32_t image_weight_bytes;  // 0 unless each image has weights of its own.
  int32_t weight_zero_point;
  Finishing finishing;
};

// For the kernel that turns a matrix into a convolution's weights.
struct PackConstants {
  int32_t rows;
  int32_t depth_bytes;
  int32_t step_bytes;
  int32_t block;    // Of rows.
  int32_t padding;  // A byte.
};

// For a tensor::Binary that adds or subtracts bytes. Its shifts suit Scaling::kSmall.
inline constexpr int kAddShift = 20;
struct AddConstants {
  struct Operand {
    int32_t zero_point;
    portable::ScaleConstants scale;
  };

  int32_t subtracts;
  Operand a;
  Operand b;
  portable::ScaleConstants scale;
  portable::FinishConstants finish;
};

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_KERNELS_CONSTANTS_H_
