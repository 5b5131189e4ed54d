// Emits a `parallel` loop as a function that runs one task, and a fork that calls it.
//
//   void task(slots, k) {
//     for (n = k; n < trips; n += tasks) {
//       iteration n; at an abort, note its status and n, and return
//     }
//   }
//   store the scalars that the body uses
//   if (count > 1 && run) run(context, task, slots, count); else for (k < count) task(slots, k);
//   if (a task noted a status) return the one with the least n
//
// A task reads the run's slots in place, and writes only its own two, so it needs no atomics.

#ifndef CODEGEN_TASKS_H_
#define CODEGEN_TASKS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "codegen/functions.h"
#include "codegen/interface.h"
#include "codegen/kernels.h"
#include "codegen/op_emitter.h"
#include "codegen/storage.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::codegen {

class TaskEmitter {
 public:
  TaskEmitter(const Module& module, const Target& target, const Interface& interface,
              const Callees& callees, Storage& storage, llvm::Module& code);

  // `caller` emits through `builder`, in a function that has `slots`.
  absl::Status EmitFork(const Op& loop, OpEmitter& caller, Builder& builder, llvm::Value* slots);

  // Sets the slots that forks read, at the start of a run. `threads` is its NAME_threads, which
  // may be null then, and is null here if the interface has none.
  void EmitSetUp(Builder& builder, llvm::Value* slots, llvm::Value* threads) const;

  // Of the task functions.
  const std::set<std::string>& names() const { return names_; }

 private:
  struct Task {
    llvm::Function* function = nullptr;
    std::map<int64_t, llvm::Value*> scalars;  // The caller's, by the slot that it expects them in.
    bool may_abort = false;
    absl::Status status;
  };

  Task EmitTask(const Op& loop, OpEmitter& caller);
  llvm::Value* Capture(llvm::Value* scalar, Task& task, StorageReader& reader);
  // Makes `emitter` note the status of an abort, and that it was in iteration `number`.
  void NoteAborts(Task& task, OpEmitter& emitter, Builder& builder, llvm::Value* index,
                  llvm::Value* number) const;
  void EmitCalls(llvm::Function* task, llvm::Value* count, OpEmitter& caller, Builder& builder,
                 llvm::Value* slots) const;
  void EmitJoin(int64_t tasks, Builder& builder, llvm::Value* slots);
  llvm::Function* FirstErrorFunction();
  llvm::FunctionType* TaskType() const;

  const Module& module_;
  const Target& target_;
  const Interface& interface_;
  const Callees& callees_;
  Storage& storage_;
  llvm::Module& code_;
  llvm::IntegerType* const index_type_;
  const int64_t most_tasks_;

  int64_t threads_slot_ = 0;  // The two fields of NAME_threads.
  // A slot for each task. An abort ends the run, so statuses are cleared only at its start.
  int64_t status_slots_ = 0;
  int64_t number_slots_ = 0;
  std::vector<int64_t> scalar_slots_;  // Every fork uses the same.
  llvm::Function* first_error_ = nullptr;
  std::set<std::string> names_;
};

}  // namespace sluice::codegen

#endif  // CODEGEN_TASKS_H_
