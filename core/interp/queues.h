// Async copies that have started, and when they finish.

#ifndef CORE_INTERP_QUEUES_H_
#define CORE_INTERP_QUEUES_H_

#include <cstdint>
#include <deque>
#include <map>

#include "core/interp/interpreter.h"
#include "core/interp/memory.h"
#include "core/ir/ir.h"

namespace sluice::interp {

class Queues {
 public:
  Queues(Completion completion, uint64_t seed) : completion_(completion), noise_(seed) {}

  void Start(const Op& copy, Slice source, Slice destination);
  void Commit(int64_t queue) { ++queues_[queue].commits; }
  void Wait(int64_t queue, int64_t in_flight);
  // Lets time pass between two ops.
  void Tick();
  // Null if every copy has finished.
  const Op* Unfinished() const;

 private:
  struct Copy {
    const Op* op;
    int64_t group;
    Slice source;
    Slice destination;
  };
  struct Queue {
    int64_t commits = 0;
    std::deque<Copy> running;
  };

  // Finishes one copy of the oldest group.
  void FinishOne(Queue& queue);

  Completion completion_;
  Noise noise_;
  std::map<int64_t, Queue> queues_;
};

}  // namespace sluice::interp

#endif  // CORE_INTERP_QUEUES_H_
