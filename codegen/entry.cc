// NAME_run checks its arguments, puts them in a frame of pointer-sized slots, and calls the parts
// of the program in turn. LLVM's time grows faster than a function's size, so each part is a
// function of bounded size. A scalar that outlives its part travels in a slot too.

#include "codegen/entry.h"

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "codegen/op_emitter.h"
#include "codegen/profile.h"
#include "core/analysis/walk.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace sluice::codegen {
namespace {

using Builder = llvm::IRBuilder<>;
using Values = std::vector<llvm::Value*>;

constexpr int64_t kOpsInPart = 128;
constexpr int32_t kNoLayer = -1;

llvm::FunctionType* StatusFunctionType(llvm::LLVMContext& context, int pointers) {
  const std::vector<llvm::Type*> params(pointers, llvm::PointerType::get(context, 0));
  return llvm::FunctionType::get(llvm::Type::getInt32Ty(context), params, false);
}

llvm::FunctionType* ProfileFunctionType(llvm::LLVMContext& context) {
  return llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::Type::getInt32Ty(context)},
                                 false);
}

// Defines `int32_t name(void*, ...)`, and moves the builder into it.
llvm::Function* StartFunction(llvm::Module& code, const std::string& name, int pointers,
                              Builder& builder) {
  if (llvm::GlobalValue* taken = code.getNamedValue(name)) taken->setName("local." + name);
  auto* function = llvm::Function::Create(StatusFunctionType(code.getContext(), pointers),
                                          llvm::GlobalValue::ExternalLinkage, name, code);
  function->setDoesNotThrow();
  function->addFnAttr("no-builtins");  // Or freestanding code could not be inlined here.
  builder.SetInsertPoint(llvm::BasicBlock::Create(code.getContext(), "entry", function));
  return function;
}

// The frame and the three structs are all arrays of pointer-sized fields.
llvm::Value* Field(Builder& builder, llvm::Value* fields, int64_t index) {
  return builder.CreateConstInBoundsGEP1_64(builder.getPtrTy(), fields, index);
}

std::vector<std::span<const Op>> CutIntoParts(std::span<const Op> ops) {
  std::vector<std::span<const Op>> parts;
  size_t start = 0;
  int64_t size = 0;
  for (size_t i = 0; i < ops.size(); ++i) {
    WalkOp(ops[i], [&](const Op& op) { size += !IsLifetime(op); });
    if (size < kOpsInPart && i + 1 < ops.size()) continue;
    parts.push_back(ops.subspan(start, i + 1 - start));
    start = i + 1;
    size = 0;
  }
  return parts;
}

class EntryEmitter {
 public:
  EntryEmitter(const Module& module, const Target& target, const Interface& interface,
               const Callees& callees, llvm::Module& code)
      : module_(module),
        function_(module.function),
        target_(target),
        interface_(interface),
        callees_(callees),
        code_(code),
        builder_(code.getContext()),
        aligns_(function_.values.size()),
        slot_count_(interface.blocks.size()) {}

  absl::Status Emit() {
    for (const PoolBlock& block : interface_.blocks) own_blocks_.push_back(DefineBlock(block));
    FindPlaces();
    if (is_profiled()) {
      layer_starts_ = FindLayerStarts(module_);
      layer_slot_ = slot_count_++;
    }
    const std::vector<std::span<const Op>> parts = CutIntoParts(function_.body.ops);
    FindLastUses(parts);
    for (const std::span<const Op> ops : parts) SLUICE_RETURN_IF_ERROR(EmitPart(ops));
    if (parts.size() == 1) parts_[0]->removeFnAttr(llvm::Attribute::NoInline);
    if (interface_.has_map_functions) {
      EmitMap("_map_inputs", interface_.inputs);
      EmitMap("_map_outputs", interface_.outputs);
    }
    SLUICE_RETURN_IF_ERROR(EmitRun());
    if (is_profiled()) WrapRunToEndProfile();
    return absl::OkStatus();
  }

 private:
  struct Place {
    int64_t block = 0;
    int64_t offset = 0;
  };

  bool is_profiled() const { return !interface_.profile_function.empty(); }

