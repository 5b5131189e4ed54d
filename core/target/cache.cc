#include "core/target/cache.h"

#include <algorithm>
#include <string>

#include "absl/strings/numbers.h"

namespace sluice {
namespace {

// 0 if it is missing or malformed, which is for the backend to report.
int64_t Option(const Target& target, const std::string& name) {
  const auto option = target.backend_options.find(name);
  int32_t value = 0;
  if (option == target.backend_options.end() || !absl::SimpleAtoi(option->second, &value)) return 0;
  return std::max(value, 0);
}

}  // namespace

std::optional<Cache> CacheOf(const Target& target) {
  const auto pool = target.backend_options.find("cached_pool");
  if (!target.Streams() || pool == target.backend_options.end() ||
      pool->second != target.MainPool().name) {
    return std::nullopt;
  }
  Cache cache = {.bytes = Option(target, "cache_bytes"),
                 .line_bytes = Option(target, "cache_line_bytes"),
                 .miss_cycles = Option(target, "cache_miss_cycles")};
  if (cache.bytes == 0 || cache.line_bytes == 0 || cache.miss_cycles == 0) return std::nullopt;
  cache.warm_bytes = Option(target, "cache_warm_lines") * cache.line_bytes;
  return cache;
}

}  // namespace sluice
