// How a timing model inside QEMU learns of layers, and what it records of them.

#ifndef BACKENDS_SIM_TIMELINE_H_
#define BACKENDS_SIM_TIMELINE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/pass/run_counters.h"

namespace sluice::sim {

inline constexpr int32_t kNoLayer = -1;

// From the instruction at `address` on, cycles belong to `layer`.
struct LayerMark {
  uint32_t address;
  int32_t layer;
};

struct CodeRange {
  uint32_t begin = 0;
  uint32_t bytes = 0;

  bool Holds(uint32_t address) const { return address - begin < bytes; }
};

// Counters for all the marked layers. Layer i is at i + 1, after kNoLayer.
inline std::vector<RunCounters> CountersFor(const std::vector<LayerMark>& marks) {
  int32_t last = kNoLayer;
  for (const LayerMark& mark : marks) last = std::max(last, mark.layer);
  return std::vector<RunCounters>(last + 2);
}

struct Span {
  enum class Kind : uint8_t { kCompute, kStall, kTransfer, kFork };  // As TraceEvent::Kind.

  Kind kind;
  int32_t layer;
  uint64_t begin;
  uint64_t end;
  uint64_t bytes = 0;
  uint32_t thread = 0;
};

// Leaves out an empty span, and any after the first million.
inline void AddSpan(const Span& span, std::vector<Span>& timeline) {
  constexpr size_t kMaxSpans = 1'000'000;
  if (span.end > span.begin && timeline.size() < kMaxSpans) timeline.push_back(span);
}

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_TIMELINE_H_
