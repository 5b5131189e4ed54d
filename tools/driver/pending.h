// Stand-ins for parts that are not linked in yet.
#ifndef TOOLS_DRIVER_PENDING_H_
#define TOOLS_DRIVER_PENDING_H_
#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/target/target.h"
namespace sluice {
inline absl::StatusOr<Module> ImportTflite(std::string_view, std::string_view, std::string_view) {
  return absl::UnimplementedError("the importer is not linked in yet");
}
}  // namespace sluice
#endif
