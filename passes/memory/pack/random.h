#ifndef PASSES_MEMORY_PACK_RANDOM_H_
#define PASSES_MEMORY_PACK_RANDOM_H_

#include <cstdint>

namespace sluice::pack {

// The same sequence with every standard library, which <random>'s
// distributions do not promise. A 64-bit linear congruential generator.
class Random {
 public:
  explicit Random(uint64_t seed = 1) : state_(seed) {}

  // From [0, bound), for a bound up to 2^31.
  int Below(int64_t bound) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int>((state_ >> 32) * static_cast<uint64_t>(bound) >> 32);
  }

 private:
  uint64_t state_;
};

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_RANDOM_H_
