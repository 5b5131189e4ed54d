// Memory that shows a stray access, and that a child process shares with its parent.

#ifndef BACKENDS_HOST_GUARDED_MEMORY_H_
#define BACKENDS_HOST_GUARDED_MEMORY_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace sluice::host {

// The bytes end as near to a guard page as their alignment allows, and another guard comes before
// their first page. They, and the slack on either side, start as seeded garbage.
class GuardedMemory {
 public:
  static absl::StatusOr<std::unique_ptr<GuardedMemory>> Create(int64_t bytes, int64_t align,
                                                               uint64_t seed);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  char* data() const { return bytes_.data(); }
  int64_t size() const { return bytes_.size(); }
  void MakeReadOnly();

  // The distance from data(), if `address` is in the bytes, the slack or the guards.
  std::optional<int64_t> OffsetOf(uintptr_t address) const;
  // The offset of a byte of the slack that has changed.
  std::optional<int64_t> FindStrayWrite() const;

 private:
  GuardedMemory() = default;

  std::span<char> mapping_;
  std::span<char> pages_;  // Between the guards.
  std::span<char> bytes_;
  std::string slack_before_;
  std::string slack_after_;
};

}  // namespace sluice::host

#endif  // BACKENDS_HOST_GUARDED_MEMORY_H_
