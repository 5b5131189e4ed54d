#include "backends/sim/layers.h"

#include <cstdint>

#include "absl/strings/numbers.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace sluice::sim {

std::vector<LayerMark> FindLayerMarks(const std::vector<Symbol>& symbols) {
  std::vector<LayerMark> marks;
  for (const Symbol& symbol : symbols) {
    absl::string_view name = symbol.name;
    int32_t layer = 0;
    if (absl::ConsumePrefix(&name, "sluice.layer.") &&
        absl::SimpleAtoi(name.substr(0, name.find('.')), &layer) && layer >= 0) {
      marks.push_back({static_cast<uint32_t>(symbol.address), layer});
    }
  }
  return marks;
}

void ReportTiming(const std::vector<RunCounters>& layers, const std::vector<Span>& timeline,
                  RunResult& result) {
  result.layers.assign(layers.begin() + 1, layers.end());
  for (const RunCounters& layer : layers) result.total += layer;
  for (const Span& span : timeline) {
    result.trace.push_back({.kind = static_cast<TraceEvent::Kind>(span.kind),
                            .layer = span.layer,
                            .start = static_cast<int64_t>(span.begin),
                            .cycles = static_cast<int64_t>(span.end - span.begin),
                            .bytes = static_cast<int64_t>(span.bytes),
                            .thread = span.thread});
  }
}

}  // namespace sluice::sim
