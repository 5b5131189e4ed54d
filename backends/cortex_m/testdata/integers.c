// Operations for which an M0+ calls a function. It fits arithmetic.sir.

#include <stdint.h>

static int32_t Fold(uint64_t value) { return (int32_t)(value ^ (value >> 32) * 3); }

void mix(const int32_t* in, int32_t* out) {
  for (int i = 0; i < 256; ++i, in += 2, out += 12) {
    const uint32_t a = in[0];
    const uint32_t b = in[1];
    const uint64_t wide = (uint64_t)a << 32 | b;
    const uint32_t positive = b >> i % 32 | 1;
    const int32_t either = (in[1] >> i % 32 & ~3) | 2;
    out[0] = (int32_t)(a / positive);
    out[1] = (int32_t)(~a % positive);
    out[2] = in[0] / either;
    out[3] = ~in[0] % either;
    out[4] = Fold(wide * (wide + i));
    out[5] = Fold((int64_t)in[0] * in[1]);
    out[6] = Fold(wide << i % 64);
    out[7] = Fold(wide >> i % 64);
    out[8] = Fold((int64_t)wide >> i % 64);
    out[9] = __builtin_clz(positive) + 64 * __builtin_clzll(wide >> i % 64 | 1);
    out[10] = __builtin_ctz(positive << i % 32) + 64 * __builtin_popcountll(wide);
    out[11] = __builtin_mul_overflow((int64_t)wide >> i % 64, (int64_t)in[0], &(int64_t){0});
  }
}
