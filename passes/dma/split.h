// Cuts a copy between two strided views into the transfers that one descriptor can hold.

#ifndef PASSES_DMA_SPLIT_H_
#define PASSES_DMA_SPLIT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::dma {

// In bytes.
struct Sides {
  Expr source;
  Expr destination;
};

// More than any field holds, and small enough that the product of two cannot overflow.
inline constexpr int64_t kUnbounded = int64_t{1} << 31;

// A count that may be known only at run time, and the most it can be.
struct Count {
  Expr value;
  int64_t bound = kUnbounded;
};

struct Dimension {
  Count extent;
  Sides stride;
};

// Innermost first, with neighbours merged where neither view has a gap between them. The first
// counts bytes, and has strides of 1.
std::vector<Dimension> MergedDimensions(const Function& function, const View& source,
                                        const View& destination);

// `rows` runs of `width` bytes. Neither is 0.
struct Transfer {
  Sides offset;  // From the first byte of each view.
  Expr width;
  Expr rows = 1;
  Sides stride;  // Meaningless if `rows` is the constant 1.
};

// A transfer, or a loop or a branch around others.
struct TransferNode {
  enum class Kind : uint8_t {
    kTransfer,
    kRepeat,  // Runs `body` with `index` from 0 to `value`.
    kChoose,  // Runs `body` if `value` is not 0, and `otherwise` if it is.
  };
  Kind kind = Kind::kTransfer;
  Transfer transfer;
  Expr value;
  ValueId index = -1;
  std::vector<TransferNode> body;
  std::vector<TransferNode> otherwise;
};

// Adds the indices of its loops to `function`.
std::vector<TransferNode> SplitCopy(const View& source, const View& destination,
                                    const DmaEngine& engine, Function& function);

}  // namespace sluice::dma

#endif  // PASSES_DMA_SPLIT_H_
