// The conflict graph, which the exact search walks: the buffers that are live together with each.

#ifndef PASSES_MEMORY_PACK_CONFLICTS_H_
#define PASSES_MEMORY_PACK_CONFLICTS_H_

#include <cstdint>
#include <vector>

#include "passes/memory/pack/sections.h"

namespace sluice::pack {

struct Conflicts {
  struct Neighbour {
    int buffer;
    int64_t above;  // How far above this buffer it starts, if it is above,
    int64_t below;  // and how far below, if not.
  };

  struct Item {
    Span span;
    // Buffers of one kind can swap places when one lies right on the other.
    int kind = 0;
    std::vector<Neighbour> neighbours;
  };

  // The size of the tables, which grows with the square of the live buffers.
  static int64_t Entries(const Sections& sections);

  explicit Conflicts(const Sections& sections);

  int64_t Top(const Piece& piece) const { return AlignUp(piece.top, granule); }

  // Divides every offset of a lowered packing.
  int64_t granule = 0;
  // Whether some buffer is absent in the middle of its span.
  bool has_holes = false;
  // False if a window was widened down to its buffer's first byte, which
  // loses the packings that put something under it.
  bool exact = true;
  std::vector<Item> items;
  std::vector<std::vector<int>> members;  // By section.
};

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_CONFLICTS_H_
