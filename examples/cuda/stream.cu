// Both views are declared `align 16`, so a thread can move four elements at once.
extern "C" __device__ void scale(const float* x, intptr_t count, float* y, intptr_t) {
  using Four = float __attribute__((vector_size(16), may_alias));
  const int fours = count / 4;
  for (int i = threadIdx.x; i < fours; i += blockDim.x) {
    reinterpret_cast<Four*>(y)[i] = 2 * reinterpret_cast<const Four*>(x)[i] + 1;
  }
  const int last = 4 * fours + threadIdx.x;
  if (last < count) y[last] = 2 * x[last] + 1;
}
