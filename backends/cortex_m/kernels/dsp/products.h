// The inner loop of a convolution with the DSP extension: a quad of channels by one or two pixels.
//
// SMLAD multiplies two pairs of halfwords. A step takes a pair of inputs for each pixel, and two
// words of weights, each of which has that pair's weights for two channels: the first channel's in
// its even bytes, and the second's in the odd ones.
//
// With `overlaid`, each halfword is 256 * second + first. The word is then multiplied as it is,
// and only the first channel is unpacked; at the end, the second's sum is the difference of the
// two, over 256. That saves a cycle in nine, and needs sums that fit 24 bits.

#ifndef BACKENDS_CORTEX_M_KERNELS_DSP_PRODUCTS_H_
#define BACKENDS_CORTEX_M_KERNELS_DSP_PRODUCTS_H_

#include "backends/cortex_m/kernels/common.h"

namespace sluice::cortex_m {

// The windows of two pixels, as halfwords. Where the channels come in whole words, a word of bytes
// gives the pairs (0, 2) and (1, 3), and the two pixels' pairs alternate. Otherwise each pixel has
// a row, in order. Counts are of the input's bytes.
class Staging {
 public:
  // Above this many bytes, a window is staged by a loop over its rows.
  static constexpr int32_t kMaxUnrolledDepth = 80;

  SLUICE_INLINE Staging(const ConvConstants& c, char* scratch, intptr_t pixel)
      : c_(c), next_(scratch + pixel * PixelOffset(c)) {}

  SLUICE_INLINE static bool ByWords(const ConvConstants& c) {
    return c.pixels == 2 && c.PixelBytes() % kBytes == 0;
  }
  SLUICE_INLINE static int32_t PixelOffset(const ConvConstants& c) {
    return ByWords(c) ? 4 : 2 * c.depth;
  }

  SLUICE_INLINE static int32_t StepBytes(const ConvConstants& c) { return ByWords(c) ? 8 : 4; }

  SLUICE_INLINE void Copy(const int8_t* from, intptr_t count) {
    const intptr_t batch = ByWords(c_) ? 4 * kBytes : 8;
    const intptr_t looped = count < 4 * batch ? 0 : count / batch * batch;
#pragma nounroll
    for (intptr_t i = 0; i < looped; i += batch) CopyBatch(from + i, batch);
#pragma clang loop unroll(full)
    for (intptr_t i = looped; i < count; i += batch) CopyBatch(from + i, Min(batch, count - i));
  }

  SLUICE_INLINE void Pad(intptr_t count) {
#pragma nounroll
    for (intptr_t i = 0; i < count; i += Unit()) {
      ByWords(c_) ? PutWord(SplatBytes(c_.zero_point)) : Put(c_.zero_point);
    }
  }

  // Of the window that is staged at `row`.
  SLUICE_INLINE static uint32_t Total(const ConvConstants& c, const char* row) {
    int32_t total = 0;
    const auto* pairs = reinterpret_cast<const int32_t*>(row);
    const intptr_t step = StepBytes(c) / kBytes;
#pragma unroll 8
    for (intptr_t i = 0; i < c.Window() / 2; ++i)
      total = __smlad(pairs[i * step], PairOf(1), total);
    return c.Window() % 2 == 0 ? total : __smlabb(pairs[c.Window() / 2], 1, total);
  }

 private:
  SLUICE_INLINE intptr_t Unit() const {
    return ByWords(c_) ? kBytes : c_.requantisation.InputBytes();
  }

  // It loads all before it stores any, as a load costs less after another.
  SLUICE_INLINE void CopyBatch(const int8_t* from, intptr_t count) {
    const intptr_t unit = Unit();
    int32_t values[8];
#pragma clang loop unroll(full)
    for (intptr_t i = 0; i < count / unit; ++i) {
      values[i] = ByWords(c_) ? LoadBytes(from + i * kBytes, kBytes)
                  : unit == 2 ? reinterpret_cast<const int16_t*>(from)[i]
                              : from[i];
    }
#pragma clang loop unroll(full)
    for (intptr_t i = 0; i < count / unit; ++i) {
      ByWords(c_) ? PutWord(values[i]) : Put(values[i]);
    }
  }

  SLUICE_INLINE void PutWord(int32_t word) {
    if (c_.requantisation.HasHalves()) return PutPair(word);
    const Halves halves = {EvenBytes(word), OddBytes(word)};
    PutPair(halves.first);
    PutPair(halves.second);
  }

  SLUICE_INLINE void PutPair(int32_t pair) {
    *reinterpret_cast<volatile int32_t*>(next_) = pair;
    next_ += 8;
  }

  SLUICE_INLINE void Put(int32_t value) {
    *reinterpret_cast<volatile int16_t*>(next_) = static_cast<int16_t>(value);
    next_ += 2;
  }

