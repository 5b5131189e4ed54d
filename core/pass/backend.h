// What a backend brings: kernels, a DMA lowering, and a way to run a compiled library.

#ifndef CORE_PASS_BACKEND_H_
#define CORE_PASS_BACKEND_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/pass/pass.h"
#include "core/pass/run_counters.h"
#include "core/target/target.h"

namespace sluice {

enum class DmaMode : uint8_t { kTimed, kLate, kEager, kRandom };

// One field of the generated inputs, outputs or pools struct. Each is as wide as a pointer.
struct RunField {
  enum class Kind : uint8_t {
    kScalar,  // Holds `value`.
    kMemory,  // Points at `bytes` bytes that the harness provides, starting with `data`.
    kMapped,  // sluice_map sets it; the harness then copies `data` there.
  };
  Kind kind = Kind::kMemory;
  std::string name;
  std::string pool;
  int64_t value = 0;
  int64_t bytes = 0;
  int64_t align = 1;
  std::string data;  // Empty for what the library must not count on: fill it with garbage.
};

// A harness links `objects`, which define
//   void sluice_map(intptr_t* inputs, intptr_t* outputs, intptr_t* pools);
//   int32_t sluice_entry(intptr_t* inputs, intptr_t* outputs, intptr_t* pools);
// It fills the three arrays, calls the first, copies in the mapped inputs, and calls the second.
// With `threads` above 1 they also define sluice_entry_parallel, which a harness may call instead.
// Its fourth argument points at a NAME_threads.
struct RunRequest {
  Target target;
  std::vector<std::string> objects;  // Paths: the adapter above, then the library as it ships.
  std::string work_directory;        // Empty, and removed afterwards.
  std::vector<RunField> inputs;
  std::vector<RunField> outputs;
  std::vector<RunField> pools;
  DmaMode dma = DmaMode::kTimed;
  int64_t seed = 0;
  bool trace = false;
  int64_t threads = 0;        // From --threads: how many to lend.
  bool real_threads = false;  // A simulator is to run tasks at once, and count nothing.
  // `objects` also define each entry of the device's image for the host, under its name, as
  // void entry(void** arguments), which runs one thread.
  bool emulate_device = false;
  // The harness is to measure `nanoseconds`, and may repeat the call for that. Unless linked code
  // takes the calls of --profile, `objects` also define void (*sluice_on_layer)(int32_t), which
  // gets them while it is not null.
  bool timed = false;
};

struct TraceEvent {
  enum class Kind : uint8_t { kCompute, kStall, kDma, kFork };
  Kind kind = Kind::kCompute;
  int64_t layer = -1;
  int64_t start = 0;
  int64_t cycles = 0;
  int64_t bytes = 0;
  int64_t thread = 0;  // The caller's is 0.
};

struct RunResult {
  int32_t status = 0;                // What the library returned.
  std::vector<std::string> outputs;  // The bytes of each output field.
  int64_t stack_bytes = 0;           // 0 if not measured.
  RunCounters total;                 // All 0 without a timing model or a clock.
  std::vector<RunCounters> layers;   // Indexed as Module::layers.
  std::vector<TraceEvent> trace;
};

struct Backend {
  std::string name;
  PassFunction select = nullptr;
  PassFunction lower_dma = nullptr;       // Null where the core does every copy.
  std::vector<std::string_view> bitcode;  // Kernels and runtime.
  absl::StatusOr<RunResult> (*run)(const RunRequest& request) = nullptr;
  // Keys, each with a line of help: those that --option may set for its passes, and those that a
  // machine description may set.
  std::map<std::string, std::string> options;
  std::map<std::string, std::string> backend_options;
  // For targets with a device: text that goes before each linked source file, and whether `run`
  // would find a device on this machine. sluice_plugin.h has what the bitcode must define.
  std::string prelude;
  bool (*has_device)() = nullptr;
  bool times_runs = false;  // Whether `run` is to be given RunRequest::timed.
};

}  // namespace sluice

#endif  // CORE_PASS_BACKEND_H_
