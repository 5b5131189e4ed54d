#include "passes/planner/group.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ir/printer.h"

namespace sluice::planner {
namespace {

// A taller image is taken several rows at a time, which bounds the calls that a group makes.
constexpr int64_t kMaxRows = 1200;
constexpr int64_t kMaxTicks = 4096;
// Calls that have no rows of their own are taken to have at most this many.
constexpr int64_t kAssumedRows = 128;
// A pace's numerator and denominator stay below this, so that a tick times either fits 32 bits.
constexpr int64_t kMaxPaceTerm = 1 << 18;
// A tensor stays whole if its ring would have to move more bands than this to make room for one.
constexpr int64_t kMaxHistoryBands = 8;

// In the order of their readers.
std::vector<Link> LinksOf(const std::vector<Member>& members) {
  std::vector<Link> outputs;
  std::vector<Link> links;
  for (int m = 0; m < std::ssize(members); ++m) {
    const BandedCall& banded = *members[m].banded;
    for (size_t v = 0; v < banded.accesses.size(); ++v) {
      const ViewAccess& access = banded.accesses[v];
      if (!banded.rows[v]) continue;
      const auto output = std::ranges::find(outputs, access.view->buffer, &Link::buffer);
      if (output != outputs.end() && output->writer < m) {
        Link& link = links.emplace_back(*output);
        link.reader = m;
        link.read = &*banded.rows[v];
        link.align = std::max(link.align, access.param->align);
      } else if (access.param->mode == Mode::kOut) {
        outputs.push_back({access.view->buffer, m, m, &*banded.rows[v], {}, access.param->align});
      }
    }
  }
  return links;
}

// The rows of the tallest image. An elementwise call sees no rows, but only bytes or pixels.
int64_t TallestImage(const std::vector<Member>& members) {
  int64_t tallest = 0;
  int64_t fewest = kAssumedRows;
  for (const Member& member : members) {
    if (member.banded->has_halo) tallest = std::max(tallest, member.banded->Points());
    fewest = std::min(fewest, member.banded->Points());
  }
  return tallest > 0 ? std::min(tallest, kMaxRows) : fewest;
}

Pace Times(Pace pace, int64_t bands, int64_t ticks) {
  const int64_t within = std::gcd(bands, ticks);
  bands = std::min(bands / within, kMaxPaceTerm) * pace.bands;
  ticks = std::min(ticks / within, kMaxPaceTerm) * pace.ticks;
  const int64_t common = std::gcd(bands, ticks);
  return {std::min(bands / common, kMaxPaceTerm), std::min(ticks / common, kMaxPaceTerm)};
}

// Works out a group's bands, then its timetable, then what its rings must hold. Paces only need to
// be near the truth: delays and rings are measured band by band.
class GroupScheduler {
 public:
  GroupScheduler(const Graph& graph, Span span, const std::vector<Member>& members)
      : graph_(graph),
        group_{.span = span, .members = members, .links = LinksOf(members)},
        members_(group_.members),
        links_(group_.links) {}

  std::optional<Group> Run(int64_t height) && {
    ChooseBands(height);
    if (!SetPaces() || !SetDelays()) return std::nullopt;
    FindLocals();
    if (std::ranges::none_of(group_.locals, &Local::is_ring)) return std::nullopt;
    PackLocals();
    return std::move(group_);
  }

 private:
  // A ring shifts by multiples of this, so that it starts on a row for each call that uses it.
  int64_t UnitOf(ValueId buffer) const {
    int64_t unit = 1;
    for (const Link& link : links_) {
      if (link.buffer != buffer) continue;
      for (const int64_t bytes : {link.written->bytes, link.read->bytes, link.align})
        unit = std::min(std::lcm(unit, bytes), graph_.buffers[buffer].size);
    }
    return unit;
  }

  int64_t BandBytes(const Link& link) const {
    return members_[link.writer].band * link.written->PointBytes();
  }
  int64_t SkewBytes(const Link& link) const {
    return members_[link.writer].skew * link.written->PointBytes();
  }

