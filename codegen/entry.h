// Emits the functions that a library exports, and the pools that it holds.

#ifndef CODEGEN_ENTRY_H_
#define CODEGEN_ENTRY_H_

#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "codegen/interface.h"
#include "codegen/kernels.h"
#include "codegen/machine.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::codegen {

std::set<std::string> ExportedNames(const Interface& interface);

// Declares NAME_profile, or checks the definition that was linked. Call it before AddEntryPoints.
absl::Status DeclareProfileFunction(const Interface& interface, llvm::Module& code);

// Returns the names of the functions that run tasks. With a device, AddLaunchRuntime comes first.
absl::StatusOr<std::set<std::string>> AddEntryPoints(const Module& module, const Target& target,
                                                     const Interface& interface,
                                                     const Callees& callees,
                                                     std::string_view device_image,
                                                     llvm::Module& code);

}  // namespace sluice::codegen

#endif  // CODEGEN_ENTRY_H_
