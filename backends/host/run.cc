#include "backends/host/run.h"

#include "backends/host/runner.h"

namespace sluice::host {

absl::StatusOr<RunResult> Run(const RunRequest& request) { return RunWith(request, nullptr); }

}  // namespace sluice::host
