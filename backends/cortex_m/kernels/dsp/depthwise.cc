// Depthwise convolution, one channel of one output row at a time, with its weights in registers.
// Each input is loaded once for the row. See depthwise.h.

#include "backends/cortex_m/kernels/dsp/depthwise.h"

#include "backends/cortex_m/kernels/common.h"

namespace sluice::cortex_m {
namespace {

// What all channels of an output row share.
struct Row {
  // The input row under each row of the filter. One in the padding is replaced by another, whose
  // weights `masks` clears. If there is none such, only the first is set, and `row_step` gives the
  // rest.
  const int8_t* const* inputs;
  const int32_t* masks;
  intptr_t row_step;
  intptr_t first_column;  // Of the first window; negative in the padding.
  intptr_t columns;
  intptr_t outputs;
};

// The arrays are separate objects: once a loop indexes into an object, LLVM propagates none of its
// fields.
struct Registers {
  const int8_t** inputs;  // At the next step. Without padded rows, the first serves for all.
  int32_t* weights;       // By pairs of slots.
  int32_t* sums;          // By age.
  int32_t* values;        // Of a step.
};

// Steps in one trip of the loop, for a small filter.
constexpr intptr_t kBatch = 4;
constexpr intptr_t kMaxBatchedTaps = 9;

// Computes one channel of a row: the steps that open the first sums, those whose columns are all in
// the input, and then those that must check for padding.
class ChannelRow {
 public:
  SLUICE_INLINE ChannelRow(const Walk& walk, const Row& row, bool is_padded, const Registers& at)
      : walk_(walk),
        c_(walk.c),
        row_(row),
        at_(at),
        is_padded_(is_padded),
        column_(row.first_column + walk.Start(0)) {}

  SLUICE_INLINE void Run(const int32_t* packed, intptr_t offset, int8_t* output) {
    LoadWeights(packed);
    output_ = output;
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < Pointers(); ++i)
      at_.inputs[i] = row_.inputs[i] + offset + column_ * InputPitch();
    HidePointers();
    OpenSums();
    const intptr_t room = row_.columns - walk_.columns - column_;
    const intptr_t inside =
        column_ < 0 || room < 0 ? 0 : Min(room / c_.columns.stride + 1, row_.outputs);
    const intptr_t batch = c_.Taps() <= kMaxBatchedTaps ? kBatch : 1;
    const intptr_t last_column = column_ + inside * c_.columns.stride;
    Repeat(inside / batch, batch);
    Repeat(inside % batch, 1);
    column_ = last_column;
#pragma nounroll
    for (intptr_t i = inside; i < row_.outputs; ++i) Finish(Step(/*checks=*/true));
  }

 private:
  SLUICE_INLINE intptr_t InputPitch() const { return c_.phases * c_.PixelBytes(); }
  SLUICE_INLINE intptr_t OutputPitch() const { return InputPitch() * c_.multiplier; }
  SLUICE_INLINE int32_t Pointers() const { return is_padded_ ? c_.rows.size : 1; }

  SLUICE_INLINE void HidePointers() {
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < Pointers(); ++i) Hide(at_.inputs[i]);
    Hide(output_);
  }

