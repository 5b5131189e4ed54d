#include "core/target/validate.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/support/suggest.h"
#include "re2/re2.h"

namespace sluice {
namespace {

// Costs are multiplied by sizes, and the products must not overflow.
constexpr int64_t kMaxCost = 1 << 20;

// Keeps the first fault.
class Validator {
 public:
  explicit Validator(const LocatedMachine& located) : located_(located) {}

  absl::Status Validate() {
    const machine::Machine& machine = located_.machine;
    Require(!machine.backend().empty(), "backend",
            "a machine description needs `backend` or `extends`");
    Require(RE2::FullMatch(machine.float_abi(), "|soft|softfp|hard"), "float_abi",
            "float_abi is soft, softfp or hard");
    InRange("macs_per_cycle", machine.macs_per_cycle(), 0, kMaxCost);
    InRange("threads", machine.threads(), 1, kMaxThreads);
    InRange("fork_cycles", machine.fork_cycles(), 0, kMaxCost);
    for (const machine::Pool& pool : machine.pool()) ValidatePool(pool);
    for (const machine::DmaEngine& engine : machine.dma_engine()) ValidateEngine(engine);
    prefix_.clear();
    if (machine.dma_engine_size() > 1) {
      Require(false, absl::StrCat("dma_engine.", machine.dma_engine(1).name(), ".name"),
              absl::StrCat("Sluice drives one DMA engine, and this machine already has '",
                           machine.dma_engine(0).name(), "'"));
    }
    Require(std::ranges::count(machine.pool(), machine::READ_WRITE, &machine::Pool::core) > 0,
            "pool", "a machine needs a pool that the core can read and write");
    if (!machine.device_triple().empty()) ValidateDevice(machine);
    return status_;
  }

 private:
  void Require(bool holds, const std::string& field, const std::string& text) {
    if (!holds && status_.ok()) status_ = located_.ErrorAt(prefix_ + field, text);
  }

  void InRange(const std::string& field, int64_t value, int64_t least, int64_t most) {
    const bool written = located_.places.contains(prefix_ + field);
    Require(value >= least && value <= most, field,
            written ? absl::StrCat(field, " is ", value, ", but must be from ", least, " to ", most)
                    : absl::StrCat("`", field, "` is missing"));
  }

  void Alignment(const std::string& field, int64_t value) {
    Require(IsPowerOfTwo(value) && value <= kMaxAlign, field,
            absl::StrCat(field, " is ", value, ", but must be a power of two up to ", kMaxAlign));
  }

  void ValidateDevice(const machine::Machine& machine) {
    Require(machine.threads() == 1, "threads", "the host of a device has one thread");
    std::vector<machine::Scope> scopes;
    for (const machine::Pool& pool : machine.pool()) {
      if (pool.core() == machine::READ_WRITE && pool.scope() != machine::THREAD)
        scopes.push_back(pool.scope());
    }
    Require(std::ranges::count(machine.pool(), machine::BLOCK, &machine::Pool::scope) == 1 &&
                scopes.size() > 1 && scopes[0] == machine::BLOCK,
            "device_triple",
            "a device needs one pool of scope BLOCK and then one of scope PROGRAM, which the core "
            "can read and write");
  }

  void ValidatePool(const machine::Pool& pool) {
    prefix_ = absl::StrCat("pool.", pool.name(), ".");
    Require(RE2::FullMatch(pool.name(), "[A-Za-z][A-Za-z0-9_]{0,63}"), "name",
            "a pool's name is a letter, then up to 63 letters, digits and underscores");
    Require(pool.name() != "align" && pool.name() != "slots", "name",
            absl::StrCat("'", pool.name(), "' is a word of the IR, and cannot name a pool"));
    Require(pool_names_.insert(absl::AsciiStrToLower(pool.name())).second, "name",
            "another pool's name differs from this one only in letter case");
    InRange("size", pool.size(), 1, kMaxPoolBytes);
    Alignment("align", pool.align());
    Require(RE2::FullMatch(pool.section(), "[A-Za-z0-9_.$-]*"), "section",
            "a section's name holds only letters, digits and _ . $ -");
    InRange("cycles_per_kib", pool.cycles_per_kib(), 0, kMaxCost);
    InRange("scalar_access_cycles", pool.scalar_access_cycles(), 0, kMaxCost);
    Require(!pool.holds_constants() || ((pool.core() | pool.dma()) & machine::READ) != 0,
            "holds_constants", "this pool holds constants, but no unit may read it");
    if (pool.scope() == machine::PROGRAM) return;
    Require(!located_.machine.device_triple().empty(), "scope", "`scope` needs a `device_triple`");
    Require(!pool.holds_constants(), "holds_constants",
            "only a pool of scope PROGRAM can hold constants");
  }

  void ValidateEngine(const machine::DmaEngine& engine) {
    prefix_ = absl::StrCat("dma_engine.", engine.name(), ".");
    InRange("state_bytes", engine.state_bytes(), 0, kMaxBufferBytes);
    Alignment("state_align", engine.state_align());
    InRange("ring_descriptors", engine.ring_descriptors(), 0, kMaxCost);
    InRange("max_length", engine.max_length(), 1, kMaxPoolBytes);
    InRange("max_rows", engine.max_rows(), 1, kMaxPoolBytes);
    const int64_t least_2d = engine.max_rows() > 1 ? 1 : 0;
    InRange("max_width", engine.max_width(), least_2d, kMaxPoolBytes);
    InRange("max_stride", engine.max_stride(), least_2d, kMaxPoolBytes);
    InRange("descriptor_cycles", engine.descriptor_cycles(), 0, kMaxCost);
    InRange("row_cycles", engine.row_cycles(), 0, kMaxCost);
    InRange("bytes_per_cycle", engine.bytes_per_cycle(), 1, kMaxCost);
    InRange("issue_cycles", engine.issue_cycles(), 0, kMaxCost);
    InRange("base_address", engine.base_address(), 0, INT64_MAX);
    InRange("channel", engine.channel(), 0, kMaxCost);
    InRange("queues", engine.queues(), 0, kMaxQueues);
    if (engine.state_bytes() > 0 || !engine.state_pool().empty()) ValidateStatePool(engine);
  }

  void ValidateStatePool(const machine::DmaEngine& engine) {
    Require(!engine.state_pool().empty(), "state_bytes", "`state_bytes` needs a `state_pool`");
    std::vector<std::string> names;
    for (const machine::Pool& pool : located_.machine.pool()) {
      names.push_back(pool.name());
      if (pool.name() != engine.state_pool()) continue;
      Require(pool.core() == machine::READ_WRITE, "state_pool",
              "the core must be able to read and write the engine's state");
      return;
    }
    Require(false, "state_pool", UnknownName("pool", engine.state_pool(), names));
  }

  const LocatedMachine& located_;
  std::string prefix_;
  std::set<std::string> pool_names_;
  absl::Status status_;
};

}  // namespace

absl::Status ValidateMachine(const LocatedMachine& located) {
  return Validator(located).Validate();
}

}  // namespace sluice
