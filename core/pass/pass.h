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
  // From --threads. Without it, this is 0, and the library has no NAME_run_parallel.
  int64_t threads = 0;
  // The bytes of the fast pool that passes may plan to fill; 0 for all. When that pool
  // overflows, the driver starts again with less.
  int64_t fast_pool_budget = 0;
};

struct Remark {
  enum class Kind : uint8_t {
    kPlain,
    kWarning,   // The user sees it without asking.
    kLoop,      // A scheduler's verdict on a loop, for reports. Inner loops go first.
    kFallback,  // No tuned kernel suits the operator. The summary names it if it is slow.
    kGroup,     // The planner's account of a group, for reports. They are in the program's order.
  };
  Location location;
  std::string text;
  Kind kind = Kind::kPlain;
};

// What a pass does to the values that kernels get and outputs hold. If the proof finds them
// changed, that is in turn a warning, an error, or as it should be.
enum class ValueEffect : uint8_t { kUnstated, kKept, kChanged };

struct PassContext {
  Target target;
  Goals goals;
  std::map<std::string, std::string> options;  // This pass's --option values, by key.
  std::vector<Remark> remarks;
  std::map<std::string, pack::Algorithm> packers;  // Those of all plugins, by name.
  // The newest version of the IR that the result may need, so that every plugin can take it.
  int64_t ir_version = 1;

  // How many to plan for.
  int64_t Threads() const { return goals.threads > 0 ? goals.threads : 1; }

  int64_t FastPoolBudget() const {
    return goals.fast_pool_budget > 0 ? goals.fast_pool_budget : target.FastPool().size;
  }
};

using PassFunction = absl::Status (*)(Module& module, PassContext& context);

}  // namespace sluice

#endif  // CORE_PASS_PASS_H_
