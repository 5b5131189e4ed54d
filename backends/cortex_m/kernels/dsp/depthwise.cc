// Depthwise convolution, one channel of one output row at a time, with its weights in registers.
// Each input is loaded once for the row. See depthwise.h.

#include "backends/cortex_m/kernels/dsp/depthwise.h"

#include "backends/cortex_m/kernels/common.h"

namespace sluice::cortex_m {
namespace {

constexpr int32_t kMaxWeightWords = (kMaxDepthwiseTaps + 3) / 4;

// What all channels of an output row share.
struct Row {
  const intptr_t* offsets;  // Of each input row. One in the padding has another's.
  const bool* is_inside;
  bool is_padded;
  intptr_t first_column;  // Of the first window; negative in the padding.
  intptr_t columns;
  intptr_t outputs;
};

SLUICE_INLINE int32_t Pack(int32_t low, int32_t high) {
  int32_t pair;
  __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(pair) : "r"(low), "r"(high));
  return pair;
}

class ChannelRow {
 public:
  SLUICE_INLINE ChannelRow(const Walk& walk, const Row& row, const int32_t* packed,
                           const int8_t* input, int32_t* weights, int32_t* sums)
      : walk_(walk), c_(walk.c), row_(row), column_(row.first_column + walk.Start(0)), weights_(weights), sums_(sums) {
    next_ = input + column_ * c_.channels;
    const int32_t* entry = packed + walk.WeightWords();
    bias_ = entry[0];
    if (c_.requantisation.per_channel) scale_ = {entry[1], entry[2]};
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < walk.WeightWords(); ++i) {
      weights_[2 * i] = EvenBytes(packed[i]);
      weights_[2 * i + 1] = OddBytes(packed[i]);
    }
#pragma clang loop unroll(full)
    for (int32_t age = 0; age < walk.sums; ++age) sums_[age] = 0;
  }

  // Moves the products of rows in the padding into the bias, and clears their weights.
  SLUICE_INLINE void DropPaddedRows(const int32_t* masks) {
    const int32_t padding = EvenBytes(SplatBytes(c_.zero_point));
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < (c_.Taps() + 1) / 2; ++i) {
      bias_ = __smlad(weights_[i] & masks[i], padding, bias_);
      weights_[i] &= ~masks[i];
    }
  }

  SLUICE_INLINE void Run(int8_t* output) {
    const intptr_t output_step = c_.channels * c_.multiplier;
    const auto finish = [&](bool checks) {
      StoreRequantised(output, Step(checks), c_.requantisation, scale_);
      output += output_step;
    };
    if (walk_.sums <= 3) {
#pragma clang loop unroll(full)
      for (int32_t age = 1; age < walk_.sums; ++age) Step(true);
    } else {
#pragma nounroll
      for (int32_t age = 1; age < walk_.sums; ++age) Step(true);
    }
    const intptr_t room = row_.columns - walk_.columns - column_;
    const intptr_t inside =
        column_ < 0 || room < 0 ? 0 : Min(room / c_.columns.stride + 1, row_.outputs);
    const intptr_t batch = c_.Taps() > 9 ? 1 : inside <= 5 ? 1 : 3;
    if (__builtin_constant_p(inside) && inside <= 5 && c_.Taps() <= 9) {
#pragma clang loop unroll(full)
      for (intptr_t i = 0; i < inside; ++i) finish(false);
    } else {
      (void)batch;
#pragma nounroll
      for (intptr_t i = 0; i < inside; ++i) finish(false);
    }
#pragma nounroll
    for (intptr_t i = inside; i < row_.outputs; ++i) finish(true);
  }

 private:
  SLUICE_INLINE int32_t Value(int32_t index, bool checks) const {
    const int32_t column = index / c_.rows.size;
    if (checks && !Inside(column_ + column, row_.columns)) return c_.zero_point;
    return next_[row_.offsets[index % c_.rows.size] + column * c_.channels];
  }

  // Returns the oldest sum.
  SLUICE_INLINE int32_t Step(bool checks) {
#pragma clang loop unroll(full)
    for (int32_t age = walk_.sums - 1; age > 0; --age) sums_[age] = sums_[age - 1];
    sums_[0] = bias_;
    walk_.ForEachProduct([&](int32_t age, int32_t index, int32_t slot, int32_t count) {
      const int32_t value = Value(index, checks);
      const int32_t weights = weights_[slot / 2];
      int32_t& sum = sums_[age];
      if (count == 2) {
        sum = __smlad(Pack(value, Value(index + 1, checks)), weights, sum);
      } else {
        sum = slot % 2 == 0 ? __smlabb(value, weights, sum) : __smlabt(value, weights, sum);
      }
    });
    column_ += c_.columns.stride;
    next_ += c_.columns.stride * c_.channels;
    return sums_[walk_.sums - 1];
  }

  const Walk& walk_;
  const DepthwiseConstants& c_;
  const Row& row_;
  intptr_t column_;  // The next step's first.
  const int8_t* next_;
  int32_t bias_;
  ScaleConstants scale_ = {};
  int32_t* weights_;  // By pairs of slots.
  int32_t* sums_;  // By age.
};

