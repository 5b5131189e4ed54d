#include "codegen/adapter.h"

#include <algorithm>
#include <vector>

namespace sluice::codegen {
namespace {

void JoinStateToLastOutput(const Interface& interface, llvm::Value* outputs, llvm::Value* pools,
                           Builder& builder) {
  llvm::Value* output = Field(builder, outputs, std::ssize(interface.outputs));
  if (interface.holds_state()) {
    llvm::Module& code = *builder.GetInsertBlock()->getModule();
    auto* block = code.getOrInsertGlobal(interface.state_symbol(), builder.getInt8Ty());
    block->setVisibility(llvm::GlobalValue::HiddenVisibility);
    builder.CreateStore(block, output);
    return;
  }
  const int64_t fields = std::ranges::count_if(interface.blocks, &PoolBlock::is_field);
  builder.CreateStore(builder.CreateLoad(builder.getPtrTy(), output),
                      Field(builder, pools, fields - 1));
}

void DefineProfile(const Interface& interface, ProfileStub stub, llvm::Module& code) {
  llvm::LLVMContext& context = code.getContext();
  auto* profile =
      llvm::Function::Create(ProfileFunctionType(context), llvm::GlobalValue::ExternalLinkage,
                             interface.profile_function, code);
  profile->setDoesNotThrow();
  Builder builder(context);
  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", profile));
  if (stub == ProfileStub::kCallsHook) {
    llvm::GlobalVariable* hook = code.getOrInsertGlobal("sluice_on_layer", builder.getPtrTy());
    hook->setInitializer(llvm::Constant::getNullValue(builder.getPtrTy()));
    llvm::Value* function = builder.CreateLoad(builder.getPtrTy(), hook);
    auto* call = llvm::BasicBlock::Create(context, "call", profile);
    auto* done = llvm::BasicBlock::Create(context, "done", profile);
    builder.CreateCondBr(builder.CreateIsNull(function), done, call);
    builder.SetInsertPoint(call);
    builder.CreateCall(profile->getFunctionType(), function, {profile->getArg(0)});
    builder.CreateBr(done);
    builder.SetInsertPoint(done);
  }
  builder.CreateRetVoid();
}

}  // namespace

void AddRunAdapter(const Interface& interface, ProfileStub stub, bool reset, llvm::Module& code) {
  using Values = std::vector<llvm::Value*>;
  Builder builder(code.getContext());
  if (stub != ProfileStub::kNone) DefineProfile(interface, stub, code);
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
  if (interface.has_state()) {
    JoinStateToLastOutput(interface, map->getArg(1), map->getArg(2), builder);
    if (reset) call("_reset", {map->getArg(2)});
  }
  builder.CreateRet(builder.getInt32(0));

  const auto forward = [&](const char* name, const char* suffix, int pointers) {
    llvm::CallInst* status =
        call(suffix, ArgumentsOf(StartFunction(code, name, pointers, builder)));
    status->setTailCall();  // So that it adds nothing to a measured stack.
    builder.CreateRet(status);
  };
  forward("sluice_entry", "_run", 3);
  if (interface.threads > 1) forward("sluice_entry_parallel", "_run_parallel", 4);
}

}  // namespace sluice::codegen
