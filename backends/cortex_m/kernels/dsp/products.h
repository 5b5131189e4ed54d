// The inner loop of a convolution with the DSP extension: a quad of channels by one or two pixels.
//
// SMLAD multiplies two pairs of halfwords. A step takes a pair of inputs for each pixel, and two
// words of weights, each of which has that pair's weights for two channels: the first channel's in
// its even bytes, and the second's in the odd ones.
//
// With `overlaid`, each halfword is 256 * second + first. The word is then multiplied as it is,
// and only the first channel is unpacked; at the end, the second's sum is the difference of the
// two, over 256. That saves a cycle in nine, and needs sums that fit 24 bits.
//
// The instructions are volatile so that they keep this order, in which the loads follow each other
// and all 14 registers suffice.

#ifndef BACKENDS_CORTEX_M_KERNELS_DSP_PRODUCTS_H_
#define BACKENDS_CORTEX_M_KERNELS_DSP_PRODUCTS_H_

#include "backends/cortex_m/kernels/common.h"

namespace sluice::cortex_m {

// The windows of two pixels, as halfwords. Where the channels come in whole words, a word gives
// the pairs (0, 2) and (1, 3), and the two pixels' pairs alternate. Otherwise each pixel has a row,
// in order.
class Staging {
 public:
  SLUICE_INLINE Staging(const ConvConstants& c, char* scratch, intptr_t pixel)
      : c_(c), next_(scratch + pixel * PixelOffset(c)) {}

  SLUICE_INLINE static bool ByWords(const ConvConstants& c) { return c.channels % kBytes == 0; }
  SLUICE_INLINE static int32_t PixelOffset(const ConvConstants& c) {
    return ByWords(c) ? 4 : 2 * c.depth;
  }

  SLUICE_INLINE void Copy(const int8_t* from, intptr_t count) {
    const intptr_t batch = ByWords(c_) ? 4 * kBytes : 8;
    const intptr_t looped = count < 4 * batch ? 0 : count / batch * batch;
#pragma nounroll
    for (intptr_t i = 0; i < looped; i += batch) CopyBatch(from + i, batch);
#pragma clang loop unroll(full)
    for (intptr_t i = looped; i < count; i += batch) CopyBatch(from + i, Min(batch, count - i));
  }

  SLUICE_INLINE void Pad(intptr_t count) {
    const int32_t pair = EvenBytes(SplatBytes(c_.zero_point));
#pragma nounroll
    for (intptr_t i = 0; i < count; i += ByWords(c_) ? kBytes : 1) {
      ByWords(c_) ? PutPairs(pair, pair) : Put(c_.zero_point);
    }
  }

 private:
  // It loads all before it stores any, as a load costs less after another.
  SLUICE_INLINE void CopyBatch(const int8_t* from, intptr_t count) {
    const intptr_t unit = ByWords(c_) ? kBytes : 1;
    int32_t values[8];
#pragma clang loop unroll(full)
    for (intptr_t i = 0; i < count / unit; ++i) {
      values[i] = ByWords(c_) ? LoadBytes(from + i * kBytes, kBytes) : from[i];
    }
#pragma clang loop unroll(full)
    for (intptr_t i = 0; i < count / unit; ++i) {
      ByWords(c_) ? PutPairs(EvenBytes(values[i]), OddBytes(values[i])) : Put(values[i]);
    }
  }

  SLUICE_INLINE void PutPairs(int32_t even, int32_t odd) {
    reinterpret_cast<volatile int32_t*>(next_)[0] = even;
    reinterpret_cast<volatile int32_t*>(next_)[2] = odd;
    next_ += 16;
  }

  SLUICE_INLINE void Put(int32_t value) {
    *reinterpret_cast<volatile int16_t*>(next_) = static_cast<int16_t>(value);
    next_ += 2;
  }

  const ConvConstants& c_;
  char* next_;
};

SLUICE_INLINE int32_t LoadAndAdvance(const char*& pointer, int32_t bytes) {
  int32_t word;
  __asm__ volatile("ldr %0, [%1], %2" : "=&r"(word), "+r"(pointer) : "n"(bytes));
  return word;
}

SLUICE_INLINE int32_t LoadAt(const char* pointer, int32_t offset) {
  int32_t word;
  __asm__ volatile("ldr %0, [%1, %2]" : "=r"(word) : "r"(pointer), "n"(offset));
  return word;
}

SLUICE_INLINE int32_t Unpack(int32_t word, int32_t rotation) {
  int32_t pair;
  __asm__ volatile("sxtb16 %0, %1, ror %2" : "=r"(pair) : "r"(word), "n"(rotation));
  return pair;
}

class QuadSums {
 public:
  // The array is apart, as LLVM sees through no field of an object that a loop indexes.
  using Sums = uint32_t[kQuad][2];
  SLUICE_INLINE QuadSums(const ConvConstants& c, Sums& sums) : c_(c), sums_(sums) {}

  // A step over two staged pixels.
  SLUICE_INLINE void AddStaged(const char*& staged, const char*& weights, bool is_first) {
    int32_t x[2];
    x[1] = LoadAt(staged, Staging::PixelOffset(c_));
    x[0] = LoadAndAdvance(staged, Staging::ByWords(c_) ? 8 : 4);
    const int32_t low = LoadAndAdvance(weights, 4);
    if (c_.overlaid) {
      const int32_t high = LoadAndAdvance(weights, 4);
      AddWord(0, x, low, is_first);
      AddWord(2, x, high, is_first);
    } else {
      AddWord(0, x, low, is_first);
      AddWord(2, x, LoadAndAdvance(weights, 4), is_first);
    }
  }

