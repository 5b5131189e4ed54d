#include "backends/host/guarded_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "absl/strings/str_cat.h"
#include "core/ir/integers.h"

namespace sluice::host {
namespace {

constexpr int64_t kGuardBytes = int64_t{1} << 20;

}  // namespace

absl::StatusOr<std::unique_ptr<GuardedMemory>> GuardedMemory::Create(int64_t bytes, int64_t align,
                                                                     uint64_t seed) {
  const int64_t unit = std::max<int64_t>(sysconf(_SC_PAGESIZE), align);
  const int64_t open_bytes = RoundUp(bytes, unit);
  const int64_t total = open_bytes + unit + 2 * kGuardBytes;
  absl::Status no_memory =
      absl::ResourceExhaustedError(absl::StrCat("cannot map ", bytes, " bytes for the run"));
  void* start = mmap(nullptr, total, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return no_memory;

  std::unique_ptr<GuardedMemory> memory(new GuardedMemory);
  memory->mapping_ = {static_cast<char*>(start), static_cast<size_t>(total)};
  const auto address = reinterpret_cast<intptr_t>(start);
  const std::span<char> pages =
      memory->mapping_.subspan(RoundUp(address + kGuardBytes, unit) - address, open_bytes);
  if (mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) != 0) return no_memory;
  std::mt19937_64 random(seed);
  for (size_t i = 0; i < pages.size(); i += sizeof(uint64_t)) {
    const uint64_t garbage = random();
    std::memcpy(&pages[i], &garbage, sizeof(garbage));
  }
  memory->pages_ = pages;
  memory->bytes_ = pages.subspan(open_bytes - RoundUp(bytes, align), bytes);
  memory->slack_before_.assign(pages.data(), memory->data());
  memory->slack_after_.assign(memory->data() + bytes, pages.data() + pages.size());
  return memory;
}

GuardedMemory::~GuardedMemory() { munmap(mapping_.data(), mapping_.size()); }

void GuardedMemory::MakeReadOnly() { mprotect(pages_.data(), pages_.size(), PROT_READ); }

std::optional<int64_t> GuardedMemory::OffsetOf(uintptr_t address) const {
  if (address - reinterpret_cast<uintptr_t>(mapping_.data()) >= mapping_.size())
    return std::nullopt;
  return static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(data()));
}

std::optional<int64_t> GuardedMemory::FindStrayWrite() const {
  const auto before = std::mismatch(slack_before_.begin(), slack_before_.end(), pages_.data());
  if (before.first != slack_before_.end()) return before.second - data();
  const auto after = std::mismatch(slack_after_.begin(), slack_after_.end(), data() + size());
  if (after.first != slack_after_.end()) return after.second - data();
  return std::nullopt;
}

}  // namespace sluice::host
