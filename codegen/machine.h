// LLVM, set up for one target: its optimiser and its code generator.

#ifndef CODEGEN_MACHINE_H_
#define CODEGEN_MACHINE_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/target/target.h"

namespace llvm {
class Function;
class FunctionType;
class LLVMContext;
class Module;
class TargetMachine;
class Triple;
namespace cl {
class Option;
}
}  // namespace llvm

namespace sluice::codegen {

// Called each time a function is done, to show progress.
using FunctionDone = std::function<void()>;

class Machine {
 public:
  // Calls `body` with a Machine. LLVM's fatal errors and crashes come back as a status.
  static absl::Status With(const Target& target, absl::FunctionRef<absl::Status(Machine&)> body);
  ~Machine();

  const Target& target() const { return target_; }
  const llvm::Triple& triple() const;
  llvm::LLVMContext& context() const { return *context_; }
  int pointer_bits() const;
  // What clang needs, beside the triple, cpu and features, for code that links with this machine's.
  const std::vector<std::string>& abi_flags() const { return abi_flags_; }

  std::unique_ptr<llvm::Module> NewModule(const std::string& name) const;
  // Gives `module` this target's triple and data layout.
  void Adopt(llvm::Module& module) const;
  // Whether code for `other` can run here.
  bool IsCompatible(const llvm::Triple& other) const;
  // Whether the code generator may call a function of this name of its own accord.
  bool IsBuiltinName(const std::string& name) const;

  // From now on, Optimize does not carry a loaded value into a loop's next iteration, unless the
  // target's options say so. A stencil that is so rewritten vectorises badly, or not at all.
  void KeepLoadsInLoops();

  // Promotes locals to registers and folds constants, but leaves loops alone.
  void Simplify(llvm::Function& function) const;
  // Records in each function's attributes which memory it may touch. It also simplifies and exports
  // them all, so pass a copy.
  void InferMemoryEffects(llvm::Module& module) const;
  // With `sanitize_threads`, the result calls ThreadSanitizer's runtime at each access.
  absl::Status Optimize(llvm::Module& module, bool sanitize_threads,
                        const FunctionDone& done = nullptr);
  // Each function gets a section of its own, and its frame's size is recorded in .stack_sizes.
  absl::StatusOr<std::string> EmitObject(llvm::Module& module, const FunctionDone& done = nullptr);
  absl::StatusOr<std::string> EmitAssembly(const llvm::Module& module);

  // The errors that LLVM has reported since the last call.
  absl::Status TakeErrors();

 private:
  explicit Machine(const Target& target);
  absl::Status SetUp();
  absl::Status SetOptions(const llvm::Triple& triple);
  absl::Status TargetError(const std::string& text) const;
  absl::StatusOr<std::string> Emit(llvm::Module& module, bool assembly, const FunctionDone& done);

  const Target& target_;
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  std::vector<llvm::cl::Option*> changed_options_;
  std::vector<std::string> abi_flags_;
  std::string errors_;
};

}  // namespace sluice::codegen

#endif  // CODEGEN_MACHINE_H_
