namespace {

__device__ int clamp(int index, int count) {
  return index < 0 ? 0 : index < count ? index : count - 1;
}

}  // namespace

// The first pixel of y lies at (top, left) in x. Only at the image's edge does x lack its halo, so
// clamping to x is clamping to the image.
extern "C" __device__ void blur(const float* x, intptr_t x_rows, intptr_t x_columns,
                                intptr_t x_stride, intptr_t top, intptr_t left, float* y,
                                intptr_t rows, intptr_t columns, intptr_t y_stride) {
  // Within a tile 32 bits suffice, and take half the registers.
  const int height = rows, width = columns;
  const int x_pitch = x_stride / sizeof(float);
  const int y_pitch = y_stride / sizeof(float);
  // A warp takes a row, so that its lanes read neighbouring banks.
  for (int i = threadIdx.x / warpSize; i < height; i += blockDim.x / warpSize) {
    for (int j = threadIdx.x % warpSize; j < width; j += warpSize) {
      const int middle = left + j;
      const int before = clamp(middle - 1, x_columns);
      const int after = clamp(middle + 1, x_columns);
      const auto across = [&](int down) {
        const float* row = x + clamp(top + i + down, x_rows) * x_pitch;
        return row[before] + 2 * row[middle] + row[after];
      };
      y[i * y_pitch + j] = (across(-1) + 2 * across(0) + across(1)) / 16;
    }
  }
}
