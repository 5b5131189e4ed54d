// What the host and the device agree on about each grid.

#ifndef CODEGEN_GRID_ENTRIES_H_
#define CODEGEN_GRID_ENTRIES_H_

#include <string>
#include <vector>

#include "codegen/interface.h"
#include "core/ir/ir.h"

namespace sluice::codegen {

struct GridEntry {
  const Op* grid = nullptr;
  std::string name;
  std::vector<ValueId> arguments;  // The scalars and buffers that come from the host.
};

std::vector<GridEntry> GridEntriesOf(const Function& function, const Interface& interface);

}  // namespace sluice::codegen

#endif  // CODEGEN_GRID_ENTRIES_H_
