// Which iteration first read, and first wrote, each byte, in one replay of a parallel loop.

#ifndef CORE_CHECK_COLLISION_DETECTOR_H_
#define CORE_CHECK_COLLISION_DETECTOR_H_

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "core/check/bytes.h"
#include "core/check/effort.h"
#include "core/check/places.h"
#include "core/ir/ir.h"

namespace sluice::check {

class CollisionDetector {
 public:
  CollisionDetector(const Places& places, const absl::flat_hash_set<ValueId>& contested,
                    Effort& effort)
      : places_(places), contested_(contested), effort_(effort) {}

  void NextIteration() { ++iteration_; }

  struct Collision {
    int64_t at = 0;
    bool was_written = false;  // By the earlier iteration, or else read.
  };
  // Records an access, unless it collides with one of an earlier iteration.
  std::optional<Collision> Add(const View& view, const ByteSet& bytes);

 private:
  struct Space {
    Owners readers;
    Owners writers;
  };

  const Places& places_;
  const absl::flat_hash_set<ValueId>& contested_;
  Effort& effort_;
  int64_t iteration_ = 0;
  absl::node_hash_map<ValueId, Space> spaces_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_COLLISION_DETECTOR_H_
