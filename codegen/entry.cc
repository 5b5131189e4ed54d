// NAME_run checks its arguments, puts them in its slots, and calls the parts of the program. With
// --threads, NAME_run_parallel does that, and NAME_run calls it with no threads. With a device, so
// does NAME_launch, and NAME_run calls it with no stream and then waits.

#include "codegen/entry.h"

#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "codegen/functions.h"
#include "codegen/launches.h"
#include "codegen/op_emitter.h"
#include "codegen/parts.h"
#include "codegen/storage.h"
#include "core/ir/status_macros.h"

namespace sluice::codegen {
namespace {

using Values = std::vector<llvm::Value*>;

class EntryEmitter {
 public:
  EntryEmitter(const Module& module, const Target& target, const Interface& interface,
               const Callees& callees, std::string_view device_image, llvm::Module& code)
      : module_(module),
        function_(module.function),
        target_(target),
        interface_(interface),
        callees_(callees),
        code_(code),
        builder_(code.getContext()),
        storage_(module, interface, Side::kHost, code),
        parts_(module, target, interface, callees, device_image, storage_, code) {}

  absl::StatusOr<std::set<std::string>> Emit() {
    SLUICE_RETURN_IF_ERROR(parts_.EmitParts());
    if (interface_.has_map_functions) {
      EmitMap("_map_inputs", interface_.inputs);
      EmitMap("_map_outputs", interface_.outputs);
    }
    if (interface_.has_state()) EmitReset();
    SLUICE_RETURN_IF_ERROR(EmitRun());
    if (interface_.is_profiled()) WrapRunToEndProfile();
    if (has_last_argument()) EmitPlainRun();
    return parts_.task_names();
  }

 private:
  bool has_last_argument() const { return interface_.threads > 0 || interface_.has_device; }

  llvm::Function* StartRun() {
    const char* suffix = interface_.has_device ? "_launch" : "_run_parallel";
    run_ = has_last_argument() ? StartFunction(code_, interface_.name + suffix, 4, builder_)
                               : StartFunction(code_, interface_.name + "_run", 3, builder_);
    return run_;
  }

  // A wrapper makes the last profile call, so that no early return can miss it.
  void WrapRunToEndProfile() {
    llvm::Function* inner = run_;
    inner->setLinkage(llvm::GlobalValue::InternalLinkage);
    llvm::Value* status = builder_.CreateCall(inner, ArgumentsOf(StartRun()));
    CallProfile(interface_, kNoLayer, builder_);
    builder_.CreateRet(status);
  }

  void EmitPlainRun() {
    run_->addFnAttr(llvm::Attribute::NoInline);
    Values arguments = ArgumentsOf(StartFunction(code_, interface_.name + "_run", 3, builder_));
    arguments.push_back(llvm::ConstantPointerNull::get(builder_.getPtrTy()));
    llvm::Value* status = builder_.CreateCall(run_, arguments);
    builder_.CreateRet(interface_.has_device ? EmitFinish(builder_, status) : status);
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
    if (storage_.own_blocks[index] != nullptr) return storage_.own_blocks[index];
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
        builder_.CreateAlignedLoad(builder_.getInt64Ty(), AddressIn(builder_, address, offset),
                                   llvm::commonAlignment(llvm::Align(block.align), offset));
    FailIf(emitter, builder_.CreateICmpNE(found, builder_.getInt64(*block.fingerprint)),
           RunStatus::kWrongConstants);
  }

  void EmitMap(const char* suffix, const std::vector<ParamField>& fields) {
    llvm::Function* map = StartFunction(code_, interface_.name + suffix, 2, builder_);
    OpEmitter emitter(module_, target_, callees_, storage_.aligns, builder_, nullptr);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!fields[i].mapped) continue;
      const Place& place = storage_.places.at(function_.params[fields[i].param].value);
      FailIf(emitter, builder_.CreateIsNull(map->getArg(0)), RunStatus::kNullArgument);
      llvm::Value* address =
          AddressIn(builder_, ReadBlock(emitter, map->getArg(1), place.block), place.offset);
      builder_.CreateStore(address, Field(builder_, map->getArg(0), i));
    }
    builder_.CreateRet(builder_.getInt32(0));
  }

  void EmitReset() {
    llvm::Function* reset = StartFunction(code_, interface_.name + "_reset", 1, builder_);
    reset->addFnAttr(llvm::Attribute::OptimizeForSize);
    OpEmitter emitter(module_, target_, callees_, storage_.aligns, builder_, nullptr);
    llvm::Value* block = ReadBlock(emitter, reset->getArg(0), std::ssize(interface_.blocks) - 1);
    for (const StateVariable& variable : interface_.state) {
      const auto bytes = function_.params[variable.param].attributes.Ints(attr::kState);
      EmitRepeat(std::string(bytes.begin(), bytes.end()),
                 AddressIn(builder_, block, variable.offset), variable.bytes);
    }
    builder_.CreateRet(builder_.getInt32(0));
  }

