// Reads machine descriptions. docs/targets.md gives their fields.

#ifndef CORE_TARGET_DESCRIPTION_H_
#define CORE_TARGET_DESCRIPTION_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/target/target.h"

namespace sluice {

struct Description {
  std::string source;  // For messages. A file that it extends is found from here.
  std::string text;
};

// The registered descriptions, by name.
using Catalog = std::map<std::string, Description>;

struct DescribedTarget {
  Target target;
  std::string summary;
};

// `name` is in the catalog, or is a file. If it looks like neither, the error is a NotFoundError.
absl::StatusOr<DescribedTarget> LoadTarget(const std::string& name, const Catalog& catalog);

}  // namespace sluice

#endif  // CORE_TARGET_DESCRIPTION_H_
