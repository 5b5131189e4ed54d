// Operations for which a core without an FPU calls the run-time ABI.

#include <stdint.h>

static int32_t Bits(float value) {
  int32_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(bits));
  return bits;
}

void mix(const int32_t* in, int32_t* out) {
  for (int i = 0; i < 256; ++i, in += 2, out += 12) {
    const int64_t wide = (int64_t)in[0] * in[1];
    const int32_t odd = in[1] | 1;
    const float a = (float)in[0] / 1024;
    const float b = (float)(uint32_t)odd / 65536;
    const double c = (double)wide / odd;
    out[0] = Bits(a + b);
    out[1] = Bits(a - b);
    out[2] = Bits(a * b);
    out[3] = Bits(a / b);
    out[4] = (a < b) + 2 * (a <= -b) + 4 * (a == b) + 8 * (c > a) + 16 * (c >= in[0]);
    out[5] = (int32_t)a;
    out[6] = Bits((float)(c * a - b));
    out[7] = (int32_t)((int64_t)(c * 1000) >> 12);
    out[8] = (int32_t)((wide + i) / (odd >> 4 | 1));
    out[9] = (int32_t)((wide + i) % (odd >> 4 | 1));
    out[10] = (int32_t)((uint64_t)wide % (uint32_t)(in[0] + 2U | 1));
    out[11] = Bits((float)wide);
  }
}