  // Two steps over four bytes of one pixel.
  SLUICE_INLINE void AddBytes(Bytes bytes, const char*& weights, bool is_first) {
    int32_t words[4];
#pragma clang loop unroll(full)
    for (int32_t& word : words) word = LoadAndAdvance(weights, 4);
#pragma clang loop unroll(full)
    for (int step = 0; step < 2; ++step) {
      const int32_t x = Unpack(bytes, 8 * step);
      AddWord(0, &x, words[2 * step], is_first && step == 0);
      AddWord(2, &x, words[2 * step + 1], is_first && step == 0);
    }
  }

  // The second pixel goes first, as the two may be one.
  SLUICE_INLINE void Store(const int32_t* entry, int8_t* const* outputs, intptr_t count) const {
    const Requantisation& r = c_.requantisation;
#pragma clang loop unroll(full)
    for (int k = kQuad - 1; k >= 0; --k) {
      if (k >= count) continue;
      const uint32_t bias = entry[k];
      const ScaleConstants own =
          r.per_channel ? ScaleConstants{entry[kQuad + k], entry[2 * kQuad + k]} : r.scale;
#pragma clang loop unroll(full)
      for (int p = c_.pixels - 1; p >= 0; --p) {
        const int32_t sum = c_.overlaid && k % 2 == 1
                                ? static_cast<int32_t>(sums_[k][p] - sums_[k - 1][p]) >> 8
                                : sums_[k][p];
        StoreRequantised(outputs[p] + k, bias + sum, r, own);
      }
    }
  }

 private:
  SLUICE_INLINE void AddWord(int channel, const int32_t* x, int32_t word, bool is_first) {
    if (c_.overlaid) {
      AddPair(channel + 1, x, word, is_first);
    } else {
      AddPair(channel + 1, x, Unpack(word, 8), is_first);
    }
    AddPair(channel, x, Unpack(word, 0), is_first);
  }

  SLUICE_INLINE void AddPair(int channel, const int32_t* x, int32_t pair, bool is_first) {
#pragma clang loop unroll(full)
    for (int p = 0; p < c_.pixels; ++p) {
      uint32_t& sum = sums_[channel][p];
      if (is_first) {
        __asm__ volatile("smuad %0, %1, %2" : "=r"(sum) : "r"(x[p]), "r"(pair));
      } else {
        __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(x[p]), "r"(pair));
      }
    }
  }

  const ConvConstants& c_;
  Sums& sums_;
};

// Runs `step(is_first)` `count` times, which moves `cursor` on by `bytes` each time. No more than
// about `most` are written out, so that the loop fits a flash accelerator's cache.
template <typename Step>
SLUICE_INLINE void Repeat(int32_t count, int32_t most, const char* const& cursor, int32_t bytes,
                          const Step& step) {
  if (count == 0) return;
  const int32_t rest = count - 1;
  const int32_t unrolled = rest <= most ? 0 : rest / ((rest + most - 1) / most);
  const char* const end = cursor + count * bytes;
  step(true);
#pragma clang loop unroll(full)
  for (int32_t i = 0; i < (unrolled == 0 ? rest : rest % unrolled); ++i) step(false);
  if (unrolled == 0) return;
#pragma nounroll
  do {
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < unrolled; ++i) step(false);
  } while (cursor != end);
}

SLUICE_INLINE void SumStaged(const ConvConstants& c, const char* staged, const char*& weights,
                             QuadSums& sums) {
  Repeat(c.depth / 2, 16, staged, Staging::ByWords(c) ? 8 : 4,
         [&](bool is_first) { sums.AddStaged(staged, weights, is_first); });
}

SLUICE_INLINE void SumInPlace(const ConvConstants& c, const char* pixel, const char*& weights,
                              QuadSums& sums) {
  const auto next = [&](intptr_t count) {
    const Bytes bytes = LoadBytes(reinterpret_cast<const int8_t*>(pixel), count);
    pixel += kBytes;
    return bytes;
  };
  Repeat(c.channels / kBytes, 8, pixel, kBytes,
         [&](bool is_first) { sums.AddBytes(next(kBytes), weights, is_first); });
  if (c.channels % kBytes == 0) return;
  sums.AddBytes(next(c.channels % kBytes), weights, c.channels < kBytes);
}

// Computes `channels` outputs of `c.pixels` pixels. Two are staged, from inputs[0] on; one is read
// where it lies.
SLUICE_INLINE void Multiply(const ConvConstants& c, const char* const* inputs, const char* weights,
                            const int32_t* table, int8_t* const* pixels, intptr_t channels) {
  __asm__ volatile("" ::: "memory");
  int8_t* outputs[2] = {pixels[0], pixels[1]};
  const auto quad = [&](intptr_t count) {
    QuadSums::Sums registers;
    QuadSums sums(c, registers);
    c.pixels == 1 ? SumInPlace(c, inputs[0], weights, sums) : SumStaged(c, inputs[0], weights, sums);
    sums.Store(table, outputs, count);
    table += kQuad * c.requantisation.WordsPerChannel();
    outputs[0] += kQuad;
    outputs[1] += kQuad;
  };
  const int8_t* const end = outputs[0] + (channels & -kQuad);
#pragma nounroll
  while (outputs[0] != end) quad(kQuad);
  if (c.tail != 0 && channels % kQuad != 0) quad(c.tail);
  __asm__ volatile("" ::: "memory");
}

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_KERNELS_DSP_PRODUCTS_H_
