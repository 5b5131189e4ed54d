#ifndef TOOLS_RANDOM_PROGRAMS_DICE_H_
#define TOOLS_RANDOM_PROGRAMS_DICE_H_

#include <cstdint>
#include <random>
#include <vector>

namespace sluice::random_programs {

// The standard distributions differ between libraries, so a seed would not name one program.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) { return low + engine_() % (high - low + 1); }
  bool Percent(int64_t chance) { return Between(0, 99) < chance; }
  template <typename T>
  T OneOf(const std::vector<T>& items) {
    return items[Between(0, items.size() - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_DICE_H_
