#include "backends/sim/image.h"

#include <algorithm>

#include "backends/sim/faults.h"
#include "core/ir/integers.h"

namespace sluice::sim {

int64_t Image::NextOffset(int64_t align) const {
  if (blocks_.empty()) return 0;
  return RoundUp(static_cast<int64_t>(bytes_.size()) + spacing_.gap_bytes, 2 * align) + align;
}

bool Image::Fits(int64_t bytes, int64_t align) const {
  return bytes <= capacity_ - NextOffset(align);
}

uint32_t Image::Add(const std::string& name, int64_t bytes, int64_t align, bool writable) {
  const int64_t offset = NextOffset(align);
  blocks_.push_back({name, offset, bytes, writable});
  const int64_t end =
      std::min(RoundUp(offset + bytes + spacing_.gap_bytes, spacing_.page_bytes), capacity_);
  while (std::ssize(bytes_) < end) {
    const uint64_t garbage = random_();
    bytes_.append(reinterpret_cast<const char*>(&garbage), sizeof garbage);
  }
  bytes_.resize(end);
  return start_ + offset;
}

void Image::Write(uint32_t address, std::string_view data) {
  bytes_.replace(address - start_, data.size(), data);
}

absl::Status Image::CheckUntouched(std::string_view after, uint32_t* address) const {
  if (after.size() != bytes_.size())
    return absl::InternalError("QEMU saved the wrong amount of memory");
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    // A write in the gap on either side of a block is reported against that block.
    const int64_t from = i == 0 ? 0 : block.offset - spacing_.gap_bytes;
    const int64_t to =
        i + 1 == blocks_.size() ? after.size() : blocks_[i + 1].offset - spacing_.gap_bytes;
    for (int64_t at = from; at < to; ++at) {
      const bool inside = at >= block.offset && at < block.offset + block.bytes;
      if (after[at] == bytes_[at] || (inside && block.writable)) continue;
      if (address != nullptr) *address = start_ + at;
      return absl::FailedPreconditionError(
          DescribeStrayAccess("wrote", block.name, block.bytes, at - block.offset));
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice::sim
