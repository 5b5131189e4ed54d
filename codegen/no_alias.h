// Tells LLVM what the checker has proved of a kernel's pointers, as `restrict` would.

#ifndef CODEGEN_NO_ALIAS_H_
#define CODEGEN_NO_ALIAS_H_

#include <set>
#include <string>

#include "codegen/kernels.h"
#include "codegen/machine.h"

namespace sluice::codegen {

// A view that a call writes is disjoint from its other views, unless `inplace` pairs the two. So
// each pointer that is in no such pair becomes `noalias`, in the linked definitions of `checked`.
//
//   extern @f(in i8[4], in i8[4], out i8[4] inplace(0))    f(a, noalias b, c)
//
// A function that touches other memory is left alone: it may have kept a pointer to a view there.
// The proof is only of the program's own calls. If other code can call the function too, `callees`
// gets a copy. Call it once the module is internalised, and before those calls are emitted.
// Returns whether it marked any.
bool MarkDisjointViews(const std::set<std::string>& checked, const Machine& machine,
                       Callees& callees);

}  // namespace sluice::codegen

#endif  // CODEGEN_NO_ALIAS_H_
