// Joins a formula with the arithmetic around it, so that nothing passes through memory between
// them. The work is rows; an operator gives a value for each element, or one for each row.
//
//   mean(x) -> m;  formula((x - m)^2) -> d;  mean(d) -> v;  lookup(v) -> r;  mul(x, r) -> y
//       =>   formula(x * table[mean((x - mean(x))^2)]) -> y

#ifndef PASSES_FUSE_CHAINS_H_
#define PASSES_FUSE_CHAINS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/tensor/tensor.h"

namespace sluice::fuse {

// An operator that may be done later than it stands, and whose output need not exist.
struct Source {
  const tensor::AnyOperator* op = nullptr;
  int64_t position = 0;
  int64_t reads = 0;  // Of its output, by all operators.
};

struct Chain {
  tensor::Formula formula;
  std::vector<int64_t> absorbed;  // Positions.
};

// The longest chain that ends with `last`, if it has a formula and something else.
std::optional<Chain> FindChain(const tensor::AnyOperator& last,
                               absl::FunctionRef<std::optional<Source>(ValueId)> source_of);

}  // namespace sluice::fuse

#endif  // PASSES_FUSE_CHAINS_H_
