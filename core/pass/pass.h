// What a pass is given. It ends in one of three ways: it rewrote the module; it declined, with a
// remark that says why; or the input is wrong, and it returns a located error.

#ifndef CORE_PASS_PASS_H_
#define CORE_PASS_PASS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/packing.h"
#include "core/target/target.h"

namespace sluice {

// What the user asked of the whole compile.
struct Goals {
  bool optimize_memory = false;
  bool pipeline = true;
  bool static_pools = false;
  bool io_in_pools = false;
  bool external_constants = false;
  // The bytes of the fast pool that passes may plan to fill; 0 for all. When planning fails with
  // absl::ResourceExhaustedError, the driver starts again with less.
  int64_t fast_pool_budget = 0;
};

struct Remark {
  Location location;
  std::string text;
};

struct PassContext {
  Target target;
  Goals goals;
  std::map<std::string, std::string> options;  // This pass's --option values, by key.
  std::vector<Remark> remarks;
  std::map<std::string, pack::Algorithm> packers;  // Those of all plugins, by name.

  int64_t FastPoolBudget() const {
    return goals.fast_pool_budget > 0 ? goals.fast_pool_budget : target.FastPool().size;
  }
};

using PassFunction = absl::Status (*)(Module& module, PassContext& context);

}  // namespace sluice

#endif  // CORE_PASS_PASS_H_
