// Where a program departs from its source, and the words for it.

#ifndef CORE_CHECK_VALUES_DIFFERENCE_H_
#define CORE_CHECK_VALUES_DIFFERENCE_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/check/path.h"
#include "core/check/values/contents.h"
#include "core/check/values/trace.h"
#include "core/check/values/whole_call.h"

namespace sluice::check {

inline constexpr int32_t kNoNode = -1;

// A place where the program uses a value, with what it has there and what the source has.
struct Use {
  enum class Kind : uint8_t {
    kByte,    // Of the node's operand `position`; without a node, of that parameter on return.
    kScalar,  // The node's scalar `position`.
    kNode,    // All of the node. Either side's may be missing.
  };
  Kind kind = Kind::kNode;
  int32_t node = kNoNode;  // The program's.
  int32_t source_node = kNoNode;
  int32_t position = 0;
  int32_t offset = 0;  // Of a byte.
  Origin byte;
  Origin source_byte;
  int64_t progress = kAllPoints;  // Of the operand that `source_byte` is from.
  Scalar source_scalar;
};

// The index in each dimension of the element that holds a byte of a dense array.
Numbers IndicesOf(int64_t offset, ElementType element, std::span<const int64_t> extents);

// The error for a use at which the two differ.
absl::Status DescribeDifference(const Trace& program, const Trace& source, const Use& use);

}  // namespace sluice::check

#endif  // CORE_CHECK_VALUES_DIFFERENCE_H_
