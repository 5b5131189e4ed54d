// Kernels that move elements.

#include "backends/portable/kernels/common.h"

namespace sluice::portable {
namespace {

template <typename T>
SLUICE_INLINE void Fill(T* output, T value, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i) output[i] = value;
}

template <typename T>
SLUICE_INLINE void Copy(T* __restrict output, const T* __restrict input, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i) output[i] = input[i];
}

template <typename T>
SLUICE_INLINE void Rearrange(const RearrangeConstants& c, const Image& input, const Image& output,
                             const intptr_t* tile_starts) {
  const intptr_t input_strides[] = {input.batch_stride, input.row_stride, input.column_stride,
                                    sizeof(T)};
  const intptr_t input_extents[] = {input.batches, input.rows, input.columns, input.channels};
  const char* origin = input.data;
  intptr_t strides[kImageRank];
#pragma GCC unroll 4
  for (int d = 0; d < kImageRank; ++d) {
    const RearrangeConstants::Dimension& dimension = c.dimensions[d];
    const intptr_t stride = input_strides[dimension.source];
    strides[d] = dimension.step * stride;
    if (input_extents[dimension.source] == dimension.source_extent) {
      origin += dimension.start * stride + tile_starts[d] * strides[d];
    }
  }
  FOR_EACH_PIXEL(pixel, output) {
    const char* from =
        origin + pixel.batch * strides[0] + pixel.row * strides[1] + pixel.column * strides[2];
    T* __restrict to = output.At<T>(pixel);
#pragma GCC unroll 4
    for (intptr_t i = 0; i < output.channels; ++i) {
      to[i] = *reinterpret_cast<const T*>(from + i * strides[3]);
    }
  }
}

template <typename T>
SLUICE_INLINE void Pad(const PadConstants& c, const Image& input, const Image& output,
                       const intptr_t* tile_starts) {
  intptr_t before[kImageRank];
  for (int d = 0; d < kImageRank; ++d) before[d] = Max<intptr_t>(c.before[d] - tile_starts[d], 0);
  FOR_EACH_PIXEL(pixel, output) {
    const Pixel from = {pixel.batch - before[0], pixel.row - before[1], pixel.column - before[2]};
    T* to = output.At<T>(pixel);
    intptr_t done = 0;
    if (Inside(from.batch, input.batches) && Inside(from.row, input.rows) &&
        Inside(from.column, input.columns) && input.channels > 0) {
      Fill(to, static_cast<T>(c.value), before[3]);
      Copy(to + before[3], input.At<T>(from), input.channels);
      done = before[3] + input.channels;
    }
    Fill(to + done, static_cast<T>(c.value), output.channels - done);
  }
}

// Where an output row or column reads, as tensor::Resize::Tap.
struct Tap {
  int32_t low;
  int32_t high;
  int32_t weight;
};

SLUICE_INLINE intptr_t InputStart(const ResizeConstants::Window& window, intptr_t tile_start) {
  return Max<intptr_t>(tile_start * window.step - window.pad, 0) / window.divisor;
}

}  // namespace

extern "C" void portable_rearrange(const RearrangeConstants* c, IMAGE_PARAMETERS(input),
                                   IMAGE_PARAMETERS(output), intptr_t start_0, intptr_t start_1,
                                   intptr_t start_2, intptr_t start_3) {
  const intptr_t starts[] = {start_0, start_1, start_2, start_3};
  if (c->element_bytes == 1) Rearrange<uint8_t>(*c, IMAGE(input), IMAGE(output), starts);
  if (c->element_bytes == 2) Rearrange<uint16_t>(*c, IMAGE(input), IMAGE(output), starts);
  if (c->element_bytes == 4) Rearrange<uint32_t>(*c, IMAGE(input), IMAGE(output), starts);
  if (c->element_bytes == 8) Rearrange<uint64_t>(*c, IMAGE(input), IMAGE(output), starts);
}

extern "C" void portable_pad(const PadConstants* c, IMAGE_PARAMETERS(input),
                             IMAGE_PARAMETERS(output), intptr_t start_0, intptr_t start_1,
                             intptr_t start_2, intptr_t start_3) {
  const intptr_t starts[] = {start_0, start_1, start_2, start_3};
  c->element_bytes == 1 ? Pad<uint8_t>(*c, IMAGE(input), IMAGE(output), starts)
                        : Pad<uint32_t>(*c, IMAGE(input), IMAGE(output), starts);
}

// Along channels. In a tile, either input may have none.
extern "C" void portable_concat(const ConcatConstants* c, IMAGE_PARAMETERS(a), IMAGE_PARAMETERS(b),
                                IMAGE_PARAMETERS(output)) {
  const Image left = IMAGE(a);
  const Image right = IMAGE(b);
  const Image joined = IMAGE(output);
  const intptr_t left_bytes = left.channels * c->element_bytes;
  FOR_EACH_PIXEL(pixel, joined) {
    char* to = joined.At<char>(pixel);
    Copy(to, left.At<char>(pixel), left_bytes);
    Copy(to + left_bytes, right.At<char>(pixel), right.channels * c->element_bytes);
  }
}

extern "C" void portable_resize(const ResizeConstants* c, IMAGE_PARAMETERS(input),
                                const Tap* row_taps, intptr_t, const Tap* column_taps, intptr_t,
                                IMAGE_PARAMETERS(output), intptr_t first_row,
                                intptr_t first_column) {
  const Image from = IMAGE(input);
  const Image to = IMAGE(output);
  const intptr_t top = InputStart(c->rows, first_row);
  const intptr_t left = InputStart(c->columns, first_column);
  const int32_t one = c->one;
  FOR_EACH_PIXEL(pixel, to) {
    const Tap y = row_taps[pixel.row];
    const Tap x = column_taps[pixel.column];
    int8_t* __restrict result = to.At<int8_t>(pixel);
    const int8_t* top_left = from.At<int8_t>({pixel.batch, y.low - top, x.low - left});
    if (!c->blends) {
      Copy(result, top_left, to.channels);
      continue;
    }
    const int8_t* top_right = from.At<int8_t>({pixel.batch, y.low - top, x.high - left});
    const int8_t* bottom_left = from.At<int8_t>({pixel.batch, y.high - top, x.low - left});
    const int8_t* bottom_right = from.At<int8_t>({pixel.batch, y.high - top, x.high - left});
    for (intptr_t i = 0; i < to.channels; ++i) {
      const int32_t upper = top_left[i] * (one - x.weight) + top_right[i] * x.weight;
      const int32_t lower = bottom_left[i] * (one - x.weight) + bottom_right[i] * x.weight;
      const int32_t sum = upper * (one - y.weight) + lower * y.weight;
      result[i] = static_cast<int8_t>(tensor::RoundingShiftRight(sum, 2 * __builtin_ctz(one)));
    }
  }
}

}  // namespace sluice::portable
