#include "passes/planner/slabs.h"

#include <algorithm>
#include <optional>

#include "core/ir/integers.h"

namespace sluice::planner {
namespace {

bool FeedsAnother(const Group& group, int member) {
  return std::ranges::count(group.links, member, &Link::writer) > 0;
}

// Whether a band that is computed twice writes only to the task's own buffers.
bool CanRepeatSeams(const Group& group, const std::vector<Buffer>& buffers) {
  for (int m = 0; m < std::ssize(group.members); ++m) {
    for (const ViewAccess& access : group.members[m].banded->accesses) {
      const Mode mode = access.param->mode;
      const ValueId id = access.view->buffer;
      if (!Writes(mode) || group.FindLocal(id) != nullptr) continue;
      if (mode == Mode::kScratch ? !buffers[id].per_task
                                 : mode == Mode::kInOut || FeedsAnother(group, m)) {
        return false;
      }
    }
  }
  return true;
}

// Nothing if a member would have no band.
std::optional<Slab> SlabOf(const Group& group, int64_t task, int64_t tasks) {
  Slab slab(group.members.size());
  for (int m = 0; m < std::ssize(slab); ++m) {
    const int64_t bands = group.members[m].Bands();
    if (!FeedsAnother(group, m))
      slab[m] = {DivideUp(bands * task, tasks), DivideUp(bands * (task + 1), tasks)};
  }
  for (auto link = group.links.rbegin(); link != group.links.rend(); ++link) {
    const Member& reader = group.members[link->reader];
    const Range read = slab[link->reader];
    if (read.empty()) return std::nullopt;
    const Range bytes =
        link->read->BytesFor({reader.PointsOf(read.low).low, reader.PointsOf(read.high - 1).high});
    if (bytes.empty()) continue;
    const Local& ring = *group.FindLocal(link->buffer);
    Range& written = slab[link->writer];
    written.low = std::min(written.low, (bytes.low + ring.skew_bytes) / ring.band_bytes);
    written.high = std::max(written.high, DivideUp(bytes.high + ring.skew_bytes, ring.band_bytes));
  }
  if (std::ranges::any_of(slab, &Range::empty)) return std::nullopt;
  return slab;
}

}  // namespace

std::vector<Slab> SlabsOf(const Group& group, const std::vector<Buffer>& buffers, int64_t threads) {
  if (threads == 1 || !CanRepeatSeams(group, buffers)) return {};
  // No more tasks than shorten the longest slab.
  int64_t tasks = threads;
  for (int m = 0; m < std::ssize(group.members); ++m) {
    const int64_t bands = group.members[m].Bands();
    if (!FeedsAnother(group, m)) tasks = std::min(tasks, DivideUp(bands, DivideUp(bands, threads)));
  }
  std::vector<Slab> slabs;
  for (int64_t task = 0; task < tasks; ++task) {
    const std::optional<Slab> slab = SlabOf(group, task, tasks);
    if (!slab) return {};
    slabs.push_back(*slab);
  }
  return slabs;
}

Range TicksOf(const Group& group, const Slab& slab) {
  Range ticks;
  for (size_t m = 0; m < slab.size(); ++m) {
    ticks.low = std::min(ticks.low, group.members[m].TickOf(slab[m].low));
    ticks.high = std::max(ticks.high, group.members[m].TickOf(slab[m].high - 1) + 1);
  }
  return ticks;
}

CycleCounts SharedWork(const Group& group, std::span<const CycleCounts> members, double overhead) {
  CycleCounts shared;
  for (const CycleCounts& member : members) shared += member;
  shared.core = 0;
  shared.engine = shared.hoisted;
  shared.fill_drain =
      shared.hoisted + (shared.fill_drain - shared.hoisted) * static_cast<double>(group.Tasks());
  for (const Slab& slab : group.slabs) {
    const Range ticks = TicksOf(group, slab);
    double core =
        overhead * static_cast<double>(ticks.high - ticks.low) / static_cast<double>(group.ticks);
    for (size_t m = 0; m < members.size(); ++m) {
      const Member& member = group.members[m];
      const int64_t points =
          member.PointsOf(slab[m].high - 1).high - member.PointsOf(slab[m].low).low;
      const double part =
          static_cast<double>(points) / static_cast<double>(member.banded->Points());
      core += part * members[m].core;
      shared.engine += part * (members[m].engine - members[m].hoisted);
    }
    shared.core = std::max(shared.core, core);
  }
  return shared;
}

}  // namespace sluice::planner