  const ConvConstants& c_;
  char* next_;
};

// Sums are named by channel, then pixel. The first step starts them.
#define START(sum, x, w) "smuad %[" #sum "], %[" #x "], %[" #w "]\n"
#define ADD(sum, x, w) "smlad %[" #sum "], %[" #x "], %[" #w "], %[" #sum "]\n"
#define LOAD(w) "ldr %[" #w "], [%[weights]], #4\n"
#define EVEN(to, from) "sxtb16 %[" #to "], %[" #from "]\n"
#define ODD(to, from) "sxtb16 %[" #to "], %[" #from "], ror #8\n"
#define LOAD_STAGED "ldr %[y], [%[staged], %[offset]]\n ldr %[x], [%[staged]], %[step]\n"

// clang-format off
#define OVERLAID_STEP(MAC)                                                \
  LOAD_STAGED LOAD(u) LOAD(v)                                             \
  MAC(b0, x, u) MAC(b1, y, u) EVEN(u, u) MAC(a0, x, u) MAC(a1, y, u)      \
  MAC(d0, x, v) MAC(d1, y, v) EVEN(v, v) MAC(c0, x, v) MAC(c1, y, v)
#define PLAIN_STEP(MAC)                                                                    \
  LOAD_STAGED                                                                              \
  LOAD(u) ODD(v, u) MAC(b0, x, v) MAC(b1, y, v) EVEN(u, u) MAC(a0, x, u) MAC(a1, y, u)     \
  LOAD(u) ODD(v, u) MAC(d0, x, v) MAC(d1, y, v) EVEN(u, u) MAC(c0, x, u) MAC(c1, y, u)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): `access` is part of a string.
#define STAGED_ASM(text, access)                                                             \
  __asm__ volatile(                                                                          \
      text                                                                                   \
      : [a0] access(a0), [a1] access(a1), [b0] access(b0), [b1] access(b1), [c0] access(c0), \
        [c1] access(c1), [d0] access(d0), [d1] access(d1), [x] "=&r"(x), [y] "=&r"(y),       \
        [u] "=&r"(u), [v] "=&r"(v), [staged] "+r"(staged), [weights] "+r"(weights)           \
      : [offset] "n"(offset), [step] "n"(step))
// NOLINTEND(bugprone-macro-parentheses)

class QuadSums {
 public:
  // The array is a separate object: once a loop indexes into an object, LLVM propagates none of its
  // fields.
  using Sums = uint32_t[kQuad][2];
  SLUICE_INLINE QuadSums(const ConvConstants& c, Sums& sums) : c_(c), sums_(sums) {}

  // A step over two staged pixels. It takes all 14 registers, and names them, or LLVM would shuffle
  // them between steps.
  SLUICE_INLINE void AddStaged(const char*& inputs, const char*& filters, bool is_first) {
    const int32_t offset = Staging::PixelOffset(c_);
    const int32_t step = Staging::StepBytes(c_);
    register int32_t x __asm__("r0"), y __asm__("r1"), u __asm__("r2"), v __asm__("r3");
    register const char* staged __asm__("r4") = inputs;
    register const char* weights __asm__("r5") = filters;
    register uint32_t a0 __asm__("r6") = sums_[0][0], a1 __asm__("r7") = sums_[0][1];
    register uint32_t b0 __asm__("r8") = sums_[1][0], b1 __asm__("r9") = sums_[1][1];
    register uint32_t c0 __asm__("r10") = sums_[2][0], c1 __asm__("r11") = sums_[2][1];
    register uint32_t d0 __asm__("r12") = sums_[3][0], d1 __asm__("lr") = sums_[3][1];
    if (c_.overlaid && is_first) STAGED_ASM(OVERLAID_STEP(START), "=&r");
    if (c_.overlaid && !is_first) STAGED_ASM(OVERLAID_STEP(ADD), "+r");
    if (!c_.overlaid && is_first) STAGED_ASM(PLAIN_STEP(START), "=&r");
    if (!c_.overlaid && !is_first) STAGED_ASM(PLAIN_STEP(ADD), "+r");
    inputs = staged;
    filters = weights;
    sums_[0][0] = a0, sums_[1][0] = b0, sums_[2][0] = c0, sums_[3][0] = d0;
    sums_[0][1] = a1, sums_[1][1] = b1, sums_[2][1] = c1, sums_[3][1] = d1;
  }

