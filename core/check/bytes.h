// Exact sets of bytes, and who wrote each byte last.

#ifndef CORE_CHECK_BYTES_H_
#define CORE_CHECK_BYTES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/check/effort.h"

namespace sluice::check {

// The bytes of a view that is in bounds: equal runs, in a nest of strides.
class ByteSet {
 public:
  static constexpr int64_t kNone = INT64_MAX;

  ByteSet() = default;  // Empty.
  // The extents are positive.
  ByteSet(int64_t begin, int64_t element_bytes, std::span<const int64_t> extents,
          std::span<const int64_t> strides);

  bool empty() const { return run_ == 0; }
  int64_t begin() const { return begin_; }
  int64_t end() const { return end_; }
  bool operator==(const ByteSet&) const = default;

  struct Run {
    int64_t begin = kNone;
    int64_t end = kNone;
  };
  // The first of its bytes at or after `at`, and the rest of that run.
  Run From(int64_t at) const;
  // The first run of bytes that both have.
  Run FirstCommon(const ByteSet& other, Effort& effort) const;
  bool Overlaps(const ByteSet& other, Effort& effort) const {
    return FirstCommon(other, effort).begin != kNone;
  }

 private:
  struct Level {
    int64_t count;
    int64_t stride;
    bool operator==(const Level&) const = default;
  };

  int64_t begin_ = 0;
  int64_t end_ = 0;
  int64_t run_ = 0;
  absl::InlinedVector<Level, 3> levels_;  // Outermost first.
};

// One space's bytes, each with the number of its owner, if any: whatever wrote it last, say.
class Owners {
 public:
  void Assign(const ByteSet& bytes, int64_t owner, Effort& effort);
  // Assigns only those that have no owner.
  void Claim(const ByteSet& bytes, int64_t owner, Effort& effort);
  std::optional<int64_t> FirstNotOwned(const ByteSet& bytes, int64_t owner, Effort& effort) const;
  // The first that has an owner, and not this one.
  std::optional<int64_t> FirstOfAnother(const ByteSet& bytes, int64_t owner, Effort& effort) const;

 private:
  static constexpr int64_t kNobody = -1;

  void AssignRun(ByteSet::Run run, int64_t owner);
  // The first of `bytes`, at or after `from`, whose owner matches.
  template <typename Predicate>
  std::optional<int64_t> Find(const ByteSet& bytes, int64_t from, Predicate matches,
                              Effort& effort) const;

  // Each entry holds up to the next, whose owner differs.
  std::map<int64_t, int64_t> from_ = {{INT64_MIN, kNobody}, {ByteSet::kNone, kNobody}};
};

}  // namespace sluice::check

#endif  // CORE_CHECK_BYTES_H_