  // The address of a block that the application does not pass, or else null.
  llvm::Constant* DefineBlock(const PoolBlock& block) {
    if (block.bytes == 0) return llvm::ConstantPointerNull::get(builder_.getPtrTy());
    if (!block.in_library) return nullptr;
    llvm::Constant* contents =
        block.constants
            ? llvm::ConstantDataArray::getString(code_.getContext(), ConstantImage(module_, block),
                                                 /*AddNull=*/false)
            : llvm::ConstantAggregateZero::get(
                  llvm::ArrayType::get(builder_.getInt8Ty(), block.bytes));
    auto* global = new llvm::GlobalVariable(code_, contents->getType(), block.constants,
                                            llvm::GlobalValue::InternalLinkage, contents,
                                            interface_.name + "." + block.name);
    global->setAlignment(llvm::Align(block.align));
    if (block.constants) {
      global->setSection(block.section);
    } else {  // Unlike a plain section name, this keeps the zeros out of the file.
      global->addAttribute("bss-section", block.section);
    }
    llvm::appendToCompilerUsed(code_, {global});
    return global;
  }

  void FindPlaces() {
    const auto place = [&](ValueId buffer, const Attributes& attributes, bool constant) {
      const int64_t block = interface_.FindBlock(function_.TypeOf(buffer).pool, constant);
      const int64_t offset = *attributes.Int(attr::kOffset);
      places_[buffer] = {block, offset};
      aligns_[buffer] = llvm::commonAlignment(llvm::Align(interface_.blocks[block].align), offset);
    };
    for (const Param& param : function_.params) {
      if (function_.IsBuffer(param.value) && param.attributes.Has(attr::kOffset)) {
        place(param.value, param.attributes, false);
      } else {
        slots_[param.value] = slot_count_++;
        if (function_.IsBuffer(param.value))
          aligns_[param.value] = llvm::Align(CallersAlign(function_.TypeOf(param.value)));
      }
    }
    Walk(function_.body, [&](const Op& op) {
      if (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant) {
        place(op.results[0], op.attributes, op.kind == OpKind::kConstant);
      }
    });
  }

  void FindLastUses(const std::vector<std::span<const Op>>& parts) {
    last_part_.assign(function_.values.size(), 0);
    for (size_t part = 0; part < parts.size(); ++part) {
      const auto note_uses = [&](const Op& op) {
        ForEachExpr(op, [&](const Expr& expr) {
          ForEachValue(expr, [&](ValueId id) { last_part_[id] = part; });
        });
      };
      for (const Op& op : parts[part]) WalkOp(op, note_uses);
    }
  }

  llvm::Type* TypeOf(ValueId id) {
    if (function_.IsBuffer(id)) return builder_.getPtrTy();
    return builder_.getIntPtrTy(code_.getDataLayout());
  }

  llvm::Value* AddressIn(llvm::Value* block, const Place& place) {
    return builder_.CreateConstGEP1_64(builder_.getInt8Ty(), block, place.offset);
  }

  absl::Status EmitPart(std::span<const Op> ops) {
    llvm::Function* part =
        StartFunction(code_, absl::StrCat(interface_.name, ".part", parts_.size()), 1, builder_);
    part->setLinkage(llvm::GlobalValue::InternalLinkage);
    part->addFnAttr(llvm::Attribute::NoInline);
    llvm::Value* frame = part->getArg(0);
    llvm::BasicBlock* body = llvm::BasicBlock::Create(code_.getContext(), "body", part);
    Builder prologue(builder_.CreateBr(body));
    builder_.SetInsertPoint(body);

    std::map<int64_t, llvm::Value*> loaded;
    const auto load = [&](int64_t slot, llvm::Type* type) {
      llvm::Value*& value = loaded[slot];
      if (value == nullptr) value = prologue.CreateLoad(type, Field(prologue, frame, slot));
      return value;
    };
    OpEmitter emitter(
        module_, target_, callees_, aligns_, builder_, [&](ValueId id) -> llvm::Value* {
          if (constants_.contains(id)) return constants_[id];
          if (!places_.contains(id)) return load(slots_.at(id), TypeOf(id));
          const Place& place = places_[id];
          llvm::Value* own = own_blocks_[place.block];
          return AddressIn(own != nullptr ? own : load(place.block, builder_.getPtrTy()), place);
        });
    emitter.BeforeEachOp([&](const Op& op) {
      if (layer_starts_.contains(&op)) StartLayer(layer_starts_[&op], frame);
    });
    emitter.Emit(ops);
    SaveScalars(ops, emitter, frame);
    builder_.CreateRet(builder_.getInt32(0));
    parts_.push_back(part);
    return emitter.status();
  }

