// The cache in front of the main pool, which decides what computing from that pool costs.

#ifndef CORE_TARGET_CACHE_H_
#define CORE_TARGET_CACHE_H_

#include <cstdint>
#include <optional>

#include "core/ir/integers.h"
#include "core/target/target.h"

namespace sluice {

// A hit is free. What the core touches enters the cache, and what DMA writes leaves it.
struct Cache {
  int64_t bytes = 0;
  int64_t line_bytes = 1;
  int64_t miss_cycles = 0;
  int64_t warm_bytes = 0;  // Of workspace, which it still holds from the last run.

  // For the core to touch `count` bytes that the cache does not hold.
  double MissCycles(int64_t count) const {
    return static_cast<double>(DivideUp(count, line_bytes)) * static_cast<double>(miss_cycles);
  }
  // Whether a tensor that one call writes is still there when the next has read it.
  bool Keeps(int64_t count) const { return count <= bytes / 2; }
};

// From the options `cached_pool`, `cache_bytes`, `cache_line_bytes`, `cache_miss_cycles` and
// `cache_warm_lines`. Nothing unless the target streams and they describe its main pool.
std::optional<Cache> CacheOf(const Target& target);

}  // namespace sluice

#endif  // CORE_TARGET_CACHE_H_
