// Every operation for which a small RISC-V core calls a function.

#include <stdint.h>

static int32_t Fold(uint64_t value) { return (int32_t)(value ^ (value >> 32) * 3); }

// A NaN's bits differ between machines.
static int32_t Bits(double value) {
  uint64_t bits = 1;
  if (value == value) __builtin_memcpy(&bits, &value, sizeof(bits));
  return Fold(bits);
}

#define ORDER(a, b)                                                                          \
  (((a) < (b)) + 2 * ((a) <= (b)) + 4 * ((a) == (b)) + 8 * ((a) != (b)) + 16 * ((a) > (b)) + \
   32 * ((a) >= (b)) + 64 * __builtin_isunordered(a, b))

// Only code that is optimised for size calls functions for these.
__attribute__((minsize, noinline)) static uint64_t Shifts(uint64_t value, int bits) {
  return (value << bits) + 3 * (value >> bits) + 5 * (uint64_t)((int64_t)value >> bits);
}

void mix(const int32_t* in, int32_t* out) {
  for (int i = 0; i < 256; ++i, in += 2, out += 32) {
    const uint32_t a = in[0];
    const uint32_t b = in[1];
    const uint64_t wide = (uint64_t)a << 32 | b;
    const uint32_t positive = b >> i % 32 | 1;
    const int32_t either = (in[1] >> i % 32 & ~3) | 2;
    out[0] = (int32_t)(a * b);
    out[1] = (int32_t)(a / positive);
    out[2] = (int32_t)(~a % positive);
    out[3] = in[0] / either;
    out[4] = ~in[0] % either;
    out[5] = Fold(wide * (wide + i));
    out[6] = Fold(wide / positive);
    out[7] = Fold(~wide % positive);
    out[8] = Fold((int64_t)wide / either);
    out[9] = Fold((int64_t)~wide % either);
    out[10] = Fold(Shifts(wide, i % 64));
    out[11] = __builtin_clz(positive) + 64 * __builtin_clzll(wide >> i % 64 | 1);
    out[12] = __builtin_ctz(positive << i % 32) + 64 * __builtin_popcountll(wide);
    out[13] = __builtin_mul_overflow((int64_t)wide >> i % 64, (int64_t)in[0], &(int64_t){0});

    float x = 0;
    float y = 0;
    __builtin_memcpy(&x, &a, sizeof(x));
    __builtin_memcpy(&y, &b, sizeof(y));
    const double p = (double)x * 3;
    const double q = (double)y * 3;
    out[14] = Bits(x + y);
    out[15] = Bits(x - y);
    out[16] = Bits(x * y);
    out[17] = Bits(x / y);
    out[18] = Bits(p + q);
    out[19] = Bits(p - q);
    out[20] = Bits(p * q);
    out[21] = Bits((float)(p / q));
    out[22] = ORDER(x, y);
    out[23] = ORDER(p, q);
    out[24] = Bits((float)in[0]) ^ Bits((float)b);
    out[25] = Bits((float)(int64_t)wide) ^ Bits((float)~wide);
    out[26] = Bits((double)in[0]) ^ Bits((double)b);
    out[27] = Bits((double)(int64_t)wide) ^ Bits((double)~wide);
    out[28] = (int32_t)((float)in[0] * 0.75f) / 3 + (int32_t)((uint32_t)((float)b * 0.75f) >> 2);
    out[29] = (int32_t)(in[0] * 0.75) / 3 + (int32_t)((uint32_t)(b * 0.75) >> 2);
    out[30] = Fold((int64_t)((float)in[0] * 1e9f) ^ (uint64_t)((float)b * 4e9f));
    out[31] = Fold((int64_t)(in[0] * 1e9) ^ (uint64_t)(b * 4e9));
  }
}
