// The state of the exact search: what is placed, how low the rest can still
// go, and a trail to take changes back.

#ifndef PASSES_MEMORY_PACK_SKYLINE_H_
#define PASSES_MEMORY_PACK_SKYLINE_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "passes/memory/pack/conflicts.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {

class Skyline {
 public:
  // Higher than any offset: the floor of a section with nothing left to place.
  static constexpr int64_t kInfinity = 4 * kMaxBytes;

  struct Section {
    int64_t floor = 0;     // No unplaced buffer goes lower.
    int64_t options = 0;   // How many could rest at the floor.
    int64_t unplaced = 0;  // Bytes.
    int64_t links = 0;     // Unplaced buffers that go on into the next section.
    int64_t ceiling = 0;

    int64_t Spare() const { return ceiling - floor - unplaced; }
  };

  // Of two buffers of a kind that lie on each other, the lower has the higher
  // priority. All arguments must outlive this.
  Skyline(const Sections& sections, const Conflicts& conflicts,
          const std::vector<double>& priorities);

  // These three return false if no packing can follow.
  // Starts again with nothing placed.
  bool Reset(int64_t capacity);
  // Puts a buffer as low as it goes.
  bool Place(int buffer);
  // Decides that nothing rests at the floor of a section in a valley.
  bool LeaveEmpty(int section);

  size_t Mark() const { return trail_.size(); }
  void Undo(size_t mark);

  const Section& section(int index) const { return state_[index]; }
  bool CanRestAtFloor(int buffer, int section) const {
    return buffers_[buffer].rest == state_[section].floor &&
           buffers_[buffer].low == state_[section].floor;
  }
  // The section that overflowed in the last failure, or -1.
  int culprit() const { return culprit_; }
  // The work done since the last call.
  int64_t TakeSteps() { return std::exchange(steps_, 0); }
  std::vector<int64_t> Offsets() const;

 private:
  struct Bounds {
    int64_t rest = 0;  // On top of what is placed; the offset, once placed.
    // The lowest offset left, or kInfinity once placed. If it is above `rest`, the
    // buffer must lie on one that is still unplaced.
    int64_t low = 0;
    int64_t high = 0;
  };

  void Set(int64_t& field, int64_t value) {
    trail_.emplace_back(&field, field);
    field = value;
  }
  bool Raise(int buffer, int64_t low);
  bool Lift(int buffer);
  bool RefreshFloors();

  const Sections& sections_;
  const Conflicts& conflicts_;
  const std::vector<double>& priorities_;
  std::vector<Bounds> buffers_;
  std::vector<Section> state_;
  std::vector<std::pair<int64_t*, int64_t>> trail_;
  // The floors that may be stale: those in this span that are this high.
  Span stale_;
  int64_t stale_level_ = kInfinity;
  std::vector<int> lifted_;
  std::vector<int> seen_in_;  // By buffer, the section it was last seen in.
  int culprit_ = -1;
  int64_t steps_ = 0;
};

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_SKYLINE_H_
