#ifndef CORE_CHECK_EFFORT_H_
#define CORE_CHECK_EFFORT_H_

#include <cstdint>

namespace sluice::check {

// A budget of steps, each worth about ten nanoseconds. Work that runs out of it may stop with any
// answer, so whoever set the budget must then discard the result.
class Effort {
 public:
  explicit Effort(int64_t steps) : left_(steps) {}

  // Whether any is left afterwards.
  bool Spend(int64_t steps) { return (left_ -= steps) >= 0; }
  void Abandon() { left_ = -1; }
  bool exhausted() const { return left_ < 0; }
  int64_t left() const { return left_; }

 private:
  int64_t left_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_EFFORT_H_
