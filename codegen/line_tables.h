// Carries the line tables of linked sources through to the object, so that a runner can turn the
// address of a fault into a function and a line.

#ifndef CODEGEN_LINE_TABLES_H_
#define CODEGEN_LINE_TABLES_H_

#include "llvm/IR/Module.h"

namespace sluice::codegen {

// LLVM drops the lines of what it inlines into a function that has none. So this puts all such
// functions at line 0. Call it before optimising.
void ExtendLineTables(llvm::Module& code);

// Gives each call of a trap function (see trap_symbol.h) a copy of its own, at the call's line.
// Call it after optimising, when the call's location also says what it was inlined into.
void LocateTraps(llvm::Module& code);

}  // namespace sluice::codegen

#endif  // CODEGEN_LINE_TABLES_H_
