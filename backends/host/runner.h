// Runs a library in a child process, whose memory shows stray accesses.

#ifndef BACKENDS_HOST_RUNNER_H_
#define BACKENDS_HOST_RUNNER_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/pass/backend.h"

namespace sluice::host {

using EntryPoint = int32_t (*)(intptr_t* inputs, intptr_t* outputs, intptr_t* pools);
using Structs = std::array<intptr_t*, 3>;

// What the library needs in order to reach a device. Its functions are called in the child.
class Device {
 public:
  virtual ~Device() = default;

  // Before the library is loaded.
  virtual absl::Status Open() = 0;
  // Calls the entry, and leaves the outputs where `structs` points. `library` is from dlopen.
  virtual absl::StatusOr<int32_t> Call(void* library, EntryPoint entry, const Structs& structs) = 0;
  // After a fault at this address. Empty if it is near no memory of the device's own.
  virtual std::string DescribeStrayAccess(uintptr_t address) const { return ""; }
};

// `device` may be null.
absl::StatusOr<RunResult> RunWith(const RunRequest& request, Device* device);

}  // namespace sluice::host

#endif  // BACKENDS_HOST_RUNNER_H_
