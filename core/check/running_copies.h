// The copies that a replay has started and no wait has retired.

#ifndef CORE_CHECK_RUNNING_COPIES_H_
#define CORE_CHECK_RUNNING_COPIES_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "core/check/bytes.h"
#include "core/check/effort.h"
#include "core/check/findings.h"
#include "core/check/places.h"

namespace sluice::check {

class RunningCopies {
 public:
  RunningCopies(const Places& places, Effort& effort)
      : places_(places), effort_(effort), uses_(places.module().function.values.size()) {}

  // `bytes` are those of its source and its destination.
  void Start(const Op& copy, std::span<const ByteSet> bytes, std::span<const Binding> when);
  void Commit(const Op& commit);
  // If `retired` is given, it gets the source and the destination of each copy that ends.
  void Wait(const Op& wait, std::vector<Touch>* retired = nullptr);

  // A copy that an access to these bytes of `view` would race with.
  std::optional<RunningCopy> Against(const View& view, const ByteSet& bytes);
  std::optional<RunningCopy> Using(ValueId buffer);
  std::optional<RunningCopy> Any();
  // Whether none would be left after these waits.
  bool WouldAllEnd(std::span<const Op> waits);

 private:
  struct Copy;
  // The sources, or the destinations, in one space.
  struct Index {
    std::multimap<int64_t, const Copy*> by_begin;
    int64_t longest = 0;
  };
  struct Copy {
    const Op* op;
    int64_t group;
    int64_t earlier_waits;
    absl::InlinedVector<Binding, 3> when;
    ByteSet bytes[2];
    std::multimap<int64_t, const Copy*>::iterator entries[2];
  };
  struct Queue {
    std::deque<Copy> running;
    int64_t commits = 0;
    int64_t waits = 0;
    const Op* last_wait = nullptr;
    int64_t commits_at_last_wait = 0;
  };

  Index& IndexOf(const View& view, int side) {
    return indices_[{places_[view.buffer].space, side}];
  }
  RunningCopy Describe(const Copy& copy, int side);

  const Places& places_;
  Effort& effort_;
  std::map<int64_t, Queue> queues_;
  absl::node_hash_map<std::pair<ValueId, int>, Index> indices_;
  std::vector<int64_t> uses_;  // Of each buffer.
};

}  // namespace sluice::check

#endif  // CORE_CHECK_RUNNING_COPIES_H_
