#include "backends/cortex_m/qemu/image.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/ir/integers.h"

namespace sluice::cortex_m {
namespace {

constexpr int64_t kGapBytes = 1024;

}  // namespace

int64_t Image::NextOffset(int64_t align) const {
  if (blocks_.empty()) return 0;
  return RoundUp(static_cast<int64_t>(bytes_.size()) + kGapBytes, 2 * align) + align;
}

bool Image::Fits(int64_t bytes, int64_t align) const {
  return NextOffset(align) + bytes <= capacity_;
}

uint32_t Image::Add(const std::string& name, int64_t bytes, int64_t align, bool writable) {
  const int64_t offset = NextOffset(align);
  blocks_.push_back({name, offset, bytes, writable});
  const int64_t end = std::min(offset + bytes + kGapBytes, capacity_);
  while (bytes_.size() < end) bytes_.push_back(static_cast<char>(random_()));
  return start_ + offset;
}

void Image::Write(uint32_t address, std::string_view data) {
  bytes_.replace(address - start_, data.size(), data);
}

absl::Status Image::CheckUntouched(std::string_view after) const {
  if (after.size() != bytes_.size())
    return absl::InternalError("QEMU saved the wrong amount of memory");
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    // Each block answers for the gaps on both its sides.
    const int64_t from = i == 0 ? 0 : block.offset - kGapBytes;
    const int64_t to = i + 1 == blocks_.size() ? after.size() : blocks_[i + 1].offset - kGapBytes;
    for (int64_t at = from; at < to; ++at) {
      const bool inside = at >= block.offset && at < block.offset + block.bytes;
      if (after[at] == bytes_[at] || (inside && block.writable)) continue;
      return absl::FailedPreconditionError(
          absl::StrCat("the program wrote byte ", at - block.offset, " of ", block.name, ", which ",
                       inside ? "is read-only" : absl::StrCat("has ", block.bytes, " bytes")));
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice::cortex_m
