#include "tools/cli/commands.h"

namespace sluice::cli {
absl::Status PackCommand(const Arguments& arguments, const Registry& registry) {
  return absl::UnimplementedError("not built yet");
}
}  // namespace sluice::cli
