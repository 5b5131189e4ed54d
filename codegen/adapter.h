// Gives a runner's harness fixed names to call a library by.

#ifndef CODEGEN_ADAPTER_H_
#define CODEGEN_ADAPTER_H_

#include <cstdint>

#include "codegen/functions.h"
#include "codegen/interface.h"

namespace sluice::codegen {

// The NAME_profile that the adapter defines, if any.
enum class ProfileStub : uint8_t { kNone, kEmpty, kCallsHook };

// Defines the functions that core/pass/backend.h lists, in terms of the library's.
//
// A runner knows nothing of state, which travels as one more output. sluice_map makes that output
// the state block, and with `reset` calls NAME_reset on it.
void AddRunAdapter(const Interface& interface, ProfileStub stub, bool reset, llvm::Module& code);

}  // namespace sluice::codegen

#endif  // CODEGEN_ADAPTER_H_
