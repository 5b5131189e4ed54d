#include "core/check/collision_detector.h"

namespace sluice::check {

std::optional<CollisionDetector::Collision> CollisionDetector::Add(const View& view,
                                                                   const ByteSet& bytes) {
  if (!contested_.contains(view.buffer)) return std::nullopt;
  Space& space = spaces_[places_[view.buffer].space];
  if (const auto at = space.writers.FirstOfAnother(bytes, iteration_, effort_)) {
    return Collision{*at, true};
  }
  if (Writes(view.mode)) {
    if (const auto at = space.readers.FirstOfAnother(bytes, iteration_, effort_)) {
      return Collision{*at, false};
    }
  }
  (Writes(view.mode) ? space.writers : space.readers).Claim(bytes, iteration_, effort_);
  return std::nullopt;
}

}  // namespace sluice::check