  // Fills `bytes` bytes, which is a multiple of the pattern's length.
  void EmitRepeat(const std::string& pattern, llvm::Value* start, int64_t bytes) {
    if (bytes == 0) return;
    if (pattern.find_first_not_of(pattern[0]) == std::string::npos) {
      builder_.CreateMemSet(start, builder_.getInt8(pattern[0]), bytes, llvm::Align());
      return;
    }
    llvm::Value* source = builder_.CreateGlobalString(pattern, interface_.name + ".initial", 0,
                                                      &code_, /*AddNull=*/false);
    llvm::Value* end = AddressIn(builder_, start, bytes);
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    llvm::BasicBlock* loop = NewBlock(builder_, "repeat");
    llvm::BasicBlock* after = NewBlock(builder_, "repeated");
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    llvm::PHINode* at = builder_.CreatePHI(builder_.getPtrTy(), 2);
    builder_.CreateMemCpy(at, llvm::Align(), source, llvm::Align(), pattern.size());
    llvm::Value* next = AddressIn(builder_, at, std::ssize(pattern));
    at->addIncoming(start, before);
    at->addIncoming(next, loop);
    builder_.CreateCondBr(builder_.CreateICmpEQ(next, end), after, loop);
    builder_.SetInsertPoint(after);
  }

  void CheckTensor(OpEmitter& emitter, ValueId id, llvm::Value* tensor, const Values& blocks) {
    if (const auto place = storage_.places.find(id); place != storage_.places.end()) {
      llvm::Value* mapped = AddressIn(builder_, blocks[place->second.block], place->second.offset);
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
    llvm::Function* run = StartRun();
    llvm::Value* slots =
        builder_.CreateAlloca(llvm::ArrayType::get(builder_.getPtrTy(), storage_.slot_count));
    std::map<ValueId, llvm::Value*> params;
    OpEmitter emitter(module_, target_, callees_, storage_.aligns, builder_,
                      [&](ValueId id) { return params.at(id); });

    Values blocks;
    for (size_t i = 0; i < interface_.blocks.size(); ++i) {
      blocks.push_back(ReadBlock(emitter, run->getArg(2), i));
      CheckFingerprint(emitter, interface_.blocks[i], blocks[i]);
      if (storage_.own_blocks[i] == nullptr)
        builder_.CreateStore(blocks[i], Field(builder_, slots, i));
    }
    for (const int side : {0, 1}) {
      const std::vector<ParamField>& fields = side == 0 ? interface_.inputs : interface_.outputs;
      for (size_t i = 0; i < fields.size(); ++i) {
        if (i == 0)
          FailIf(emitter, builder_.CreateIsNull(run->getArg(side)), RunStatus::kNullArgument);
        const ValueId id = function_.params[fields[i].param].value;
        params[id] = builder_.CreateLoad(TypeOfValue(function_, id, builder_),
                                         Field(builder_, run->getArg(side), i));
        if (!fields[i].mapped)
          builder_.CreateStore(params[id], Field(builder_, slots, storage_.slots.at(id)));
      }
    }
    for (const auto& [id, value] : params) {
      if (function_.IsBuffer(id)) CheckTensor(emitter, id, value, blocks);
    }
    parts_.EmitCalls(emitter, builder_, slots, has_last_argument() ? run->getArg(3) : nullptr);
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
  Storage storage_;
  PartEmitter parts_;
  llvm::Function* run_ = nullptr;
};

}  // namespace

std::set<std::string> ExportedNames(const Interface& interface) {
  const std::string& name = interface.name;
  std::set<std::string> names = {name + "_run"};
  if (interface.threads > 0) names.insert(name + "_run_parallel");
  if (interface.has_device) names.insert(name + "_launch");
  if (interface.has_state()) names.insert(name + "_reset");
  if (interface.has_map_functions) names.insert({name + "_map_inputs", name + "_map_outputs"});
  return names;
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

absl::StatusOr<std::set<std::string>> AddEntryPoints(const Module& module, const Target& target,
                                                     const Interface& interface,
                                                     const Callees& callees,
                                                     std::string_view device_image,
                                                     llvm::Module& code) {
  return EntryEmitter(module, target, interface, callees, device_image, code).Emit();
}

}  // namespace sluice::codegen