  // The points that the reader can compute from the writer's first bands, if there are any.
  int64_t FirstPoints(const Link& link, int64_t granule) const {
    const Window& window = link.read->window;
    for (int64_t bands = 1; bands <= kMaxHistoryBands; ++bands) {
      const int64_t rows = (bands * BandBytes(link) - SkewBytes(link)) / link.read->bytes;
      const int64_t reach = (rows - link.read->first) * window.divisor + window.pad - window.span;
      const int64_t points = DivideDown(reach, window.step) + 1;
      if (points >= granule) return points / granule * granule;
    }
    return 0;
  }

  // A call that reads another's result takes about as much of it at once as that one writes.
  void ChooseBands(int64_t height) {
    const auto rows = static_cast<double>(TallestImage(members_));
    std::vector<double> wanted;
    for (int m = 0; m < std::ssize(members_); ++m) {
      const BandedCall& banded = *members_[m].banded;
      double points = static_cast<double>(banded.Points() * height) / rows;
      if (const auto in = std::ranges::find(links_, m, &Link::reader); in != links_.end()) {
        points = wanted[in->writer] * static_cast<double>(in->read->window.divisor) *
                 static_cast<double>(in->written->PointBytes()) /
                 static_cast<double>(in->read->PointBytes());
      }
      wanted.push_back(std::clamp<double>(points, 1, static_cast<double>(banded.Points())));
      int64_t granule = banded.granule;
      for (const Link& link : links_) {
        if (link.writer != m) continue;
        const int64_t unit = UnitOf(link.buffer);
        const int64_t point_bytes = link.written->PointBytes();
        granule = std::min(std::lcm(granule, unit / std::gcd(unit, point_bytes)), banded.Points());
      }
      const int64_t least = RoundUp(DivideUp(banded.Points(), kMaxRows), granule);
      const int64_t band = static_cast<int64_t>(wanted.back() + 1e-6) / granule * granule;
      members_[m].band = std::min(std::max(least, band), banded.Points());
      int latest_writer = -1;
      for (const Link& link : links_) {
        if (link.reader != m || link.writer < latest_writer || !banded.takes_any_band) continue;
        latest_writer = link.writer;
        members_[m].skew = Modulo(-FirstPoints(link, granule), members_[m].band);
      }
    }
  }

  // Along each link, as many bytes are read in a tick as are written. The fastest member has a band
  // in every tick.
  bool SetPaces() {
    std::vector<bool> is_set(members_.size());
    is_set[0] = true;
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Link& link : links_) {
        if (is_set[link.reader] == is_set[link.writer]) continue;
        Member& writer = members_[link.writer];
        Member& reader = members_[link.reader];
        const int64_t written = BandBytes(link) * link.read->window.divisor;
        const int64_t read = reader.band * link.read->PointBytes();
        if (is_set[link.writer]) {
          reader.pace = Times(writer.pace, written, read);
        } else {
          writer.pace = Times(reader.pace, read, written);
        }
        changed = is_set[link.reader] = is_set[link.writer] = true;
      }
    }
    const Pace fastest = std::ranges::max(members_, [](const Member& a, const Member& b) {
                           return a.pace.bands * b.pace.ticks < b.pace.bands * a.pace.ticks;
                         }).pace;
    for (Member& member : members_) member.pace = Times(member.pace, fastest.ticks, fastest.bands);
    return std::ranges::all_of(members_, [](const Member& m) {
      return m.pace.bands <= m.pace.ticks && m.band < m.banded->Points();
    });
  }

  // Sets each member's delay, so that every band runs no earlier than the bands whose rows it
  // reads. Where a filter of three rows follows a call with bands of one, its band 0 needs that
  // call's band 1, so their link's lag is 1. A forward pass gives each member its earliest start. A
  // backward pass then delays the writers as far as their readers allow, which keeps rings short.
  bool SetDelays() {
    for (Link& link : links_) {
      const Member& reader = members_[link.reader];
      const int64_t band_bytes = BandBytes(link);
      link.lag = -kFar;
      for (int64_t band = reader.Bands(); band-- > 0;) {
        const Range bytes = link.read->BytesFor(reader.PointsOf(band));
        if (bytes.empty()) continue;
        const int64_t ready =
            members_[link.writer].TickOf((bytes.high - 1 + SkewBytes(link)) / band_bytes);
        link.lag = std::max(link.lag, ready - reader.TickOf(band));
      }
      if (link.lag == -kFar) return false;
    }
    for (const Link& link : links_) {
      int64_t& delay = members_[link.reader].delay;
      delay = std::max(delay, members_[link.writer].delay + link.lag);
    }
    for (int m = std::ssize(members_) - 1; m >= 0; --m) {
      int64_t latest = kFar;
      for (const Link& link : links_) {
        if (link.writer == m) latest = std::min(latest, members_[link.reader].delay - link.lag);
      }
      if (latest != kFar) members_[m].delay = latest;
    }
    const int64_t start = std::ranges::min(members_, {}, &Member::delay).delay;
    for (Member& member : members_) {
      member.delay -= start;
      group_.ticks = std::max(group_.ticks, member.TickOf(member.Bands() - 1) + 1);
    }
    return group_.ticks <= kMaxTicks;
  }

