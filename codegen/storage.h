// Where the generated code finds each buffer, and each scalar that another function computed.
//
// A run has an array of pointer-sized slots on its stack, which all its functions get. Block i of
// the interface has slot i. The others hold parameters, and what the functions pass to each other.

#ifndef CODEGEN_STORAGE_H_
#define CODEGEN_STORAGE_H_

#include <cstdint>
#include <map>
#include <vector>

#include "codegen/functions.h"
#include "codegen/interface.h"
#include "core/ir/ir.h"

namespace sluice::codegen {

struct Place {
  int64_t block = 0;
  int64_t offset = 0;
  int64_t task_stride = 0;  // Of a private buffer, whose `offset` is that of task 0.
};

// A target without a device has only a host.
enum class Side : uint8_t { kHost, kDevice };

struct Storage {
  // Adds to `code` the blocks that this side of the library holds.
  Storage(const Module& module, const Interface& interface, Side side, llvm::Module& code);

  // Returns the first.
  int64_t AddSlots(int64_t count);

  std::vector<llvm::Constant*> own_blocks;  // Null for those that the application passes.
  std::map<ValueId, Place> places;
  std::vector<llvm::Align> aligns;  // By ValueId.
  std::map<ValueId, int64_t> slots;
  std::map<ValueId, llvm::Value*> constants;  // Such scalars need no slot.
  int64_t slot_count = 0;
};

llvm::Type* TypeOfValue(const Function& function, ValueId id, Builder& builder);
llvm::Value* AddressIn(Builder& builder, llvm::Value* block, int64_t offset);

// Reads the storage for one function, whose first argument is the slots. It loads each slot once,
// at the function's start.
class StorageReader {
 public:
  // The builder is at that start. `task` is the index of the task that the function runs, if any.
  StorageReader(const Function& function, const Storage& storage, Builder& builder,
                llvm::Value* task = nullptr);

  llvm::Value* slots() const { return slots_; }
  llvm::Value* Load(int64_t slot, llvm::Type* type);
  // As an OpEmitter::Resolver.
  llvm::Value* Resolve(ValueId id);

 private:
  const Function& function_;
  const Storage& storage_;
  Builder& builder_;
  Builder prologue_;
  llvm::Value* const slots_;
  llvm::Value* const task_;
  std::map<int64_t, llvm::Value*> loaded_;
};

}  // namespace sluice::codegen

#endif  // CODEGEN_STORAGE_H_
