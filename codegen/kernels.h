// Takes functions from a backend's bitcode, and specialises its kernels.
//
// Bitcode for WebAssembly stands for any target with pointers of its width. Bitcode for another
// architecture is skipped. The first module that defines a name wins.

#ifndef CODEGEN_KERNELS_H_
#define CODEGEN_KERNELS_H_

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "codegen/machine.h"
#include "core/ir/ir.h"

namespace sluice::codegen {

struct Callee {
  const Extern* declaration = nullptr;
  llvm::Function* function = nullptr;
};
// The externs that the program calls, by name.
using Callees = std::map<std::string, Callee>;

// Adds the externs that the program calls and the backend does not define, as `code` has them or as
// declarations.
absl::Status AddUserCallees(const Module& module, llvm::Module& code, Callees& callees);

// Adds to `code`, as local functions, the externs of `module` that name a kernel. One with
// constants is a copy of its kernel with the helpers inlined and those constants folded.
absl::StatusOr<Callees> AddKernels(const Module& module, std::span<const std::string_view> bitcode,
                                   Machine& machine, llvm::Module& code);

// Adds to `code` the backend's function of this name and type.
absl::Status AddRuntimeFunction(const std::string& name, llvm::FunctionType* type,
                                std::span<const std::string_view> bitcode, Machine& machine,
                                llvm::Module& code);

// A module that exports those of `names` that `bitcode` defines, and nothing else.
absl::StatusOr<std::unique_ptr<llvm::Module>> ExtractFunctions(
    const std::set<std::string>& names, std::span<const std::string_view> bitcode,
    Machine& machine);

// Makes every definition local but those in `exported`.
void Internalize(llvm::Module& code, const std::set<std::string>& exported, const Machine& machine);

// Declares `name` as a function that is defined elsewhere. A local of that name gets another.
llvm::Function* DeclareFunction(llvm::Module& code, const std::string& name);

}  // namespace sluice::codegen

#endif  // CODEGEN_KERNELS_H_
