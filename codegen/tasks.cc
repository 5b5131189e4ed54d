#include "codegen/tasks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/ir/ops.h"
#include "llvm/IR/ConstantRange.h"

namespace sluice::codegen {
namespace {

using llvm::BasicBlock;
using Values = OpEmitter::Values;

constexpr int64_t kThreadsFields = 2;

llvm::Value* SlotOfTask(Builder& builder, llvm::Value* slots, int64_t first, llvm::Value* task) {
  return builder.CreateInBoundsGEP(builder.getPtrTy(), Field(builder, slots, first), task);
}

}  // namespace

TaskEmitter::TaskEmitter(const Module& module, const Target& target, const Interface& interface,
                         const Callees& callees, Storage& storage, llvm::Module& code)
    : module_(module),
      target_(target),
      interface_(interface),
      callees_(callees),
      storage_(storage),
      code_(code),
      index_type_(code.getDataLayout().getIntPtrType(code.getContext())),
      most_tasks_(MostTasks(module.function)) {
  if (most_tasks_ == 1) return;
  threads_slot_ = storage.AddSlots(kThreadsFields);
  status_slots_ = storage.AddSlots(most_tasks_);
  number_slots_ = storage.AddSlots(most_tasks_);
}

void TaskEmitter::EmitSetUp(Builder& builder, llvm::Value* slots, llvm::Value* threads) const {
  if (most_tasks_ == 1) return;
  llvm::Value* zero = llvm::ConstantInt::get(index_type_, 0);
  for (int64_t task = 0; task < most_tasks_; ++task) {
    builder.CreateStore(zero, Field(builder, slots, status_slots_ + task));
  }
  if (threads == nullptr) return;
  builder.CreateStore(zero, Field(builder, slots, threads_slot_));
  BasicBlock* lent = NewBlock(builder, "lent");
  BasicBlock* after = NewBlock(builder, "set_up");
  builder.CreateCondBr(builder.CreateIsNotNull(threads), lent, after);
  builder.SetInsertPoint(lent);
  for (int64_t i = 0; i < kThreadsFields; ++i) {
    llvm::Value* field = builder.CreateLoad(builder.getPtrTy(), Field(builder, threads, i));
    builder.CreateStore(field, Field(builder, slots, threads_slot_ + i));
  }
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

absl::Status TaskEmitter::EmitFork(const Op& loop, OpEmitter& caller, Builder& builder,
                                   llvm::Value* slots) {
  const Task task = EmitTask(loop, caller);
  for (const auto& [slot, scalar] : task.scalars) {
    builder.CreateStore(scalar, Field(builder, slots, slot));
  }
  llvm::Value* trips = caller.EmitTripCount(loop);
  llvm::Value* count =
      builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, trips, caller.Emit(Expr(TasksOf(loop))));
  EmitCalls(task.function, count, caller, builder, slots);
  if (task.may_abort) EmitJoin(TasksOf(loop), builder, slots);
  return task.status;
}

llvm::FunctionType* TaskEmitter::TaskType() const {
  Builder types(code_.getContext());
  return llvm::FunctionType::get(types.getVoidTy(), {types.getPtrTy(), types.getInt32Ty()}, false);
}

TaskEmitter::Task TaskEmitter::EmitTask(const Op& loop, OpEmitter& caller) {
  const int64_t tasks = TasksOf(loop);
  const std::string name = absl::StrCat(interface_.name, ".task", names_.size());
  names_.insert(name);
  Builder builder(code_.getContext());
  Task task = {.function = StartFunction(code_, name, TaskType(), builder)};
  KeepApart(*task.function);
  task.function->addParamAttr(
      1, llvm::Attribute::get(code_.getContext(), llvm::Attribute::Range,
                              llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, tasks))));
  llvm::Value* index = builder.CreateZExt(task.function->getArg(1), index_type_);

  StorageReader reader(module_.function, storage_, builder, index);
  OpEmitter emitter(module_, target_, callees_, storage_.aligns, builder, [&](ValueId id) {
    if (module_.function.IsBuffer(id)) return reader.Resolve(id);
    return Capture(caller.Emit(Expr::Value(id)), task, reader);
  });
  const auto iteration = [&](llvm::Value* number, const Values&) {
    NoteAborts(task, emitter, builder, index, number);
    emitter.EmitIteration(loop, number);
    return Values();
  };
  llvm::Value* trips = emitter.EmitTripCount(loop);
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(trips);
  if (known != nullptr && known->getSExtValue() <= tasks) {
    iteration(index, {});
  } else {
    emitter.EmitLoop(index, trips, tasks, {}, iteration);
  }
  builder.CreateRetVoid();
  task.status = emitter.status();
  return task;
}

llvm::Value* TaskEmitter::Capture(llvm::Value* scalar, Task& task, StorageReader& reader) {
  if (llvm::isa<llvm::Constant>(scalar)) return scalar;
  auto known =
      std::ranges::find_if(task.scalars, [&](const auto& s) { return s.second == scalar; });
  if (known == task.scalars.end()) {
    if (task.scalars.size() == scalar_slots_.size()) scalar_slots_.push_back(storage_.AddSlots(1));
    known = task.scalars.emplace(scalar_slots_[task.scalars.size()], scalar).first;
  }
  return reader.Load(known->first, index_type_);
}

