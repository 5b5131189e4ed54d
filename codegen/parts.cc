#include "codegen/parts.h"

#include "absl/strings/str_cat.h"
#include "core/analysis/walk.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"

namespace sluice::codegen {
namespace {

constexpr int64_t kOpsInPart = 128;

std::vector<std::span<const Op>> CutIntoParts(std::span<const Op> ops) {
  std::vector<std::span<const Op>> parts;
  size_t start = 0;
  int64_t size = 0;
  for (size_t i = 0; i < ops.size(); ++i) {
    WalkOp(ops[i], [&](const Op& op) { size += !StartsOrEndsBuffer(op); });
    if (size < kOpsInPart && i + 1 < ops.size()) continue;
    parts.push_back(ops.subspan(start, i + 1 - start));
    start = i + 1;
    size = 0;
  }
  return parts;
}

}  // namespace

void CallProfile(const Interface& interface, int32_t layer, Builder& builder) {
  builder
      .CreateCall(ProfileFunctionType(builder.getContext()),
                  builder.GetInsertBlock()->getModule()->getFunction(interface.profile_function),
                  {llvm::ConstantInt::getSigned(builder.getInt32Ty(), layer)})
      ->setDoesNotThrow();
}

PartEmitter::PartEmitter(const Module& module, const Target& target, const Interface& interface,
                         const Callees& callees, std::string_view device_image, Storage& storage,
                         llvm::Module& code)
    : module_(module),
      target_(target),
      interface_(interface),
      callees_(callees),
      storage_(storage),
      code_(code),
      builder_(code.getContext()),
      tasks_(module, target, interface, callees, storage, code) {
  if (interface.has_device)
    launches_.emplace(module, target, interface, device_image, storage, code);
  if (!interface.is_profiled()) return;
  layer_starts_ = FindLayerStarts(module);
  layer_slot_ = storage.AddSlots(1);
}

absl::Status PartEmitter::EmitParts() {
  const std::vector<std::span<const Op>> parts = CutIntoParts(module_.function.body.ops);
  FindLastUses(parts);
  for (const std::span<const Op> ops : parts) SLUICE_RETURN_IF_ERROR(EmitPart(ops));
  if (parts.size() == 1) parts_[0]->removeFnAttr(llvm::Attribute::NoInline);
  return absl::OkStatus();
}

void PartEmitter::EmitCalls(OpEmitter& caller, Builder& builder, llvm::Value* slots,
                            llvm::Value* last_argument) {
  if (interface_.is_profiled()) {
    builder.CreateStore(llvm::ConstantInt::getSigned(builder.getInt32Ty(), kNoLayer),
                        Field(builder, slots, layer_slot_));
  }
  if (launches_) {
    launches_->EmitSetUp(builder, slots, last_argument);
  } else {
    tasks_.EmitSetUp(builder, slots, last_argument);
  }
  for (llvm::Function* part : parts_) {
    llvm::Value* status = builder.CreateCall(part, {slots});
    caller.ReturnIf(builder.CreateIsNotNull(status), status);
  }
}

void PartEmitter::FindLastUses(const std::vector<std::span<const Op>>& parts) {
  last_part_.assign(module_.function.values.size(), 0);
  for (size_t part = 0; part < parts.size(); ++part) {
    const auto note_uses = [&](const Op& op) {
      ForEachExpr(op, [&](const Expr& expr) {
        ForEachValue(expr, [&](ValueId id) { last_part_[id] = part; });
      });
    };
    for (const Op& op : parts[part]) WalkOp(op, note_uses);
  }
}

absl::Status PartEmitter::EmitPart(std::span<const Op> ops) {
  llvm::Function* part =
      StartFunction(code_, absl::StrCat(interface_.name, ".part", parts_.size()), 1, builder_);
  KeepApart(*part);
  StorageReader reader(module_.function, storage_, builder_);
  OpEmitter emitter(module_, target_, callees_, storage_.aligns, builder_,
                    [&](ValueId id) { return reader.Resolve(id); });
  emitter.BeforeEachOp([&](const Op& op) {
    if (layer_starts_.contains(&op)) StartLayer(layer_starts_[&op], reader.slots());
  });
  emitter.OnFork([&](const Op& loop) {
    if (Forks(loop)) return tasks_.EmitFork(loop, emitter, builder_, reader.slots());
    if (launches_) {
      launches_->EmitLaunch(loop, emitter, builder_, reader);
    } else {
      emitter.EmitFor(loop);
    }
    return absl::OkStatus();
  });
  emitter.Emit(ops);
  SaveScalars(ops, emitter, reader.slots());
  builder_.CreateRet(builder_.getInt32(0));
  parts_.push_back(part);
  return emitter.status();
}

// After a loop or a branch, only the run knows whether the layer changes.
void PartEmitter::StartLayer(int32_t layer, llvm::Value* slots) {
  llvm::BasicBlock* change = NewBlock(builder_, "new_layer");
  llvm::BasicBlock* after = NewBlock(builder_, "layer");
  llvm::Value* slot = Field(builder_, slots, layer_slot_);
  llvm::Value* running = builder_.CreateLoad(builder_.getInt32Ty(), slot);
  builder_.CreateCondBr(builder_.CreateICmpNE(running, builder_.getInt32(layer)), change, after);
  builder_.SetInsertPoint(change);
  builder_.CreateStore(builder_.getInt32(layer), slot);
  CallProfile(interface_, layer, builder_);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
}

// A part loads at its start and stores at its end, so it may reuse the slots it is last to read.
void PartEmitter::SaveScalars(std::span<const Op> ops, OpEmitter& emitter, llvm::Value* slots) {
  const size_t part = parts_.size();
  for (const Op& op : ops) {
    for (const ValueId id : op.results) {
      if (module_.function.IsBuffer(id) || last_part_[id] <= part) continue;
      llvm::Value* value = emitter.Emit(Expr::Value(id));
      if (llvm::isa<llvm::Constant>(value)) {
        storage_.constants[id] = value;
        continue;
      }
      const bool reuse = !slots_by_last_part_.empty() && slots_by_last_part_.begin()->first <= part;
      storage_.slots[id] = reuse ? slots_by_last_part_.extract(slots_by_last_part_.begin()).mapped()
                                 : storage_.AddSlots(1);
      slots_by_last_part_.emplace(last_part_[id], storage_.slots[id]);
      builder_.CreateStore(value, Field(builder_, slots, storage_.slots[id]));
    }
  }
}

}  // namespace sluice::codegen