  // The products of rows in the padding move into the bias.
  SLUICE_INLINE void LoadWeights(const int32_t* packed) {
    const int32_t* entry = packed + walk_.WeightWords();
    bias_ = entry[0];
    if (c_.requantisation.per_channel) scale_ = {entry[1], entry[2]};
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < (c_.Taps() + 1) / 2; ++i) {
      int32_t pair = i % 2 == 0 ? EvenBytes(packed[i / 2]) : OddBytes(packed[i / 2]);
      pair = Centred(pair, c_.weight_zero_point);
      if (is_padded_) {
        const int32_t dropped = pair & row_.masks[i];
        bias_ = __smlad(dropped, PairOf(c_.zero_point), bias_);
        pair ^= dropped;
      }
      at_.weights[i] = pair;
    }
  }

  SLUICE_INLINE void OpenSums() {
#pragma clang loop unroll(full)
    for (int32_t age = 0; age < walk_.sums; ++age) at_.sums[age] = 0;
    if (walk_.sums <= 3) {
#pragma clang loop unroll(full)
      for (int32_t age = 1; age < walk_.sums; ++age) Step(/*checks=*/true);
    } else {
#pragma nounroll
      for (int32_t age = 1; age < walk_.sums; ++age) Step(/*checks=*/true);
    }
  }

  SLUICE_INLINE void Repeat(intptr_t trips, intptr_t batch) {
    const auto trip = [&] {
#pragma clang loop unroll(full)
      for (intptr_t i = 0; i < batch; ++i) Finish(Step(/*checks=*/false));
    };
    if (trips == 0) return;
    if (__builtin_constant_p(trips) && trips == 1) return trip();
    const int8_t* const volatile end = output_ + trips * batch * OutputPitch();
#pragma nounroll
    do {
      trip();
      HidePointers();
    } while (output_ != end);
  }

  SLUICE_INLINE void Finish(int32_t sum) {
    StoreRequantised(output_, sum, c_.requantisation, scale_);
    output_ += OutputPitch();
  }

  // Volatile, so that the loads follow each other, as they cost less then.
  SLUICE_INLINE int32_t Load(int32_t value, bool checks) const {
    const int32_t column = value / c_.rows.size;
    const int32_t y = value % c_.rows.size;
    if (checks && !Inside(column_ + column, row_.columns)) return c_.zero_point;
    const volatile int8_t* from = is_padded_ ? at_.inputs[y] : at_.inputs[0] + y * row_.row_step;
    from += column * InputPitch();
    return c_.requantisation.HasHalves() ? *reinterpret_cast<const volatile int16_t*>(from) : *from;
  }

  // Returns the oldest sum.
  SLUICE_INLINE int32_t Step(bool checks) {
    int32_t* const sums = at_.sums;
    int32_t* const values = at_.values;
#pragma clang loop unroll(full)
    for (int32_t age = walk_.sums - 1; age > 0; --age) sums[age] = sums[age - 1];
    sums[0] = bias_;
    int32_t loaded = 0;
    int32_t packed = -1;
    int32_t pair = 0;
    walk_.ForEachProduct([&](int32_t age, int32_t index, int32_t slot, int32_t count) {
      if (index + count > loaded) {  // Three at a time, from this pair on.
        loaded = Max(loaded, index & ~1);
#pragma clang loop unroll(full)
        for (int32_t i = 0; i < 3; ++i) {
          if (loaded + i < walk_.Values()) values[loaded + i] = Load(loaded + i, checks);
        }
        loaded += 3;
      }
      const int32_t weights = at_.weights[slot / 2];
      if (count == 2) {
        if (packed != index) pair = (values[index] & 0xFFFF) | values[index + 1] << 16;
        packed = index;
        sums[age] = __smlad(pair, weights, sums[age]);
      } else {
        sums[age] = slot % 2 == 0 ? __smlabb(values[index], weights, sums[age])
                                  : __smlabt(values[index], weights, sums[age]);
      }
    });
    // Or LLVM would put these products off, and spill their operands.
#pragma clang loop unroll(full)
    for (int32_t age = 0; age < walk_.sums; ++age) {
      if (!checks) __asm__ volatile("" : "+r"(sums[age]));
    }
    column_ += c_.columns.stride;
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < Pointers(); ++i) at_.inputs[i] += c_.columns.stride * InputPitch();
    return sums[walk_.sums - 1];
  }

  const Walk& walk_;
  const DepthwiseConstants& c_;
  const Row& row_;
  const Registers& at_;
  const bool is_padded_;
  intptr_t column_;  // The next step's first.
  int8_t* output_ = nullptr;
  int32_t bias_ = 0;
  ScaleConstants scale_ = {};
};

// For each pair of slots, the halves whose weights are of rows in the padding.
SLUICE_INLINE void MaskPaddedRows(const Walk& walk, intptr_t top, intptr_t rows, int32_t* masks) {
  const SlideConstants& slide = walk.c.rows;
#pragma clang loop unroll(full)
  for (int32_t i = 0; i < (walk.c.Taps() + 1) / 2; ++i) masks[i] = 0;
  walk.ForEachProduct([&](int32_t, int32_t index, int32_t slot, int32_t count) {
    const auto mask = [&](int32_t i) {
      if (Inside(top + (index + i) % slide.size * slide.dilation, rows)) return;
      masks[slot / 2] |= 0xFFFFU << (slot + i) % 2 * 16;
    };
    mask(0);
    if (count == 2) mask(1);
  });
}

