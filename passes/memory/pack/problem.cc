#include "passes/memory/pack/problem.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace sluice::pack {
namespace {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status CheckGaps(const Buffer& buffer) {
  int64_t previous_end = buffer.lower;
  for (const Gap& gap : buffer.gaps) {
    if (gap.lower > gap.upper) return Invalid("a gap ends before it starts");
    if (gap.lower < buffer.lower || gap.upper > buffer.upper) {
      return Invalid("a gap lies outside the buffer's life");
    }
    if (gap.lower < previous_end) return Invalid("two gaps overlap");
    if (gap.window_lower < 0 || gap.window_lower > gap.window_upper ||
        gap.window_upper > buffer.size) {
      return Invalid("the window ", gap.window_lower, ":", gap.window_upper,
                     " is not a part of the buffer's ", buffer.size, " bytes");
    }
    previous_end = gap.upper;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckBuffer(const Buffer& buffer) {
  if (buffer.lower > buffer.upper) {
    return Invalid("the buffer's life ends before it starts");
  }
  if (buffer.alignment < 1) return Invalid("the alignment must be at least 1");
  const int64_t pin = buffer.pin.value_or(0);
  if (buffer.size < 0 || buffer.slack < 0 || buffer.lowest < 0 || pin < 0) {
    return Invalid("the ", pin < 0 ? "offset" : "size", " is negative");
  }
  if (std::max({buffer.size, buffer.slack, buffer.alignment, buffer.lowest, pin}) > kMaxBytes) {
    return Invalid("a size, alignment or offset is past the limit of 2^60");
  }
  if (pin % buffer.alignment != 0) {
    return Invalid("the offset ", pin, " is not a multiple of the alignment ", buffer.alignment);
  }
  if (buffer.pin && pin < buffer.lowest) {
    return Invalid("the offset ", pin, " leaves less than ", buffer.lowest, " bytes below it");
  }
  return CheckGaps(buffer);
}

absl::Status CheckProblem(const Problem& problem) {
  int64_t total = 0;
  for (const Buffer& buffer : problem) {
    if (const absl::Status status = CheckBuffer(buffer); !status.ok()) {
      return Invalid("buffer '", buffer.id, "': ", status.message());
    }
    total += buffer.size + buffer.slack + buffer.alignment - 1 + buffer.pin.value_or(buffer.lowest);
    if (total > kMaxBytes) {
      return Invalid("the buffers add up to more than the limit of 2^60 bytes");
    }
  }
  return absl::OkStatus();
}

std::vector<Gap> Holds(const Buffer& buffer) {
  std::vector<Gap> holds;
  const auto append = [&](const Gap& hold) {
    if (hold.lower < hold.upper && hold.window_lower < hold.window_upper) holds.push_back(hold);
  };
  int64_t time = buffer.lower;
  for (const Gap& gap : buffer.gaps) {
    append({time, gap.lower, 0, buffer.size});
    append(gap);
    time = gap.upper;
  }
  append({time, buffer.upper, 0, buffer.size});
  return holds;
}

int64_t Height(const Problem& problem, const std::vector<int64_t>& offsets) {
  int64_t height = 0;
  for (size_t i = 0; i < problem.size(); ++i) {
    height = std::max(height, offsets[i] + problem[i].size + problem[i].slack);
  }
  return height;
}

}  // namespace sluice::pack
