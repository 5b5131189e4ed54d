#include "backends/hexagon/select/routing.h"

#include <array>
#include <bitset>
#include <tuple>

#include "backends/hexagon/kernels/constants.h"

namespace sluice::hexagon {
namespace {

using Lanes = std::bitset<kVectorBytes>;

constexpr int kStages = 7;
constexpr uint8_t kGivesLane = 0x80;

// In each stage of a network, a lane keeps its byte or takes that of the lane one bit of its number
// away. So there is one path from any lane to any other, and paths that disagree cannot both be
// had.
class Switches {
 public:
  explicit Switches(Network network) : network_(network) {}

  bool Connect(int32_t from, int32_t to) {
    for (const bool commit : {false, true}) {
      int32_t lane = to;
      for (int stage = 0; stage < kStages; ++stage) {  // From the last to the first.
        const int bit = 1 << (network_ == Network::kDelta ? stage : kStages - 1 - stage);
        const int cross = (lane ^ from) & bit;
        if ((taken_[lane] & bit) != 0 && (controls_[lane] & bit) != cross) return false;
        if (commit) {
          taken_[lane] |= bit;
          controls_[lane] |= cross;
        }
        lane ^= cross;
      }
    }
    controls_[to] |= kGivesLane;
    lanes_.set(to);
    crosses_ = crosses_ || from != to;
    return true;
  }

  Network network() const { return crosses_ ? network_ : Network::kNone; }
  const Lanes& lanes() const { return lanes_; }
  const std::array<uint8_t, kVectorBytes>& controls() const { return controls_; }

 private:
  Network network_;
  std::array<uint8_t, kVectorBytes> controls_ = {};
  std::array<uint8_t, kVectorBytes> taken_ = {};
  Lanes lanes_;
  bool crosses_ = false;
};

}  // namespace

std::optional<Routing> RouteLanes(std::span<const Displacement> sources, int64_t max_terms) {
  Routing routing;
  for (Lanes done; done.count() < sources.size();) {
    if (std::ssize(routing.terms) == max_terms) return std::nullopt;
    Displacement start = {INT32_MAX, INT32_MAX};
    for (size_t lane = 0; lane < sources.size(); ++lane) {
      const Displacement& source = sources[lane];
      if (!done[lane] &&
          std::tie(source.planes, source.bytes) < std::tie(start.planes, start.bytes)) {
        start = source;
      }
    }
    Switches forward(Network::kDelta);
    Switches reverse(Network::kReverseDelta);
    for (size_t lane = 0; lane < sources.size(); ++lane) {
      const int64_t from = int64_t{sources[lane].bytes} - start.bytes;
      if (done[lane] || sources[lane].planes != start.planes || from >= kVectorBytes) continue;
      forward.Connect(from, lane);
      reverse.Connect(from, lane);
    }
    const Switches& best = reverse.lanes().count() > forward.lanes().count() ? reverse : forward;
    done |= best.lanes();
    routing.terms.push_back({start, best.network()});
    routing.controls.append(best.controls().begin(), best.controls().end());
  }
  return routing;
}

}  // namespace sluice::hexagon
