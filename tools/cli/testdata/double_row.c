void double_row(const signed char* x, signed char* y) {
  for (int i = 0; i < 256; ++i) y[i] = (signed char)(x[i] * 2);
}
