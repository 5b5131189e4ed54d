// Finds the layers of a linked program for a timing model, and reports what it counted.

#ifndef BACKENDS_SIM_LAYERS_H_
#define BACKENDS_SIM_LAYERS_H_

#include <vector>

#include "backends/sim/symbols.h"
#include "backends/sim/timeline.h"
#include "core/pass/backend.h"
#include "core/pass/run_counters.h"

namespace sluice::sim {

// The code generator puts the label "sluice.layer.N.ID" before each call of layer N.
std::vector<LayerMark> FindLayerMarks(const std::vector<Symbol>& symbols);

// Sets the result's total, layers and trace. `layers` is laid out as by CountersFor.
void ReportTiming(const std::vector<RunCounters>& layers, const std::vector<Span>& timeline,
                  RunResult& result);

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_LAYERS_H_
