// One run of a program as a graph: each computation, with the origin of every byte that it reads.
// Copies, buffers and loops leave no mark on it.

#ifndef CORE_CHECK_VALUES_TRACE_H_
#define CORE_CHECK_VALUES_TRACE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/check/effort.h"
#include "core/check/findings.h"
#include "core/check/path.h"
#include "core/check/values/contents.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/ir.h"

namespace sluice::check {

struct Operand {
  ElementType element = ElementType::kI8;
  Numbers extents;
  Contents contents;  // Empty unless the node reads it.
};

// One execution of something whose result is known only at run time. A scalar that is not known is
// labelled with the index of its node.
struct Node {
  enum class Kind : uint8_t {
    kCall,        // Or an op of a plugin's. An operand for each view.
    kLoad,        // One operand.
    kFill,        // Or a store, of an unknown scalar. One operand.
    kGather,      // A view of its operand, a read-only buffer. Its scalars: the starts, the first
                  // stride.
    kArithmetic,  // `form`, whose value k is scalar k.
    kParameter,   // Its scalar is the parameter's position.
    kAbort,       // Its scalar is the status, which may be other than 0.
  };
  Kind kind = Kind::kCall;
  const Op* op = nullptr;          // Null for a parameter.
  const Extern* callee = nullptr;  // Null unless the op is a call.
  Expr form;
  absl::InlinedVector<Scalar, 2> scalars;
  std::vector<Operand> operands;
  absl::InlinedVector<Binding, 2> when;
};

// A constant, or one element that a `fill` or a `store` repeats.
struct Literal {
  const Op* op = nullptr;
  std::string_view blob;
  int64_t value = 0;
  int64_t element_bytes = 0;  // 0 for a constant.

  uint8_t At(int64_t offset) const {
    return element_bytes == 0 ? blob[offset] : value >> (8 * (offset % element_bytes));
  }
};

struct Trace {
  const Module* module = nullptr;
  std::vector<Node> nodes;  // In the order of execution.
  std::vector<Literal> literals;
  std::vector<Contents> outputs;  // By parameter, at the end; empty for one that is not written.
  // Why the trace is not whole, if it is not.
  std::optional<Diagnostic> obstacle;
};

inline constexpr char kTooLong[] = "the program is too long to follow";

// It takes the path on which no run-time status aborts. It fails if a view is out of bounds.
absl::StatusOr<Trace> TraceOf(const Module& module, Effort& effort);

}  // namespace sluice::check

#endif  // CORE_CHECK_VALUES_TRACE_H_
