// The files of a run, in the request's working folder, and the program that is linked there.

#ifndef BACKENDS_SIM_WORK_FILES_H_
#define BACKENDS_SIM_WORK_FILES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/pass/backend.h"

namespace sluice::sim {

class WorkFiles {
 public:
  explicit WorkFiles(const RunRequest& request) : request_(request) {}

  std::string Path(const std::string& name) const;
  absl::StatusOr<std::string> Read(const std::string& name) const;
  absl::Status Write(const std::string& name, absl::string_view bytes) const;

  // Links the objects whose bytes are in `harness`, and then the request's. `guest_printf` is one
  // more, which is taken only if they call printf.
  absl::Status Link(const std::string& name, const std::vector<std::string>& flags,
                    const std::vector<absl::string_view>& harness = {},
                    absl::string_view guest_printf = {}) const;

 private:
  const RunRequest& request_;
};

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_WORK_FILES_H_
