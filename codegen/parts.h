// Emits the program's body as parts, which a run calls in turn with its slots. LLVM's time grows
// faster than a function's size, so each part is a function of bounded size. A scalar that outlives
// its part travels in a slot.

#ifndef CODEGEN_PARTS_H_
#define CODEGEN_PARTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "codegen/functions.h"
#include "codegen/interface.h"
#include "codegen/kernels.h"
#include "codegen/launches.h"
#include "codegen/op_emitter.h"
#include "codegen/profile.h"
#include "codegen/storage.h"
#include "codegen/tasks.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::codegen {

inline constexpr int32_t kNoLayer = -1;

// Calls NAME_profile.
void CallProfile(const Interface& interface, int32_t layer, Builder& builder);

class PartEmitter {
 public:
  PartEmitter(const Module& module, const Target& target, const Interface& interface,
              const Callees& callees, std::string_view device_image, Storage& storage,
              llvm::Module& code);

  absl::Status EmitParts();
  // Runs them, from a function that has put the blocks and the parameters in `slots`. Its
  // `last_argument` is the stream or the lent threads, or null if it has neither.
  void EmitCalls(OpEmitter& caller, Builder& builder, llvm::Value* slots,
                 llvm::Value* last_argument);

  const std::set<std::string>& task_names() const { return tasks_.names(); }

 private:
  void FindLastUses(const std::vector<std::span<const Op>>& parts);
  absl::Status EmitPart(std::span<const Op> ops);
  void StartLayer(int32_t layer, llvm::Value* slots);
  void SaveScalars(std::span<const Op> ops, OpEmitter& emitter, llvm::Value* slots);

  const Module& module_;
  const Target& target_;
  const Interface& interface_;
  const Callees& callees_;
  Storage& storage_;
  llvm::Module& code_;
  Builder builder_;
  TaskEmitter tasks_;
  std::optional<LaunchEmitter> launches_;

  std::vector<llvm::Function*> parts_;
  std::vector<size_t> last_part_;  // By ValueId.
  std::multimap<size_t, int64_t> slots_by_last_part_;

  LayerStarts layer_starts_;
  int64_t layer_slot_ = 0;  // With --profile, it holds the running layer.
};

}  // namespace sluice::codegen

#endif  // CODEGEN_PARTS_H_
