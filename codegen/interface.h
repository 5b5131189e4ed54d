// The C interface of a compiled program: its three structs, its memory needs and its status codes.
// The code, the header and the runners all follow this one description.

#ifndef CODEGEN_INTERFACE_H_
#define CODEGEN_INTERFACE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "core/target/target.h"
#include "sluice_plugin.h"

namespace sluice {

// What NAME_run returns, besides the values of the program's own `abort_if`s.
enum class RunStatus : int8_t {
  kOk = 0,
  kDma = SLUICE_RUNTIME_DMA_ERROR,
  kNullPool = -2,
  kMisalignedPool = -3,
  kNullArgument = -4,
  kMisalignedTensor = -5,
  kNegativeExtent = -6,
  kNotMapped = -7,
  kWrongConstants = -8,
  kTooManyBlocks = -9,
  kIndex = -10,  // A gather returns it by `abort_if`.
};

struct StatusName {
  RunStatus status;
  std::string_view macro;  // Without the library's prefix.
  std::string_view meaning;
  bool needs_device = false;
};
std::span<const StatusName> StatusNames();

// A field of the inputs struct (scalars and `in` buffers) or of the outputs (`out` and `inout`).
struct ParamField {
  std::string name;     // Valid in C and C++, and unique in any letter case.
  int64_t param = 0;    // An index into Function::params.
  bool mapped = false;  // It lives in a pool, at the address that NAME_map_* gives.
};

// A parameter that lasts between calls. It is in neither struct.
struct StateVariable {
  int64_t param = 0;
  int64_t offset = 0;  // In the state block.
  int64_t bytes = 0;
};

// A pool's workspace, or its constants, or the state.
struct PoolBlock {
  std::string name;  // Valid in C: "vtcm", "ddr_constants".
  std::string pool;
  bool constants = false;
  bool is_state = false;
  bool is_field = false;    // The pools struct has a field for it, in the order of the blocks.
  bool in_library = false;  // The library holds it, in `section`, and reads no such field.
  // The host never has its address: it is a block's, or in the device's image.
  bool on_device = false;
  std::string section;
  int64_t bytes = 0;
  int64_t align = 1;
  // External constants end with this hash of the rest, by which the library knows its own.
  std::optional<uint64_t> fingerprint;
};

struct Interface {
  std::string name;
  std::vector<ParamField> inputs;
  std::vector<ParamField> outputs;
  std::vector<StateVariable> state;  // By offset. With any, it has NAME_reset.
  // Every workspace, used or not, then the constants that exist, then the state if there is any.
  std::vector<PoolBlock> blocks;
  bool has_map_functions = false;
  std::string profile_function;  // The application's NAME_profile; empty without --profile.
  int64_t threads = 0;           // From --threads. With any, it has NAME_run_parallel.
  bool has_device = false;       // Then it has NAME_launch.
  std::map<std::string, int64_t> named_constants;  // The source's `const` lines.

  bool is_profiled() const { return !profile_function.empty(); }
  bool has_state() const { return !state.empty(); }
  // Whether the library holds the state. A runner then saves and restores it by its symbol.
  bool holds_state() const {
    return has_state() && blocks.back().in_library && blocks.back().bytes > 0;
  }
  std::string state_symbol() const { return name + "_state"; }
  // An index into `blocks`, or -1. It is never the state's.
  int64_t FindBlock(std::string_view pool, bool constants) const;
};

// `module` is planned. `name` is a C identifier, or this fails and says so.
absl::StatusOr<Interface> DescribeInterface(const Module& module, const Target& target,
                                            const Goals& goals, std::string_view name,
                                            bool profile);

// Whether the op is a loop whose iterations go to several tasks. Any other runs in place.
bool Forks(const Op& op);
// For each `alloc` inside a parallel loop, the frames that hold it, or -1.
std::map<ValueId, ValueId> FramesOfPrivateBuffers(const Function& function);

// What the caller must align a tensor of this type to.
int64_t CallersAlign(const BufferType& type);

// Who defines an extern: the backend if it names a kernel, or else --link or the application.
enum class Supplier : uint8_t { kBackend, kUser };
std::vector<const Extern*> CalledExterns(const Module& module, Supplier supplier);

// The bytes of a block of constants.
std::string ConstantImage(const Module& module, const PoolBlock& block);

// The nearest name that is valid in C and C++: "my-model" gives "my_model", "int" gives "int_".
std::string ToIdentifier(std::string_view text);

}  // namespace sluice

#endif  // CODEGEN_INTERFACE_H_
