// Shows and compares tensors' values.

#ifndef TOOLS_TENSORS_COMPARE_H_
#define TOOLS_TENSORS_COMPARE_H_

#include <string>

#include "tools/tensors/spec.h"

namespace sluice::tensors {

// Its title and first values, on one line.
std::string Preview(const Spec& spec, const std::string& bytes);

// Empty if they match: integers exactly, and floats within 1e-5 + 1e-4 * |expected|. Otherwise
// "in 3 of 10 values, by at most 2", and a line for each of the first few and for the worst.
std::string Difference(const Spec& spec, const std::string& actual, const std::string& expected);

// " within ..." for floats; nothing for integers.
std::string ToleranceNote(const Spec& spec);

}  // namespace sluice::tensors

#endif  // TOOLS_TENSORS_COMPARE_H_
