// Translates expressions and ops to LLVM IR, within one function.

#ifndef CODEGEN_OP_EMITTER_H_
#define CODEGEN_OP_EMITTER_H_

#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "codegen/kernels.h"
#include "core/ir/ir.h"
#include "core/ir/views.h"
#include "core/target/target.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice::codegen {

class OpEmitter {
 public:
  using Values = std::vector<llvm::Value*>;
  using LoopBody = absl::FunctionRef<Values(llvm::Value* index, const Values& carried)>;
  // Gives a buffer's address, or a scalar that was defined outside this function.
  using Resolver = std::function<llvm::Value*(ValueId)>;

  // It emits at the builder's position, in a function that returns a 32-bit status. `aligns` has,
  // by ValueId, what each buffer's address is known to be a multiple of.
  OpEmitter(const Module& module, const Target& target, const Callees& callees,
            std::span<const llvm::Align> aligns, llvm::IRBuilder<>& builder, Resolver resolve);

  // `before` may emit code ahead of each op, in any region.
  void BeforeEachOp(std::function<void(const Op&)> before) { before_ = std::move(before); }
  // `fork` emits each parallel loop. Without it, they run in turn.
  void OnFork(std::function<absl::Status(const Op&)> fork) { fork_ = std::move(fork); }
  // `leave` ends the builder's block, in place of returning a status.
  void OnReturn(std::function<void(llvm::Value*)> leave) { leave_ = std::move(leave); }

  void Emit(std::span<const Op> ops);
  llvm::Value* Emit(const Expr& expr);
  void ReturnIf(llvm::Value* condition, llvm::Value* status);
  // `body` returns the next carried values. This returns the last.
  Values EmitLoop(llvm::Value* lower, llvm::Value* upper, int64_t step, const Values& first,
                  LoopBody body);
  // Runs the iterations of either kind of loop in turn.
  void EmitFor(const Op& op);
  llvm::Value* EmitTripCount(const Op& loop);
  // The body of a loop that carries nothing, for one iteration. The first is number 0.
  void EmitIteration(const Op& loop, llvm::Value* number);

  // The first error so far. After one, the emitted code is of no use.
  const absl::Status& status() const { return status_; }

 private:
  using RunBody = absl::FunctionRef<void(const Values& addresses, llvm::Value* bytes)>;

  void Fail(const std::string& text);
  void Define(std::span<const ValueId> ids, const Values& values);

  Values EmitAll(std::span<const Expr> exprs);
  llvm::Value* EmitAs(const Expr& expr, llvm::Type* type);
  llvm::Value* EmitDivision(bool remainder, llvm::Value* dividend, const Expr& divisor);
  llvm::Value* Address(const View& view);
  llvm::IntegerType* ElementOf(const View& view);
  // Of every element. With `as`, that may be less than its size.
  llvm::Align AlignOf(const View& view);

  void EmitOp(const Op& op);
  void CheckCoreAccess(const Op& op);
  void EmitIf(const Op& op);
  void EmitAbortIf(const Op& op);
  // Calls `body` for each run of bytes that has no gaps in any of the views, which have one shape.
  void EmitRuns(std::span<const View> views, RunBody body);
  void EmitFill(const Op& op);
  Values EmitArguments(const Op& call, const Extern& declaration);
  void EmitCall(const Op& op);

  const Module& module_;
  const Target& target_;
  const Callees& callees_;
  const std::span<const llvm::Align> aligns_;
  llvm::IRBuilder<>& builder_;
  const Resolver resolve_;
  std::function<void(const Op&)> before_;
  std::function<absl::Status(const Op&)> fork_;
  std::function<void(llvm::Value*)> leave_;
  llvm::IntegerType* const index_type_;
  std::map<ValueId, llvm::Value*> scalars_;
  Location location_;
  absl::Status status_;
};

}  // namespace sluice::codegen

#endif  // CODEGEN_OP_EMITTER_H_