  void CallProfile(int32_t layer) {
    builder_
        .CreateCall(ProfileFunctionType(code_.getContext()),
                    code_.getFunction(interface_.profile_function),
                    {llvm::ConstantInt::getSigned(builder_.getInt32Ty(), layer)})
        ->setDoesNotThrow();
  }

  // After a loop or a branch, only the run knows whether the layer changes.
  void StartLayer(int32_t layer, llvm::Value* frame) {
    llvm::Function* part = builder_.GetInsertBlock()->getParent();
    llvm::BasicBlock* change = llvm::BasicBlock::Create(code_.getContext(), "new_layer", part);
    llvm::BasicBlock* after = llvm::BasicBlock::Create(code_.getContext(), "layer", part);
    llvm::Value* slot = Field(builder_, frame, layer_slot_);
    llvm::Value* running = builder_.CreateLoad(builder_.getInt32Ty(), slot);
    builder_.CreateCondBr(builder_.CreateICmpNE(running, builder_.getInt32(layer)), change, after);
    builder_.SetInsertPoint(change);
    builder_.CreateStore(builder_.getInt32(layer), slot);
    CallProfile(layer);
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  // One call then serves all the ways in which a run returns.
  void WrapRunToEndProfile() {
    llvm::Function* inner = code_.getFunction(interface_.name + "_run");
    inner->setLinkage(llvm::GlobalValue::InternalLinkage);
    llvm::Function* run = StartFunction(code_, interface_.name + "_run", 3, builder_);
    llvm::Value* status =
        builder_.CreateCall(inner, {run->getArg(0), run->getArg(1), run->getArg(2)});
    CallProfile(kNoLayer);
    builder_.CreateRet(status);
  }

  // A part loads at its start and stores at its end, so it may reuse the slots it is last to read.
  void SaveScalars(std::span<const Op> ops, OpEmitter& emitter, llvm::Value* frame) {
    const size_t part = parts_.size();
    for (const Op& op : ops) {
      for (const ValueId id : op.results) {
        if (function_.IsBuffer(id) || last_part_[id] <= part) continue;
        llvm::Value* value = emitter.Emit(Expr::Value(id));
        if (llvm::isa<llvm::Constant>(value)) {
          constants_[id] = value;
          continue;
        }
        const bool reuse =
            !slots_by_last_part_.empty() && slots_by_last_part_.begin()->first <= part;
        slots_[id] = reuse ? slots_by_last_part_.extract(slots_by_last_part_.begin()).mapped()
                           : slot_count_++;
        slots_by_last_part_.emplace(last_part_[id], slots_[id]);
        builder_.CreateStore(value, Field(builder_, frame, slots_[id]));
      }
    }
  }

  void FailIf(OpEmitter& emitter, llvm::Value* condition, RunStatus status) {
    emitter.ReturnIf(condition,
                     llvm::ConstantInt::getSigned(builder_.getInt32Ty(), static_cast<int>(status)));
  }

  llvm::Value* IsMisaligned(llvm::Value* pointer, int64_t align) {
    llvm::Value* address =
        builder_.CreatePtrToInt(pointer, builder_.getIntPtrTy(code_.getDataLayout()));
    return builder_.CreateIsNotNull(builder_.CreateAnd(address, align - 1));
  }

  // Checks and returns the address of a block.
  llvm::Value* ReadBlock(OpEmitter& emitter, llvm::Value* pools, int64_t index) {
    if (own_blocks_[index] != nullptr) return own_blocks_[index];
    int64_t field = 0;
    for (int64_t i = 0; i < index; ++i) field += interface_.blocks[i].is_field;
    FailIf(emitter, builder_.CreateIsNull(pools), RunStatus::kNullPool);
    llvm::Value* block = builder_.CreateLoad(builder_.getPtrTy(), Field(builder_, pools, field));
    FailIf(emitter, builder_.CreateIsNull(block), RunStatus::kNullPool);
    FailIf(emitter, IsMisaligned(block, interface_.blocks[index].align),
           RunStatus::kMisalignedPool);
    return block;
  }

  void CheckFingerprint(OpEmitter& emitter, const PoolBlock& block, llvm::Value* address) {
    if (!block.fingerprint) return;
    const int64_t offset = block.bytes - sizeof(uint64_t);
    llvm::Value* found =
        builder_.CreateAlignedLoad(builder_.getInt64Ty(), AddressIn(address, {.offset = offset}),
                                   llvm::commonAlignment(llvm::Align(block.align), offset));
    FailIf(emitter, builder_.CreateICmpNE(found, builder_.getInt64(*block.fingerprint)),
           RunStatus::kWrongConstants);
  }

  void EmitMap(const char* suffix, const std::vector<ParamField>& fields) {
    llvm::Function* map = StartFunction(code_, interface_.name + suffix, 2, builder_);
    OpEmitter emitter(module_, target_, callees_, aligns_, builder_, nullptr);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!fields[i].mapped) continue;
      const Place& place = places_.at(function_.params[fields[i].param].value);
      FailIf(emitter, builder_.CreateIsNull(map->getArg(0)), RunStatus::kNullArgument);
      llvm::Value* address = AddressIn(ReadBlock(emitter, map->getArg(1), place.block), place);
      builder_.CreateStore(address, Field(builder_, map->getArg(0), i));
    }
    builder_.CreateRet(builder_.getInt32(0));
  }

  void CheckTensor(OpEmitter& emitter, ValueId id, llvm::Value* tensor, const Values& blocks) {
    if (const auto place = places_.find(id); place != places_.end()) {
      llvm::Value* mapped = AddressIn(blocks[place->second.block], place->second);
      return FailIf(emitter, builder_.CreateICmpNE(tensor, mapped), RunStatus::kNotMapped);
    }
    const BufferType& type = function_.TypeOf(id);
    llvm::Value* missing = builder_.CreateIsNull(tensor);
    for (const Expr& extent : type.array.shape) {
      llvm::Value* value = emitter.Emit(extent);
      FailIf(emitter, builder_.CreateIsNeg(value), RunStatus::kNegativeExtent);
      missing = builder_.CreateAnd(missing, builder_.CreateIsNotNull(value));  // Empty may be null.
    }
    FailIf(emitter, missing, RunStatus::kNullArgument);
    FailIf(emitter, IsMisaligned(tensor, CallersAlign(type)), RunStatus::kMisalignedTensor);
  }

  absl::Status EmitRun() {
    llvm::Function* run = StartFunction(code_, interface_.name + "_run", 3, builder_);
    llvm::Value* frame =
        builder_.CreateAlloca(llvm::ArrayType::get(builder_.getPtrTy(), slot_count_));
    std::map<ValueId, llvm::Value*> params;
    OpEmitter emitter(module_, target_, callees_, aligns_, builder_,
                      [&](ValueId id) { return params.at(id); });

    Values blocks;
    for (size_t i = 0; i < interface_.blocks.size(); ++i) {
      blocks.push_back(ReadBlock(emitter, run->getArg(2), i));
      CheckFingerprint(emitter, interface_.blocks[i], blocks[i]);
      if (own_blocks_[i] == nullptr) builder_.CreateStore(blocks[i], Field(builder_, frame, i));
    }
    for (const int side : {0, 1}) {
      const std::vector<ParamField>& fields = side == 0 ? interface_.inputs : interface_.outputs;
      for (size_t i = 0; i < fields.size(); ++i) {
        if (i == 0)
          FailIf(emitter, builder_.CreateIsNull(run->getArg(side)), RunStatus::kNullArgument);
        const ValueId id = function_.params[fields[i].param].value;
        params[id] = builder_.CreateLoad(TypeOf(id), Field(builder_, run->getArg(side), i));
        if (!fields[i].mapped)
          builder_.CreateStore(params[id], Field(builder_, frame, slots_.at(id)));
      }
    }
    for (const auto& [id, value] : params) {
      if (function_.IsBuffer(id)) CheckTensor(emitter, id, value, blocks);
    }
    if (is_profiled()) {
      builder_.CreateStore(llvm::ConstantInt::getSigned(builder_.getInt32Ty(), kNoLayer),
                           Field(builder_, frame, layer_slot_));
    }
    for (llvm::Function* part : parts_) {
      llvm::Value* status = builder_.CreateCall(part, {frame});
      emitter.ReturnIf(builder_.CreateIsNotNull(status), status);
    }
    builder_.CreateRet(builder_.getInt32(0));
    return emitter.status();
  }

  const Module& module_;
  const Function& function_;
  const Target& target_;
  const Interface& interface_;
  const Callees& callees_;
  llvm::Module& code_;
  Builder builder_;

  std::vector<llvm::Constant*> own_blocks_;
  std::map<ValueId, Place> places_;
  std::vector<llvm::Align> aligns_;  // By ValueId.
  std::vector<llvm::Function*> parts_;

  // Block i has slot i. The others are of parameters, and of scalars that a later part reads.
  int64_t slot_count_;
  std::map<ValueId, int64_t> slots_;
  std::map<ValueId, llvm::Value*> constants_;  // Such scalars need no slot.
  std::vector<size_t> last_part_;              // By ValueId.
  std::multimap<size_t, int64_t> slots_by_last_part_;

  LayerStarts layer_starts_;
  int64_t layer_slot_ = 0;  // With --profile, it holds the running layer.
};

}  // namespace

