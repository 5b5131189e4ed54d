#include "tools/cli/commands.h"

namespace sluice::cli {
absl::Status CompileCommand(const Arguments& arguments, const Registry& registry) {
  return absl::UnimplementedError("not built yet");
}
absl::Status RunCommand(const Arguments& arguments, const Registry& registry) {
  return absl::UnimplementedError("not built yet");
}
}  // namespace sluice::cli
