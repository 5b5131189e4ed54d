// Emits the host's side of each grid: a call to the backend's runtime, as sluice_plugin.h
// describes.

#ifndef CODEGEN_LAUNCHES_H_
#define CODEGEN_LAUNCHES_H_

#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "codegen/functions.h"
#include "codegen/grid_entries.h"
#include "codegen/interface.h"
#include "codegen/machine.h"
#include "codegen/op_emitter.h"
#include "codegen/storage.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::codegen {

absl::Status AddLaunchRuntime(std::span<const std::string_view> bitcode, Machine& machine,
                              llvm::Module& code);

// Waits for the default stream, even after an error, as earlier grids may be running. The result is
// `status`, or the wait's if that is 0.
llvm::Value* EmitFinish(Builder& builder, llvm::Value* status);

class LaunchEmitter {
 public:
  LaunchEmitter(const Module& module, const Target& target, const Interface& interface,
                std::string_view image, Storage& storage, llvm::Module& code);

  void EmitSetUp(Builder& builder, llvm::Value* slots, llvm::Value* stream) const;
  void EmitLaunch(const Op& grid, OpEmitter& caller, Builder& builder, StorageReader& reader) const;

 private:
  llvm::Value* EmitArguments(const GridEntry& entry, OpEmitter& caller, Builder& builder,
                             StorageReader& reader) const;

  const Function& function_;
  const Target& target_;
  llvm::Module& code_;
  std::map<const Op*, GridEntry> entries_;
  const int64_t stream_slot_;
  llvm::Constant* image_;
  llvm::Constant* loaded_;
};

}  // namespace sluice::codegen

#endif  // CODEGEN_LAUNCHES_H_
