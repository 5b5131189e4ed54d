// Which buffers share memory, and which belong to single iterations of a loop.

#ifndef CORE_ANALYSIS_BUFFERS_H_
#define CORE_ANALYSIS_BUFFERS_H_

#include <cstdint>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/ir/ir.h"

namespace sluice {

// Whether an `alloc` or a parameter with these attributes may overlay another buffer.
inline bool IsPlaced(const Attributes& attributes) {
  return attributes.Has(attr::kOffset) || attributes.Has(attr::kTie);
}

class Buffers {
 public:
  explicit Buffers(const Function& function);

  // The same for any two buffers that may share bytes.
  ValueId StorageOf(ValueId buffer) const;
  bool IsParameter(ValueId buffer) const { return parameters_.contains(buffer); }

  // The buffers that carry nothing from one iteration to the next, so that each iteration can have
  // its own: those that the body allocates, and those that only the loop uses and that it always
  // writes before it reads.
  std::set<ValueId> LocalTo(const Op& loop) const;
  // Those that would be local, but that other ops use too, though never for what the loop leaves in
  // them. The loop can have a buffer of its own in place of each.
  std::set<ValueId> SharedBy(const Op& loop) const;

 private:
  void FindSharedLocals();

  const Function& function_;
  absl::flat_hash_map<ValueId, ValueId> storage_;
  absl::flat_hash_set<ValueId> parameters_;
  absl::flat_hash_map<ValueId, int64_t> uses_;  // Of each `alloc` that could be given versions.
  absl::flat_hash_map<ValueId, std::set<ValueId>> shared_;  // By the loop's index.
};

}  // namespace sluice

#endif  // CORE_ANALYSIS_BUFFERS_H_
