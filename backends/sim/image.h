// The contents of one memory below 4 GiB before a run.

#ifndef BACKENDS_SIM_IMAGE_H_
#define BACKENDS_SIM_IMAGE_H_

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sluice::sim {

// Blocks one after another, with seeded garbage in them and, where there is room, between them.
class Image {
 public:
  struct Spacing {
    int64_t gap_bytes = 0;   // On each side of a block.
    int64_t page_bytes = 1;  // No two blocks share a page, and the last page is whole.
  };

  Image(uint32_t start, int64_t capacity, Spacing spacing, uint64_t seed)
      : start_(start), capacity_(capacity), spacing_(spacing), random_(seed) {}

  uint32_t start() const { return start_; }
  const std::string& bytes() const { return bytes_; }
  bool Holds(uint32_t address) const { return address - start_ < bytes_.size(); }

  bool Fits(int64_t bytes, int64_t align) const;
  // Returns the block's address, which has its alignment and no more, unless it is the first.
  uint32_t Add(const std::string& name, int64_t bytes, int64_t align, bool writable);
  void Write(uint32_t address, std::string_view data);
  template <typename T>
  void Store(uint32_t address, const T& value) {
    Write(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  // Fails if `after` differs from this image outside its writable blocks. It then sets `address`,
  // if that is given, to the first byte that does.
  absl::Status CheckUntouched(std::string_view after, uint32_t* address = nullptr) const;

 private:
  struct Block {
    std::string name;
    int64_t offset = 0;
    int64_t bytes = 0;
    bool writable = false;
  };

  int64_t NextOffset(int64_t align) const;

  uint32_t start_;
  int64_t capacity_;
  Spacing spacing_;
  std::mt19937_64 random_;
  std::string bytes_;
  std::vector<Block> blocks_;
};

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_IMAGE_H_
