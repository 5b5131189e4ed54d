#include "codegen/launches.h"

#include <utility>

#include "codegen/kernels.h"
#include "core/ir/grid.h"
#include "core/ir/status_macros.h"

namespace sluice::codegen {
namespace {

constexpr char kLaunch[] = "sluice_launch";
constexpr char kFinish[] = "sluice_finish";
constexpr int64_t kTooManyBlocks = int64_t{1} << 31;

// It stops at kTooManyBlocks, so that no product overflows.
llvm::Value* EmitBlockCount(const Op& grid, OpEmitter& caller, Builder& builder) {
  const auto clamp = [&](llvm::Value* count) {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count,
                                         builder.getInt64(kTooManyBlocks));
  };
  llvm::Value* blocks = builder.getInt64(1);
  for (const Op* loop : GridLoops(grid)) {
    llvm::Value* trips = builder.CreateZExt(caller.EmitTripCount(*loop), builder.getInt64Ty());
    blocks = clamp(builder.CreateMul(blocks, clamp(trips)));
  }
  return blocks;
}

}  // namespace

absl::Status AddLaunchRuntime(std::span<const std::string_view> bitcode, Machine& machine,
                              llvm::Module& code) {
  Builder builder(code.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  llvm::Type* index = builder.getIntPtrTy(code.getDataLayout());
  llvm::FunctionType* launch = llvm::FunctionType::get(
      builder.getInt32Ty(), {pointer, pointer, pointer, index, index, index, pointer, pointer},
      false);
  SLUICE_RETURN_IF_ERROR(AddRuntimeFunction(kLaunch, launch, bitcode, machine, code));
  return AddRuntimeFunction(kFinish, StatusFunctionType(code.getContext(), 1), bitcode, machine,
                            code);
}

llvm::Value* EmitFinish(Builder& builder, llvm::Value* status) {
  llvm::Value* waited =
      builder.CreateCall(builder.GetInsertBlock()->getModule()->getFunction(kFinish),
                         {llvm::ConstantPointerNull::get(builder.getPtrTy())});
  return builder.CreateSelect(builder.CreateIsNull(status), waited, status);
}

LaunchEmitter::LaunchEmitter(const Module& module, const Target& target, const Interface& interface,
                             std::string_view image, Storage& storage, llvm::Module& code)
    : function_(module.function), target_(target), code_(code), stream_slot_(storage.AddSlots(1)) {
  for (GridEntry& entry : GridEntriesOf(function_, interface))
    entries_[entry.grid] = std::move(entry);
  Builder builder(code.getContext());
  llvm::GlobalVariable* bytes =
      builder.CreateGlobalString(image, interface.name + ".image", 0, &code);
  bytes->setAlignment(llvm::Align(16));
  image_ = bytes;
  loaded_ = new llvm::GlobalVariable(
      code, builder.getPtrTy(), /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
      llvm::ConstantPointerNull::get(builder.getPtrTy()), interface.name + ".loaded");
}

void LaunchEmitter::EmitSetUp(Builder& builder, llvm::Value* slots, llvm::Value* stream) const {
  builder.CreateStore(stream, Field(builder, slots, stream_slot_));
}

void LaunchEmitter::EmitLaunch(const Op& grid, OpEmitter& caller, Builder& builder,
                               StorageReader& reader) const {
  llvm::Value* blocks = EmitBlockCount(grid, caller, builder);
  caller.ReturnIf(builder.CreateICmpEQ(blocks, builder.getInt64(kTooManyBlocks)),
                  llvm::ConstantInt::getSigned(builder.getInt32Ty(),
                                               static_cast<int>(RunStatus::kTooManyBlocks)));
  llvm::BasicBlock* launch = NewBlock(builder, "launch");
  llvm::BasicBlock* after = NewBlock(builder, "launched");
  builder.CreateCondBr(builder.CreateIsNotNull(blocks), launch, after);
  builder.SetInsertPoint(launch);

  const GridEntry& entry = entries_.at(&grid);
  llvm::Value* arguments = EmitArguments(entry, caller, builder, reader);
  llvm::Value* status =
      builder.CreateCall(code_.getFunction(kLaunch),
                         {loaded_, image_, builder.CreateGlobalString(entry.name),
                          builder.CreateTrunc(blocks, builder.getIntPtrTy(code_.getDataLayout())),
                          caller.Emit(Expr(BlockThreads(grid))),
                          caller.Emit(Expr(FrameBytes(function_, grid, target_.FastPool().name))),
                          arguments, reader.Load(stream_slot_, builder.getPtrTy())});
  caller.ReturnIf(builder.CreateIsNotNull(status), status);
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

// One array holds a pointer to each argument, and then the arguments.
llvm::Value* LaunchEmitter::EmitArguments(const GridEntry& entry, OpEmitter& caller,
                                          Builder& builder, StorageReader& reader) const {
  const int64_t count = entry.arguments.size();
  llvm::BasicBlock& start = builder.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::Value* array = Builder(&start, start.begin())
                           .CreateAlloca(llvm::ArrayType::get(builder.getPtrTy(), 2 * count));
  for (int64_t i = 0; i < count; ++i) {
    const ValueId id = entry.arguments[i];
    llvm::Value* argument = Field(builder, array, count + i);
    builder.CreateStore(function_.IsBuffer(id) ? reader.Resolve(id) : caller.Emit(Expr::Value(id)),
                        argument);
    builder.CreateStore(argument, Field(builder, array, i));
  }
  return array;
}

}  // namespace sluice::codegen
