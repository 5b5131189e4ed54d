// Every thread of the block makes the call, and takes its own share of the elements.
extern "C" __device__ void widen(const uint16_t* narrow, intptr_t count, float* wide, intptr_t) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) wide[i] = sluice::from_f16(narrow[i]);
}
