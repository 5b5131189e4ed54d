// All that the loaded plugins provide, by name.

#ifndef CORE_PASS_REGISTRY_H_
#define CORE_PASS_REGISTRY_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/version.h"
#include "core/pass/backend.h"
#include "core/pass/packing.h"
#include "core/pass/pass.h"
#include "core/target/description.h"

namespace sluice {

// The plugin that something came from.
struct Origin {
  std::string path;
  bool shipped = true;  // Its faults are Sluice's own.

  // An error for a fault of the plugin's, such as "the pass 'x' returned invalid IR".
  absl::Status Fault(const std::string& text) const;
};

struct RegisteredPass {
  std::string name;
  std::string help;
  Origin origin;
  std::function<absl::Status(Module&, PassContext&)> run;
  std::map<std::string, std::string> options;  // The help of each key.
  std::string before;
  std::string after;
  std::string replaces;
  ValueEffect values = ValueEffect::kKept;
};

struct RegisteredPacker {
  std::string help;
  Origin origin;
  std::function<absl::StatusOr<pack::Solution>(const pack::Problem&, const pack::Goal&)> run;

  // An algorithm cannot say why it failed, so this one leaves that in `failure`.
  pack::Algorithm AsAlgorithm(absl::Status& failure) const;
};

// Any of its functions may be empty.
struct RegisteredBackend {
  Origin origin;
  RegisteredPass select;
  RegisteredPass lower_dma;
  std::vector<std::string_view> bitcode;
  std::map<std::string, std::string> backend_options;  // The help of each key.
  std::function<absl::StatusOr<RunResult>(const RunRequest&)> run;
  std::string prelude;
  std::function<bool()> has_device;
  bool times_runs = false;
};

struct Registry {
  std::string shipped_folder;          // Where the shipped plugins were looked for.
  std::vector<RegisteredPass> passes;  // In the order of loading.
  std::map<std::string, RegisteredPacker> packers;
  std::map<std::string, RegisteredBackend> backends;
  Catalog targets;
  int64_t ir_version = kIrVersion;  // The newest that every pass can take.

  // The pass that replaces `name`, or else the one so named, or else null.
  const RegisteredPass* FindPass(std::string_view name) const;
  // With what it borrows from the backend "portable".
  absl::StatusOr<RegisteredBackend> BackendOf(const Target& target) const;
  // Refuses a backend_option that nothing would read, if the target's backend is loaded.
  absl::Status CheckBackendOptions(const Target& target, const std::string& source) const;
  // An error that says that no plugin provides `what`.
  absl::Status Missing(const std::string& what) const;
};

}  // namespace sluice

#endif  // CORE_PASS_REGISTRY_H_
