// The wording of what the checker finds, whether by replay or by proof.

#ifndef CORE_CHECK_FINDINGS_H_
#define CORE_CHECK_FINDINGS_H_

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/check/bytes.h"
#include "core/check/places.h"
#include "core/ir/ir.h"

namespace sluice::check {

// The values of some scalars, such as the indices of the loops around an op.
using Binding = std::pair<ValueId, int64_t>;

// ", when %i = 1, %j = 2", or "" for none.
std::string When(const Function& function, std::span<const Binding> bindings);

// One execution of an op. At the function's return, and at the end of a block, `op` is null.
struct Site {
  const Op* op = nullptr;
  const View* view = nullptr;
  std::vector<Binding> when;
};

// An access, and its bytes in its buffer's space.
struct Touch {
  Site site;
  ByteSet bytes;
};

// The last wait on a running copy's queue, which did not retire it.
struct MissedWait {
  const Op* op = nullptr;    // Null if there has been none.
  int64_t newer_groups = 0;  // Than the copy's, at that wait; -1 if it was not committed.
};

// A copy that may be running, and which of its two views is at stake.
struct RunningCopy {
  Site start;
  MissedWait wait;
};

class Findings {
 public:
  // A replay's findings are certain; a proof only says what it cannot rule out.
  Findings(const Places& places, bool certain)
      : places_(places), module_(places.module()), certain_(certain) {}

  // `access` may be a `free`.
  absl::Status Race(const Site& access, const RunningCopy& copy) const;
  absl::Status EndOfBlock(const RunningCopy& copy) const;
  absl::Status Return(const Site& exit, const RunningCopy& copy) const;
  // The site's op is a parallel loop.
  absl::Status StartOfLoop(const Site& loop, const RunningCopy& copy) const;
  absl::Status EndOfIteration(const Site& loop, const RunningCopy& copy) const;
  // The two are in different iterations of `loop`.
  absl::Status Collision(const Op& loop, const Touch& earlier, const Touch& later) const;
  // No barrier stands between the two, or between the wait for an earlier copy and the later.
  absl::Status MissingBarrier(const Site& earlier, const Site& later) const;

  absl::Status Unwritten(const Site& read) const;
  // `write` is to another buffer, or uses this one as scratch.
  absl::Status Overwritten(const Site& read, const Site& write) const;

  absl::Status NegativeExtent(const Site& site, int64_t extent) const;
  absl::Status OutOfBounds(const Site& site, int dimension, int64_t index, int64_t size) const;
  absl::Status Misaligned(const Site& site, int64_t align) const;
  absl::Status SlackOutside(const Site& site, bool before, int64_t slack) const;
  absl::Status Overlap(const Site& site, const View& other) const;

 private:
  std::string Name(ValueId id) const;
  std::string Text(const Site& site) const;
  std::string When(const Site& site) const { return check::When(module_.function, site.when); }
  const char* Is() const { return certain_ ? " is " : " may be "; }
  absl::Status Error(const Site& site, const std::string& text) const;
  std::string WhileRunning(const RunningCopy& copy, ValueId subject) const;
  absl::Status WithCopy(const absl::Status& error, const RunningCopy& copy) const;

  const Places& places_;
  const Module& module_;
  bool certain_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_FINDINGS_H_
