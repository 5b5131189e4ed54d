#ifndef TOOLS_DRIVER_IGNORED_ATTRIBUTES_H_
#define TOOLS_DRIVER_IGNORED_ATTRIBUTES_H_

#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice {

// A warning for each attribute that stands where nothing reads it: one of another op's, or on a
// tensor op a misspelt one. Version 1 of the format accepts them, so they cannot be errors.
std::vector<Remark> FindIgnoredAttributes(const Module& module);

}  // namespace sluice

#endif  // TOOLS_DRIVER_IGNORED_ATTRIBUTES_H_
