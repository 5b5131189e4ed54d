// The text of a machine description, parsed, with the place of every field.

#ifndef CORE_TARGET_MACHINE_TEXT_H_
#define CORE_TARGET_MACHINE_TEXT_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/ir/diagnostic_list.h"
#include "core/target/description.h"
#include "core/target/machine.pb.h"

namespace sluice {

struct LocatedMachine {
  machine::Machine machine;
  // Of paths such as "cpu", "pool.vtcm" and "pool.vtcm.size"; for "", the file.
  std::map<std::string, FilePosition> places;

  // At the field, or at what holds it if it is not written.
  absl::Status ErrorAt(std::string path, const std::string& text) const;
};

absl::StatusOr<LocatedMachine> ParseMachine(const Description& description);

// `base` with the fields that `extension` sets. Entries of lists are matched by name.
LocatedMachine Extend(LocatedMachine base, const LocatedMachine& extension);

}  // namespace sluice

#endif  // CORE_TARGET_MACHINE_TEXT_H_