  void FindLocals() {
    for (const ValueId id : graph_.BuffersOf(group_.span)) {
      const Buffer& buffer = graph_.buffers[id];
      const bool is_link = std::ranges::count(links_, id, &Link::buffer) > 0;
      if (!is_link && !(buffer.scratch && buffer.users.size() == 1)) continue;
      const auto first = std::ranges::find(members_, buffer.users.front(), &Member::node);
      const auto last = std::ranges::find(members_, buffer.users.back(), &Member::node);
      Local local = {.buffer = id,
                     .first = static_cast<int>(first - members_.begin()),
                     .last = static_cast<int>(last - members_.begin()),
                     .band_bytes = buffer.size};
      const bool is_private =
          buffer.movable && !buffer.pinned && first != members_.end() && last != members_.end();
      if (is_private && (!is_link || MakeRing(local))) {
        group_.locals.push_back(local);
      } else if (is_link) {
        group_.whole_links.push_back(id);
      }
    }
  }

  // False if the tensor is better left whole.
  bool MakeRing(Local& ring) const {
    ring.is_ring = true;
    for (const Link& link : links_) {
      if (link.buffer != ring.buffer) continue;
      const Member& writer = members_[link.writer];
      const Member& reader = members_[link.reader];
      ring.band_bytes = BandBytes(link);
      ring.skew_bytes = SkewBytes(link);
      for (int64_t band = reader.Bands(); band-- > 0;) {
        const Range bytes = link.read->BytesFor(reader.PointsOf(band));
        if (bytes.empty()) continue;
        const int64_t tick = reader.TickOf(band);
        const int64_t newest = writer.DoneBy(tick) - 1;
        ring.history =
            std::max(ring.history, newest * ring.band_bytes - ring.skew_bytes - bytes.low);
        ring.outlasts_tick |= ring.history > 0 || writer.TickOf(newest) < tick;
      }
    }
    ring.history = RoundUp(ring.history, UnitOf(ring.buffer));
    return ring.Bytes() < graph_.buffers[ring.buffer].size &&
           ring.history <= kMaxHistoryBands * ring.band_bytes;
  }

  // First fit, largest first. Two locals may share bytes if neither outlasts a tick, and their
  // members do not overlap.
  void PackLocals() {
    std::vector<Local*> order;
    for (Local& local : group_.locals) {
      if (graph_.buffers[local.buffer].in_block) order.push_back(&local);
    }
    std::ranges::stable_sort(order, std::greater(), [](const Local* local) {
      return std::pair(local->outlasts_tick, local->Bytes());
    });
    std::vector<const Local*> placed;  // Lowest first.
    for (Local* local : order) {
      const int64_t align = graph_.buffers[local->buffer].align;
      for (const Local* other : placed) {
        const bool are_live_together = local->outlasts_tick || other->outlasts_tick ||
                                       (local->first <= other->last && other->first <= local->last);
        if (are_live_together && local->offset + local->Bytes() > other->offset) {
          local->offset = std::max(local->offset, RoundUp(other->offset + other->Bytes(), align));
        }
      }
      placed.insert(std::ranges::upper_bound(placed, local->offset, {}, &Local::offset), local);
      group_.workspace_bytes = std::max(group_.workspace_bytes, local->offset + local->Bytes());
      group_.workspace_align = std::max(group_.workspace_align, align);
    }
  }

  const Graph& graph_;
  Group group_;
  std::vector<Member>& members_;
  std::vector<Link>& links_;
};

bool AreConnected(const std::vector<Member>& members) {
  std::vector<int> parts(members.size());
  std::iota(parts.begin(), parts.end(), 0);
  for (const Link& link : LinksOf(members)) {
    std::ranges::replace(parts, int{parts[link.reader]}, int{parts[link.writer]});
  }
  return members.size() > 1 && std::ranges::count(parts, parts[0]) == std::ssize(parts);
}

}  // namespace

