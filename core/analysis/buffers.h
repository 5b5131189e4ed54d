// Which buffers share memory, and which belong to single iterations of a loop.

#ifndef CORE_ANALYSIS_BUFFERS_H_
#define CORE_ANALYSIS_BUFFERS_H_

#include <cstdint>
#include <set>
#include <utility>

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

  // The buffers that carry nothing into or out of an iteration, so that each iteration can have its
  // own: those that the body allocates, and those that it always writes before it reads, if nothing
  // else reads what it leaves in them.
  std::set<ValueId> LocalTo(const Op& loop) const;
  // Whether ops outside the loop use it too, and so keep the original alive.
  bool IsShared(ValueId buffer, const Op& loop) const {
    return shared_.contains({IndexOf(loop), buffer});
  }

 private:
  static ValueId IndexOf(const Op& loop) { return loop.regions[0].args[0]; }
  void FindSharedLocals();

  const Function& function_;
  absl::flat_hash_map<ValueId, ValueId> storage_;
  absl::flat_hash_set<ValueId> parameters_;
  absl::flat_hash_map<ValueId, int64_t> uses_;  // Of each `alloc` that could be given versions.
  absl::flat_hash_set<std::pair<ValueId, ValueId>>
      shared_;  // A loop's index, and a buffer local to it.
};

}  // namespace sluice

#endif  // CORE_ANALYSIS_BUFFERS_H_
