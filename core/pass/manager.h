// The one wrapper around every pass: options, verification, remarks, timing and dumps.

#ifndef CORE_PASS_MANAGER_H_
#define CORE_PASS_MANAGER_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/pass/pass.h"
#include "core/pass/registry.h"

namespace sluice {

// One run of one pass.
struct PassRecord {
  std::string name;
  std::string step;  // The pass that it replaces, or else its name.
  double seconds = 0;
  std::vector<Remark> remarks;
};

struct PassSettings {
  std::map<std::string, std::map<std::string, std::string>> options;  // By pass, then by key.
  // Either may be empty. `finished` is called only on success.
  std::function<void(const RegisteredPass&)> starting;
  std::function<void(const RegisteredPass&, const Module&)> finished;
};

class PassManager {
 public:
  PassManager(const Registry& registry, const Target& target, PassSettings settings);

  // After an error, `module` is of no use.
  absl::Status Run(const RegisteredPass& pass, const Goals& goals, Module& module);

  // False, with no change, if the user has set that option.
  bool SetDefaultOption(const std::string& pass, const std::string& key, const std::string& value) {
    return settings_.options[pass].emplace(key, value).second;
  }

  // One with the same options, and no callbacks.
  PassManager Quiet() const { return {registry_, target_, {.options = settings_.options}}; }

  // Drops the remarks of all but the first `kept` records, whose work is to be done again.
  void Retract(size_t kept);
  const std::vector<PassRecord>& records() const { return records_; }

 private:
  const Registry& registry_;
  Target target_;
  PassSettings settings_;
  std::vector<PassRecord> records_;
};

}  // namespace sluice

#endif  // CORE_PASS_MANAGER_H_
