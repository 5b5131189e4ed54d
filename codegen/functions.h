// What the emitters of a library's functions share.

#ifndef CODEGEN_FUNCTIONS_H_
#define CODEGEN_FUNCTIONS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace sluice::codegen {

using Builder = llvm::IRBuilder<>;

// int32_t (void*, ...)
llvm::FunctionType* StatusFunctionType(llvm::LLVMContext& context, int pointers);
llvm::FunctionType* ProfileFunctionType(llvm::LLVMContext& context);

// Defines an exported function, and moves the builder into it.
llvm::Function* StartFunction(llvm::Module& code, const std::string& name, llvm::FunctionType* type,
                              Builder& builder);
// The same, with a StatusFunctionType.
llvm::Function* StartFunction(llvm::Module& code, const std::string& name, int pointers,
                              Builder& builder);
// Makes it local, and keeps it out of its callers.
void KeepApart(llvm::Function& function);
std::vector<llvm::Value*> ArgumentsOf(llvm::Function* function);

// At the end of the function that the builder is in.
llvm::BasicBlock* NewBlock(Builder& builder, const char* name);

// The slots and the generated structs are all arrays of pointer-sized fields.
llvm::Value* Field(Builder& builder, llvm::Value* fields, int64_t index);

}  // namespace sluice::codegen

#endif  // CODEGEN_FUNCTIONS_H_
