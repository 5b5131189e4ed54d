// What pipeline and prefetch leave for insert-waits, and the queues they use.

#ifndef PASSES_PIPELINE_MARKS_H_
#define PASSES_PIPELINE_MARKS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice {
namespace attr {

// On `copy.async`: insert-waits places its waits. Those of any other copy are the author's.
inline constexpr std::string_view kAutoWait = "auto_wait";
// On an `if` around one op: it skips the op for an iteration that a short loop does not have.
inline constexpr std::string_view kGuard = "guard";

}  // namespace attr

// Makes each `copy` in `op` async, on `queue`.
void MakeAsync(Op& op, int64_t queue);

// Hands out the queues that a function does not use yet. When they run out it starts again, which
// is safe: sharing a queue only makes waits tighter.
class QueueAllocator {
 public:
  QueueAllocator(const Function& function, const Target& target);
  int64_t Next() { return free_[next_++ % free_.size()]; }

 private:
  std::vector<int64_t> free_;
  size_t next_ = 0;
};

}  // namespace sluice

#endif  // PASSES_PIPELINE_MARKS_H_
