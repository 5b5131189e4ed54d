// Takes a program through the default order. While it does not fit, it retries with a smaller
// budget for the fast pool, then for the least memory, and last with the portable kernels, which
// need no scratch.

#ifndef TOOLS_DRIVER_LOWER_H_
#define TOOLS_DRIVER_LOWER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/pass/manager.h"
#include "core/pass/registry.h"
#include "tools/driver/value_proof.h"

namespace sluice {

// What stands before the first step: importing a model, or parsing text.
inline constexpr char kImportStep[] = "import";

struct LowerOptions {
  Goals goals;
  bool check = true;
  // Leaves out fusion, and the passes that plugins put between or in place of the steps, unless the
  // program has ops that only they can know. Where the core can, it does the copies itself. The
  // threads of a block meet before every op.
  bool plain = false;
  std::string stop_after;  // A step's name; empty for the last.
};

struct Lowered {
  Module module;
  Goals goals;  // Those with which it fitted, but for the threads, which are as asked.
  // If it fitted only with the portable kernels, why not with the tuned ones.
  std::string tuned_shortfall;
  std::string threads_shortfall;  // If it fitted only with fewer threads, why not with all.
  // For reports: the program as the pipeliner found it, and as plan-memory left it.
  Module scheduled;
  Module planned;
  ValueProof::Result proof;  // With LowerOptions::check.
};

absl::StatusOr<Lowered> Lower(Module module, const Registry& registry, const Target& target,
                              const LowerOptions& options, PassManager& manager);

}  // namespace sluice

#endif  // TOOLS_DRIVER_LOWER_H_