// For each pair of slots, the halves whose weights are of rows in the padding.
SLUICE_INLINE void MaskPaddedRows(const Walk& walk, const Row& row, int32_t* masks) {
#pragma clang loop unroll(full)
  for (int32_t i = 0; i < (walk.c.Taps() + 1) / 2; ++i) masks[i] = 0;
  walk.ForEachProduct([&](int32_t, int32_t index, int32_t slot, int32_t count) {
    const auto mask = [&](int32_t i) {
      if (row.is_inside[(index + i) % walk.c.rows.size]) return;
      masks[slot / 2] |= 0xFFFFU << (slot + i) % 2 * 16;
    };
    mask(0);
    if (count == 2) mask(1);
  });
}

SLUICE_INLINE void DepthwiseRow(const Walk& walk, const Row& row, const int32_t* packed,
                                const int8_t* input, int8_t* output) {
  const DepthwiseConstants& c = walk.c;
  int32_t masks[2 * kMaxWeightWords];
  MaskPaddedRows(walk, row, masks);
#pragma nounroll
  for (uintptr_t k = 0; k < static_cast<uintptr_t>(c.channels * c.multiplier); ++k) {
    // These are apart, as LLVM sees through no field of an object that a loop indexes.
    int32_t weights[2 * kMaxWeightWords];
    int32_t sums[kMaxOpenSums];
    ChannelRow channel(walk, row, packed, input + k / c.multiplier, weights, sums);
    if (row.is_padded) channel.DropPaddedRows(masks);
    channel.Run(output + k);
    packed += walk.WeightWords() + c.requantisation.WordsPerChannel();
  }
}

}  // namespace

extern "C" void dsp_depthwise(const DepthwiseConstants* c, ROWS_PARAMETERS(input),
                              const int32_t* packed, ROWS_PARAMETERS(output), intptr_t first_row,
                              intptr_t first_column) {
  const Walk walk(*c);
  const Image from = ROWS(input, c->channels);
  const Image to = ROWS(output, c->channels * c->multiplier);
  intptr_t offsets[kMaxDepthwiseTaps];
  bool is_inside[kMaxDepthwiseTaps];
  Row row;
  row.offsets = offsets;
  row.is_inside = is_inside;
  row.first_column = WindowStart(c->columns, first_column, 0);
  row.columns = from.columns;
  row.outputs = to.columns;
#pragma nounroll
  for (intptr_t batch = 0; batch < to.batches; ++batch) {
#pragma nounroll
    for (intptr_t y = 0; y < to.rows; ++y) {
      const intptr_t top = WindowStart(c->rows, first_row, y);
      row.is_padded = c->pads_rows && (top < 0 || top + Span(c->rows) > from.rows);
#pragma clang loop unroll(full)
      for (intptr_t i = 0; i < c->rows.size; ++i) {
        const intptr_t source = top + i * c->rows.dilation;
        is_inside[i] = !c->pads_rows || Inside(source, from.rows);
        offsets[i] = is_inside[i] ? source * from.row_stride : 0;
      }
      DepthwiseRow(walk, row, packed, from.At<int8_t>({batch, 0, 0}), to.At<int8_t>({batch, y, 0}));
    }
  }
}

}  // namespace sluice::cortex_m
