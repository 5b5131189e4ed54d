// What the examples share: reading a file, checking a status and printing scores.

#ifndef EXAMPLES_POOLS_EXAMPLE_H_
#define EXAMPLES_POOLS_EXAMPLE_H_

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void ReadFile(const char* path, void* bytes, size_t size) {
  FILE* file = path != NULL ? fopen(path, "rb") : NULL;
  if (file == NULL || fread(bytes, 1, size, file) != size || fgetc(file) != EOF) {
    fprintf(stderr, "%s: expected a file of %zu bytes\n", path != NULL ? path : "argument 1", size);
    exit(1);
  }
  fclose(file);
}

static inline void Check(int32_t status) {
  if (status == 0) return;
  fprintf(stderr, "the model returned %d\n", (int)status);
  exit(1);
}

static inline void PrintScores(const int8_t* scores, int count) {
  for (int i = 0; i < count; ++i) printf(i + 1 < count ? "%d " : "%d\n", scores[i]);
}

#endif  // EXAMPLES_POOLS_EXAMPLE_H_
