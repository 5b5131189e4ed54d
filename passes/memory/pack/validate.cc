#include "passes/memory/pack/validate.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/pass/packing.h"

namespace sluice::pack {
namespace {

// A buffer takes or gives back the bytes [first, end).
struct Event {
  int64_t time;
  bool takes;
  size_t buffer;
  int64_t first;
  int64_t end;
};

absl::Status CheckOffset(const Buffer& buffer, int64_t offset) {
  const char* fault = nullptr;
  if (offset < buffer.lowest || offset > kMaxBytes) {
    fault = "is out of range";
  } else if (offset % buffer.alignment != 0) {
    fault = "is misaligned";
  } else if (offset != buffer.pin.value_or(offset)) {
    fault = "is not where it is pinned";
  } else {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("buffer '", buffer.id, "' at offset ", offset, " ", fault));
}

std::vector<Event> SortedEvents(const Problem& problem, const std::vector<int64_t>& offsets) {
  std::vector<Event> events;
  for (size_t i = 0; i < problem.size(); ++i) {
    const auto hold = [&](int64_t from, int64_t to, int64_t low, int64_t high) {
      if (from >= to || low >= high) return;
      events.push_back({from, true, i, offsets[i] + low, offsets[i] + high});
      events.push_back({to, false, i, offsets[i] + low, offsets[i] + high});
    };
    int64_t time = problem[i].lower;
    for (const Gap& gap : problem[i].gaps) {
      hold(time, gap.lower, 0, problem[i].size);
      hold(gap.lower, gap.upper, gap.window_lower, gap.window_upper);
      time = gap.upper;
    }
    hold(time, problem[i].upper, 0, problem[i].size);
  }
  std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.time, a.takes, a.buffer) < std::tie(b.time, b.takes, b.buffer);
  });
  return events;
}

}  // namespace

absl::Status Validate(const Problem& problem, const std::vector<int64_t>& offsets) {
  if (offsets.size() != problem.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(offsets.size(), " offsets for ", problem.size(), " buffers"));
  }
  for (size_t i = 0; i < problem.size(); ++i) {
    if (absl::Status status = CheckOffset(problem[i], offsets[i]); !status.ok()) {
      return status;
    }
  }
  std::map<int64_t, Event> held;  // By first byte; disjoint.
  for (const Event& event : SortedEvents(problem, offsets)) {
    if (!event.takes) {
      held.erase(event.first);
      continue;
    }
    const auto above = held.lower_bound(event.end);
    if (above != held.begin() && std::prev(above)->second.end > event.first) {
      return absl::InvalidArgumentError(
          absl::StrCat("buffers '", problem[std::prev(above)->second.buffer].id, "' and '",
                       problem[event.buffer].id, "' overlap at time ", event.time));
    }
    held.emplace_hint(above, event.first, event);
  }
  return absl::OkStatus();
}

}  // namespace sluice::pack