std::set<std::string> ExportedNames(const Interface& interface) {
  const std::string& name = interface.name;
  if (!interface.has_map_functions) return {name + "_run"};
  return {name + "_run", name + "_map_inputs", name + "_map_outputs"};
}

absl::Status DeclareProfileFunction(const Interface& interface, llvm::Module& code) {
  const std::string& name = interface.profile_function;
  const llvm::Function* function = DeclareFunction(code, name);
  if (function != nullptr &&
      (function->isDeclaration() ||
       function->getFunctionType() == ProfileFunctionType(code.getContext()))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "--link defines ", name, ", but not as the function void ", name, "(int32_t layer)"));
}

absl::Status AddEntryPoints(const Module& module, const Target& target, const Interface& interface,
                            const Callees& callees, llvm::Module& code) {
  return EntryEmitter(module, target, interface, callees, code).Emit();
}

void AddRunAdapter(const Interface& interface, bool define_profile, llvm::Module& code) {
  Builder builder(code.getContext());
  if (define_profile) {
    auto* profile = llvm::Function::Create(ProfileFunctionType(code.getContext()),
                                           llvm::GlobalValue::ExternalLinkage,
                                           interface.profile_function, code);
    profile->setDoesNotThrow();
    builder.SetInsertPoint(llvm::BasicBlock::Create(code.getContext(), "entry", profile));
    builder.CreateRetVoid();
  }
  const auto call = [&](const char* suffix, const Values& arguments) {
    return builder.CreateCall(
        code.getOrInsertFunction(interface.name + suffix,
                                 StatusFunctionType(code.getContext(), arguments.size())),
        arguments);
  };
  llvm::Function* map = StartFunction(code, "sluice_map", 3, builder);
  if (interface.has_map_functions) {
    call("_map_inputs", {map->getArg(0), map->getArg(2)});
    call("_map_outputs", {map->getArg(1), map->getArg(2)});
  }
  builder.CreateRet(builder.getInt32(0));

  llvm::Function* entry = StartFunction(code, "sluice_entry", 3, builder);
  llvm::CallInst* status = call("_run", {entry->getArg(0), entry->getArg(1), entry->getArg(2)});
  status->setTailCall();  // So that it adds nothing to a measured stack.
  builder.CreateRet(status);
}

}  // namespace sluice::codegen