  // Two steps over four inputs of one pixel, of which `count` exist.
  SLUICE_INLINE void AddInPlace(const char*& pixel, intptr_t count, const char*& weights,
                                bool is_first) {
    const bool has_halves = c_.requantisation.HasHalves();
    Halves inputs = has_halves
                        ? LoadHalves(reinterpret_cast<const int16_t*>(pixel), count)
                        : Halves{LoadBytes(reinterpret_cast<const int8_t*>(pixel), count), 0};
    pixel += kHalves * c_.requantisation.InputBytes();
    Hide(pixel);
    int32_t words[4];
    __asm__ volatile(LOAD(p) LOAD(q) LOAD(r) LOAD(s)
                     : [p] "=&r"(words[0]), [q] "=&r"(words[1]), [r] "=&r"(words[2]),
                       [s] "=&r"(words[3]), [weights] "+r"(weights), "+r"(inputs.first));
#pragma clang loop unroll(full)
    for (int i = 0; i < 4; ++i) {
      const int32_t x = has_halves ? (i < 2 ? inputs.first : inputs.second)
                                   : (i < 2 ? EvenBytes(inputs.first) : OddBytes(inputs.first));
      const auto add = [&](uint32_t& sum, int32_t pair) {
        sum = is_first && i < 2 ? __smuad(x, pair) : __smlad(x, pair, sum);
      };
      add(sums_[i % 2 * 2 + 1][0], c_.overlaid ? words[i] : OddBytes(words[i]));
      add(sums_[i % 2 * 2][0], EvenBytes(words[i]));
    }
    __asm__ volatile(""
                     : "+r"(sums_[0][0]), "+r"(sums_[1][0]), "+r"(sums_[2][0]), "+r"(sums_[3][0]));
  }

  // The second pixel goes first, as the two may be one. The entry is volatile so that its loads
  // follow each other, as they cost less then.
  SLUICE_INLINE void Store(const volatile int32_t* entry, const uint32_t* offsets,
                           int8_t* const* outputs, intptr_t count) const {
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
        StoreRequantised(outputs[p] + k * r.OutputBytes(), bias + sum + offsets[p], r, own);
      }
    }
  }

 private:
  const ConvConstants& c_;
  Sums& sums_;
};

#undef START
#undef ADD
#undef LOAD
#undef EVEN
#undef ODD
#undef LOAD_STAGED
#undef OVERLAID_STEP
#undef PLAIN_STEP
#undef STAGED_ASM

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
  Repeat(c.depth / 2, 16, staged, Staging::StepBytes(c),
         [&](bool is_first) { sums.AddStaged(staged, weights, is_first); });
}

SLUICE_INLINE void SumInPlace(const ConvConstants& c, const char* pixel, const char*& weights,
                              QuadSums& sums) {
  Repeat(c.channels / kHalves, 8, pixel, kHalves * c.requantisation.InputBytes(),
         [&](bool is_first) { sums.AddInPlace(pixel, kHalves, weights, is_first); });
  if (c.channels % kHalves == 0) return;
  sums.AddInPlace(pixel, c.channels % kHalves, weights, c.channels < kHalves);
}

// What the weights' zero point adds to each sum of a pixel.
SLUICE_INLINE uint32_t OffsetOf(const ConvConstants& c, const char* inputs) {
  if (c.weight_zero_point == 0) return 0;
  return -c.weight_zero_point *
         (c.pixels == 1 ? SumOfBytes(reinterpret_cast<const int8_t*>(inputs), c.channels)
                        : Staging::Total(c, inputs));
}

// Computes `channels` outputs of `c.pixels` pixels. Two are staged, from inputs[0] on; one is read
// where it lies.
SLUICE_INLINE void Multiply(const ConvConstants& c, const char* const* inputs, const char* weights,
                            const int32_t* table, int8_t* const* pixels, intptr_t channels) {
  __asm__ volatile("" ::: "memory");
  int8_t* outputs[2] = {pixels[0]};
  const intptr_t apart = pixels[1] - pixels[0];
  const intptr_t bytes = c.requantisation.OutputBytes();
  const uint32_t offsets[] = {OffsetOf(c, inputs[0]), c.pixels == 1 ? 0 : OffsetOf(c, inputs[1])};
  const auto quad = [&](intptr_t count) {
    QuadSums::Sums registers = {};
    QuadSums sums(c, registers);
    c.pixels == 1 ? SumInPlace(c, inputs[0], weights, sums)
                  : SumStaged(c, inputs[0], weights, sums);
    Hide(table);
    Hide(outputs[0]);
    outputs[1] = outputs[0] + apart;
    sums.Store(table, offsets, outputs, count);
    table += kQuad * c.requantisation.WordsPerChannel();
    outputs[0] += kQuad * bytes;
  };
  const int8_t* const end = outputs[0] + (channels & -kQuad) * bytes;
#pragma nounroll
  while (outputs[0] != end) quad(kQuad);
  if (c.tail != 0 && channels % kQuad != 0) quad(c.tail);
  __asm__ volatile("" ::: "memory");
}

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_KERNELS_DSP_PRODUCTS_H_
