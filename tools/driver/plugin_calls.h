// Calls a plugin's C functions with the host's C++ structs.

#ifndef TOOLS_DRIVER_PLUGIN_CALLS_H_
#define TOOLS_DRIVER_PLUGIN_CALLS_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/pass/backend.h"
#include "core/pass/pass.h"
#include "core/pass/registry.h"
#include "sluice_plugin.h"

namespace sluice {

// One of a plugin's functions.
template <typename Function>
struct Callee {
  Function function;
  void* user;
  std::string title;  // "the pass 'tile'"
  Origin origin;
  uint32_t abi_minor;
};

// Refuses a module that is newer than the plugin. `module` changes only on success, and is then not
// yet verified.
absl::Status CallPass(const Callee<sluice_pass_function>& callee, Module& module,
                      PassContext& context);

absl::StatusOr<pack::Solution> CallPacker(const Callee<decltype(sluice_packer::run)>& callee,
                                          const pack::Problem& problem, const pack::Goal& goal);

absl::StatusOr<RunResult> CallRun(const Callee<decltype(sluice_backend::run)>& callee,
                                  const RunRequest& request);

}  // namespace sluice

#endif  // TOOLS_DRIVER_PLUGIN_CALLS_H_
