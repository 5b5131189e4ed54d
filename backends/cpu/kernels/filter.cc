// Convolutions, depthwise layers and matrix products. FilterConstants has the method.

#include "backends/cpu/kernels/block.h"
#include "backends/cpu/kernels/stage.h"

namespace sluice::cpu {
namespace {

using portable::Image;
using portable::Min;

// Where a patch's outputs go.
struct Patch {
  char* data;
  intptr_t rows;
  intptr_t row_stride;
  intptr_t pixel_stride;  // Between merged pixels.
  intptr_t pixels;        // Likewise merged, so the last may be short:
  intptr_t row_bytes;     // from the row's first output to its last.
};

// `channel` is the first of `count`, which are fewer than a block at the end of a group.
SLUICE_INLINE void ComputeChannels(const FilterConstants& c, const char* staged,
                                   const char* weights, const char* table, const Patch& patch,
                                   intptr_t channel, intptr_t count) {
  const intptr_t element = OutputBytes(c);
  const intptr_t result_bytes = c.vectors * kLanes * element;  // Of one pixel.
  const intptr_t usual_bytes = Min(result_bytes, c.group_outputs * element);
  Channels channels[kMaxVectors];
  UNROLLED
  for (int v = 0; v < c.vectors; ++v) {
    const char* entry = table + v * TableRows(c.finishing.scaling) * kVectorBytes;
    channels[v] = {
        Load<Words>(entry),
        TableRows(c.finishing.scaling) > 1 ? Load<Words>(entry + kVectorBytes) : Words{},
        TableRows(c.finishing.scaling) > 2 ? Load<Words>(entry + 2 * kVectorBytes) : Words{}};
  }
  ROLLED
  for (intptr_t y = 0; y < patch.rows; ++y) {
    ROLLED
    for (intptr_t x = 0; x < patch.pixels; x += c.pixels) {
      Words results[kMaxSums];
      ComputeBlock(c, staged + y * c.row_stride + x * c.pixel_stride, weights, channels, results);

      char* row = patch.data + y * patch.row_stride;
      intptr_t at = x * patch.pixel_stride + channel * element;
      const intptr_t end = at + (c.pixels - 1) * patch.pixel_stride + usual_bytes;
      if (count * element == usual_bytes && end <= patch.row_bytes) {
        UNROLLED
        for (int p = 0; p < c.pixels; ++p) {
          __builtin_memcpy(row + at + p * patch.pixel_stride,
                           reinterpret_cast<const char*>(results) + p * result_bytes, usual_bytes);
        }
        continue;
      }
      // From a copy, as an array that a loop indexes cannot stay in registers.
      Words spilled[kMaxSums];
      UNROLLED
      for (int i = 0; i * kVectorBytes < c.pixels * result_bytes; ++i) {
        spilled[i] = results[i];
      }
      ROLLED
      for (intptr_t p = 0; p < c.pixels && at < patch.row_bytes; ++p) {
        CopyShort(row + at, reinterpret_cast<const char*>(spilled) + p * result_bytes,
                  Min(count * element, patch.row_bytes - at));
        at += patch.pixel_stride;
      }
    }
  }
}

SLUICE_INLINE void ComputePatch(const FilterConstants& c, const char* staged, const char* weights,
                                const char* table, const Patch& patch, intptr_t channels) {
  const intptr_t steps = intptr_t{c.steps[0].count} * c.steps[1].count * c.steps[2].count;
  const intptr_t block = c.vectors * kLanes;
  ROLLED
  for (intptr_t first = 0; first < channels; first += c.group_outputs) {
    const intptr_t outputs = Min<intptr_t>(c.group_outputs, channels - first);
    ROLLED
    for (intptr_t channel = 0; channel < outputs; channel += block) {
      ComputeChannels(c, staged + (c.is_depthwise != 0 ? channel * kWordBytes : 0), weights, table,
                      patch, first + channel, Min(block, outputs - channel));
      weights += steps * StepWeightBytes(c);
      table += c.vectors * TableRows(c.finishing.scaling) * kVectorBytes;
    }
    staged += c.group_stride;
  }
}

}  // namespace

// The input is [images, rows, elements of a row].
extern "C" void SLUICE_KERNEL(filter)(const FilterConstants* constants, const char* input,
                                      intptr_t /*images*/, intptr_t rows, intptr_t row_elements,
                                      intptr_t image_stride, intptr_t row_stride,
                                      const char* weights, intptr_t, const char* table, intptr_t,
                                      IMAGE_PARAMETERS(output), char* staged, intptr_t first_row,
                                      intptr_t first_column) {
  const FilterConstants& c = *constants;
  const Image to = IMAGE(output);
  const intptr_t block_columns = intptr_t{c.pixels} * c.merged_pixels;
  const intptr_t span = intptr_t{c.columns.size - 1} * c.columns.dilation + 1;
  ROLLED
  for (intptr_t image = 0; image < to.batches; ++image) {
    ROLLED
    for (intptr_t y = 0; y < to.rows; y += c.patch_rows) {
      ROLLED
      for (intptr_t x = 0; x < to.columns; x += c.patch_columns) {
        const intptr_t columns = Min<intptr_t>(c.patch_columns, to.columns - x);
        const Patch patch = {
            .data = to.At<char>({image, y, x}),
            .rows = Min<intptr_t>(c.patch_rows, to.rows - y),
            .row_stride = to.row_stride,
            .pixel_stride = to.column_stride * c.merged_pixels,
            .pixels = (columns + c.merged_pixels - 1) / c.merged_pixels,
            .row_bytes = (columns - 1) * to.column_stride + to.channels * OutputBytes(c)};
        // For whole blocks, as stale bytes could be denormals, which are slow to multiply.
        const intptr_t computed = (columns + block_columns - 1) / block_columns * block_columns;
        const Region region = {
            .image = input + image * image_stride,
            .image_rows = rows,
            .image_row_stride = row_stride,
            .image_row_elements = row_elements,
            .top = portable::WindowStart(c.rows, first_row, y),
            .left = portable::WindowStart(c.columns, first_column, x) * c.channels,
            .elements = ((computed - 1) * c.columns.stride + span) * c.channels};
        Stage(c, region, patch.rows, staged);
        ComputePatch(c, staged, weights + image * c.image_weight_bytes, table, patch,
                     to.channels * c.merged_pixels);
      }
    }
  }
}

// Lays out each matrix of [matrices, rows, depth] as the weights of a 1x1 convolution.
extern "C" void SLUICE_KERNEL(pack)(const PackConstants* c, const char* input, intptr_t matrices,
                                    char* output, intptr_t) {
  const intptr_t depth = c->depth_bytes;
  const intptr_t step = c->step_bytes;
  ROLLED
  for (intptr_t matrix = 0; matrix < matrices; ++matrix, input += c->rows * depth) {
    ROLLED
    for (intptr_t first = 0; first < c->rows; first += c->block) {
      const intptr_t rows = Min<intptr_t>(c->block, c->rows - first);
      ROLLED
      for (intptr_t k = 0; k < depth; k += step, output += c->block * step) {
        const char* column = input + first * depth + k;
        const bool is_whole = depth % step == 0 || k + step <= depth;
        if (rows < c->block || !is_whole) __builtin_memset(output, c->padding, c->block * step);
        for (intptr_t i = 0; i < rows; ++i) {
          __builtin_memcpy(output + i * step, column + i * depth, is_whole ? step : depth % step);
        }
      }
    }
  }
}

}  // namespace sluice::cpu
