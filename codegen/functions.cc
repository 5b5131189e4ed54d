#include "codegen/functions.h"

namespace sluice::codegen {

llvm::FunctionType* StatusFunctionType(llvm::LLVMContext& context, int pointers) {
  const std::vector<llvm::Type*> params(pointers, llvm::PointerType::get(context, 0));
  return llvm::FunctionType::get(llvm::Type::getInt32Ty(context), params, false);
}

llvm::FunctionType* ProfileFunctionType(llvm::LLVMContext& context) {
  return llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::Type::getInt32Ty(context)},
                                 false);
}

llvm::Function* StartFunction(llvm::Module& code, const std::string& name, llvm::FunctionType* type,
                              Builder& builder) {
  if (llvm::GlobalValue* taken = code.getNamedValue(name)) taken->setName("local." + name);
  auto* function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, name, code);
  function->setDoesNotThrow();
  function->addFnAttr("no-builtins");  // Or freestanding code could not be inlined here.
  builder.SetInsertPoint(llvm::BasicBlock::Create(code.getContext(), "entry", function));
  return function;
}

llvm::Function* StartFunction(llvm::Module& code, const std::string& name, int pointers,
                              Builder& builder) {
  return StartFunction(code, name, StatusFunctionType(code.getContext(), pointers), builder);
}

void KeepApart(llvm::Function& function) {
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.addFnAttr(llvm::Attribute::NoInline);
}

std::vector<llvm::Value*> ArgumentsOf(llvm::Function* function) {
  std::vector<llvm::Value*> arguments;
  for (llvm::Argument& argument : function->args()) arguments.push_back(&argument);
  return arguments;
}

llvm::BasicBlock* NewBlock(Builder& builder, const char* name) {
  return llvm::BasicBlock::Create(builder.getContext(), name,
                                  builder.GetInsertBlock()->getParent());
}

llvm::Value* Field(Builder& builder, llvm::Value* fields, int64_t index) {
  return builder.CreateConstInBoundsGEP1_64(builder.getPtrTy(), fields, index);
}

}  // namespace sluice::codegen