SLUICE_INLINE void RunChannels(const Walk& walk, const Row& row, bool is_padded,
                               const int32_t* packed, intptr_t offset, int8_t* output) {
  const DepthwiseConstants& c = walk.c;
  const int8_t* inputs[kMaxStepValues];
  int32_t weights[(kMaxDepthwiseTaps + 1) / 2];
  int32_t sums[kMaxOpenSums];
  int32_t values[kMaxStepValues];
  const Registers registers = {inputs, weights, sums, values};
#pragma nounroll
  for (uintptr_t k = 0; k < static_cast<uintptr_t>(c.channels * c.multiplier); ++k) {
    const int32_t* own = packed + k * (walk.WeightWords() + c.requantisation.WordsPerChannel());
    const intptr_t bytes = c.requantisation.InputBytes();
    ChannelRow(walk, row, is_padded, registers)
        .Run(own, offset + k / c.multiplier * bytes, output + k * bytes);
    __asm__("" : "+r"(k));  // Or each pointer would become a counter of its own, in memory.
  }
}

SLUICE_INLINE void RunPhases(const Walk& walk, const Row& whole, bool is_padded,
                             const int32_t* packed, int8_t* output) {
  const DepthwiseConstants& c = walk.c;
  if (c.phases == 1) return RunChannels(walk, whole, is_padded, packed, 0, output);
#pragma nounroll
  for (intptr_t phase = 0; phase < Min<intptr_t>(c.phases, whole.outputs); ++phase) {
    const intptr_t start = whole.first_column + phase;
    const intptr_t skipped = (start % c.phases + c.phases) % c.phases;
    Row row = whole;
    row.first_column = (start - skipped) / c.phases;
    row.columns = (whole.columns - skipped + c.phases - 1) / c.phases;
    row.outputs = (whole.outputs - phase + c.phases - 1) / c.phases;
    RunChannels(walk, row, is_padded, packed, skipped * c.PixelBytes(),
                output + phase * c.PixelBytes() * c.multiplier);
  }
}

}  // namespace

extern "C" void dsp_depthwise_conv(const DepthwiseConstants* c, ROWS_PARAMETERS(input),
                                   const int32_t* packed, ROWS_PARAMETERS(output),
                                   intptr_t first_row, intptr_t first_column) {
  const Walk walk(*c);
  const Image from = ROWS(input, c->channels, c->requantisation.InputBytes());
  const Image to = ROWS(output, c->channels * c->multiplier, c->requantisation.OutputBytes());
  const int8_t* inputs[kMaxStepValues];
  int32_t masks[(kMaxDepthwiseTaps + 1) / 2];
  const Row row = {inputs,
                   masks,
                   c->rows.dilation * from.row_stride,
                   WindowStart(c->columns, first_column, 0),
                   from.columns,
                   to.columns};
#pragma nounroll
  for (intptr_t batch = 0; batch < to.batches; ++batch) {
#pragma nounroll
    for (intptr_t y = 0; y < to.rows; ++y) {
      const intptr_t top = WindowStart(c->rows, first_row, y);
      int8_t* const results = to.At<int8_t>({batch, y, 0});
      if (!c->pads_rows || (top >= 0 && top + Span(c->rows) <= from.rows)) {
        inputs[0] = from.At<int8_t>({batch, top, 0});
        RunPhases(walk, row, /*is_padded=*/false, packed, results);
        continue;
      }
#pragma clang loop unroll(full)
      for (intptr_t i = 0; i < c->rows.size; ++i) {
        const intptr_t source = top + i * c->rows.dilation;
        inputs[i] = from.At<int8_t>({batch, Inside(source, from.rows) ? source : 0, 0});
      }
      MaskPaddedRows(walk, top, from.rows, masks);
      RunPhases(walk, row, /*is_padded=*/true, packed, results);
    }
  }
}

}  // namespace sluice::cortex_m