void TaskEmitter::NoteAborts(Task& task, OpEmitter& emitter, Builder& builder, llvm::Value* index,
                             llvm::Value* number) const {
  // All the aborts share one way out.
  emitter.OnReturn([=, this, &task, &builder,
                    noted = static_cast<llvm::PHINode*>(nullptr)](llvm::Value* status) mutable {
    if (noted == nullptr) {
      task.may_abort = true;
      Builder exit(NewBlock(builder, "aborted"));
      llvm::Value* slots = task.function->getArg(0);
      noted = exit.CreatePHI(status->getType(), 1);
      llvm::Value* wide = exit.CreateSExt(noted, index_type_);
      exit.CreateStore(wide, SlotOfTask(exit, slots, status_slots_, index));
      exit.CreateStore(number, SlotOfTask(exit, slots, number_slots_, index));
      exit.CreateRetVoid();
    }
    noted->addIncoming(status, builder.GetInsertBlock());
    builder.CreateBr(noted->getParent());
  });
}

void TaskEmitter::EmitCalls(llvm::Function* task, llvm::Value* count, OpEmitter& caller,
                            Builder& builder, llvm::Value* slots) const {
  BasicBlock* after = NewBlock(builder, "joined");
  if (interface_.threads > 0) {
    BasicBlock* lent = NewBlock(builder, "on_threads");
    BasicBlock* in_turn = NewBlock(builder, "in_turn");
    llvm::Type* pointer = builder.getPtrTy();
    llvm::Value* run = builder.CreateLoad(pointer, Field(builder, slots, threads_slot_));
    llvm::Value* several = builder.CreateICmpSGT(count, caller.Emit(Expr(1)));
    builder.CreateCondBr(builder.CreateAnd(several, builder.CreateIsNotNull(run)), lent, in_turn);
    builder.SetInsertPoint(lent);
    llvm::Value* context = builder.CreateLoad(pointer, Field(builder, slots, threads_slot_ + 1));
    auto* run_type = llvm::FunctionType::get(
        builder.getVoidTy(), {pointer, pointer, pointer, builder.getInt32Ty()}, false);
    builder
        .CreateCall(run_type, run,
                    {context, task, slots, builder.CreateTrunc(count, builder.getInt32Ty())})
        ->setDoesNotThrow();
    builder.CreateBr(after);
    builder.SetInsertPoint(in_turn);
  }
  caller.EmitLoop(caller.Emit(Expr(0)), count, 1, {}, [&](llvm::Value* index, const Values&) {
    builder.CreateCall(task, {slots, builder.CreateTrunc(index, builder.getInt32Ty())});
    return Values();
  });
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

void TaskEmitter::EmitJoin(int64_t tasks, Builder& builder, llvm::Value* slots) {
  Values statuses;
  for (int64_t task = 0; task < tasks; ++task) {
    statuses.push_back(
        builder.CreateLoad(index_type_, Field(builder, slots, status_slots_ + task)));
  }
  BasicBlock* leave = NewBlock(builder, "task_error");
  BasicBlock* proceed = NewBlock(builder, "ok");
  builder.CreateCondBr(builder.CreateIsNotNull(builder.CreateOr(statuses)), leave, proceed);
  builder.SetInsertPoint(leave);
  builder.CreateRet(builder.CreateCall(FirstErrorFunction(), {slots}));
  builder.SetInsertPoint(proceed);
}

// It returns the noted status whose iteration comes first.
llvm::Function* TaskEmitter::FirstErrorFunction() {
  if (first_error_ != nullptr) return first_error_;
  Builder builder(code_.getContext());
  first_error_ = StartFunction(code_, interface_.name + ".first_error", 1, builder);
  KeepApart(*first_error_);
  first_error_->addFnAttr(llvm::Attribute::Cold);
  OpEmitter emitter(module_, target_, callees_, storage_.aligns, builder, nullptr);
  const auto keep_earlier = [&](llvm::Value* task, const Values& best) -> Values {
    const auto load = [&](int64_t first) {
      return builder.CreateLoad(index_type_,
                                SlotOfTask(builder, first_error_->getArg(0), first, task));
    };
    llvm::Value* status = load(status_slots_);
    llvm::Value* number = load(number_slots_);
    llvm::Value* aborted = builder.CreateIsNotNull(status);
    llvm::Value* wins = builder.CreateLogicalAnd(aborted, builder.CreateICmpULT(number, best[1]));
    return {builder.CreateSelect(wins, status, best[0]),
            builder.CreateSelect(wins, number, best[1])};
  };
  llvm::Value* zero = emitter.Emit(Expr(0));
  const Values best = emitter.EmitLoop(zero, emitter.Emit(Expr(most_tasks_)), 1,
                                       {zero, emitter.Emit(Expr(-1))}, keep_earlier);
  builder.CreateRet(builder.CreateTrunc(best[0], builder.getInt32Ty()));
  return first_error_;
}

}  // namespace sluice::codegen
