// The part of a run's summary that says which layers took the time.

#ifndef TOOLS_CLI_LAYER_TABLE_H_
#define TOOLS_CLI_LAYER_TABLE_H_

#include <string>

#include "tools/report/report.pb.h"

namespace sluice::cli {

// The slowest few layers, and the sum of the rest. With a board's figures it lists every layer, in
// the program's order. Empty if the cycles are not split between layers.
std::string LayerTable(const report::Report& report);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_LAYER_TABLE_H_