const Local* Group::FindLocal(ValueId buffer) const {
  const auto local = std::ranges::find(locals, buffer, &Local::buffer);
  return local == locals.end() ? nullptr : &*local;
}

GroupFinder::GroupFinder(const Module& module, const Graph& graph)
    : module_(module), graph_(graph) {
  for (const Node& node : graph.nodes) calls_.push_back(BandedCallOf(module, *node.op));
}

// Whether the node after `span` can join it. Bands of different calls interleave, so two of them
// may share a buffer only to read it, as scratch, or as one's result and the other's rows.
std::optional<std::string> GroupFinder::WhyNotNext(Span span) const {
  const Op& op = *graph_.nodes[span.end].op;
  const std::optional<BandedCall>& banded = calls_[span.end];
  const std::string name = op.kind == OpKind::kCall ? "@" + op.name : std::string(OpName(op));
  if (!banded && op.kind != OpKind::kFill) return name + " cannot be cut into bands";
  for (size_t v = 0; v < op.views.size(); ++v) {
    const View& view = op.views[v];
    const Buffer& buffer = graph_.buffers[view.buffer];
    for (auto user = std::ranges::lower_bound(buffer.users, span.first); *user < span.end; ++user) {
      if (banded && !calls_[*user]) continue;
      const std::vector<View>& earlier = graph_.nodes[*user].op->views;
      for (size_t e = 0; e < earlier.size(); ++e) {
        const Mode mode = earlier[e].mode;
        const bool is_shared = mode == view.mode && (mode == Mode::kIn || mode == Mode::kScratch);
        if (earlier[e].buffer != view.buffer || is_shared) continue;
        const std::string tensor = NameOf(module_.function, view.buffer);
        if (view.mode != Mode::kIn) return absl::StrCat(name, " overwrites ", tensor);
        if (!calls_[*user]->Produces(e, buffer.size) ||
            std::ranges::count(earlier, view.buffer, &View::buffer) > 1) {
          return absl::StrCat(tensor, " is not written row by row");
        }
        if (!banded->rows[v]) return absl::StrCat(name, " does not read ", tensor, " row by row");
      }
    }
  }
  return std::nullopt;
}

int GroupFinder::LongestRun(int first) const {
  Span span = {first, first};
  while (span.end < std::ssize(calls_) && span.size() < kMaxGroupNodes && !WhyNotNext(span)) {
    ++span.end;
  }
  return span.size();
}

std::optional<std::string> GroupFinder::Obstacle(Span span) const {
  if (span.size() > kMaxGroupNodes)
    return absl::StrCat("the limit is ", kMaxGroupNodes, " calls and fills");
  for (int end = span.first; end < span.end; ++end) {
    if (auto reason = WhyNotNext({span.first, end})) return reason;
  }
  if (!AreConnected(MembersOf(span))) return "no tensor joins it to them";
  return std::nullopt;
}

std::vector<Member> GroupFinder::MembersOf(Span span) const {
  std::vector<Member> members;
  for (int node = span.first; node < span.end; ++node) {
    if (calls_[node]) members.push_back({.node = node, .banded = &*calls_[node]});
  }
  return members;
}

std::vector<int64_t> GroupFinder::BandHeights(Span span, int64_t threads) const {
  const std::vector<Member> members = MembersOf(span);
  if (!calls_[span.first] || !calls_[span.end - 1] || !AreConnected(members)) return {};
  std::vector<int64_t> heights;
  for (int64_t height = 1; 2 * height <= TallestImage(members); height += 1 + height / 3) {
    heights.push_back(height);
  }
  // Those that give each thread one band, or two.
  for (const int64_t bands : {threads, 2 * threads}) {
    const int64_t height = DivideUp(TallestImage(members), bands);
    const auto place = std::ranges::lower_bound(heights, height);
    if (threads > 1 && (place == heights.end() || *place != height)) heights.insert(place, height);
  }
  return heights;
}

std::optional<Group> GroupFinder::Schedule(Span span, int64_t height) const {
  return GroupScheduler(graph_, span, MembersOf(span)).Run(height);
}

}  // namespace sluice::planner
