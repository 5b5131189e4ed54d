// Problems for tests, and their answers.

#ifndef PASSES_MEMORY_PACK_SMALL_PROBLEMS_H_
#define PASSES_MEMORY_PACK_SMALL_PROBLEMS_H_

#include <cstdint>

#include "core/pass/packing.h"

namespace sluice::pack {

// Up to seven buffers. The seed decides which of alignment, slack, pins, gaps and windows occur.
Problem SmallProblem(uint64_t seed);

// Tries every offset of every buffer, on a grid of times and bytes.
int64_t BruteForceHeight(const Problem& problem);

// About `count` buffers that fill `height` at all times.
Problem CutUpRectangle(uint64_t seed, int64_t height, int count);

// Buffers that start at random times and live for up to half of the span, so that about a quarter
// of them are live together.
Problem RandomLifetimes(uint64_t seed, int count, int max_size);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_SMALL_PROBLEMS_H_
