// Reads, edits and archives ELF objects.

#ifndef CODEGEN_OBJECTS_H_
#define CODEGEN_OBJECTS_H_

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "codegen/library.h"

namespace sluice::codegen {

struct Object {
  std::string name;
  std::string bytes;
};

struct Symbols {
  std::set<std::string> defined;  // Global ones.
  std::set<std::string> undefined;
};
absl::StatusOr<Symbols> ReadSymbols(std::span<const Object> objects);

absl::StatusOr<SectionSizes> MeasureSections(std::span<const Object> objects);

struct StackUse {
  int64_t bytes = 0;
  int64_t task_bytes = 0;
  std::set<std::string> unmeasured;
};
// The deepest chain of frames from any of `roots`, and from any of the local functions `tasks` that
// the optimiser kept. The objects come from Machine::EmitObject, and `frame_overhead` is what each
// frame may take beyond its recorded size.
absl::StatusOr<StackUse> MeasureStack(std::span<const Object> objects,
                                      const std::set<std::string>& roots,
                                      const std::set<std::string>& tasks, int64_t frame_overhead);

// Renames the symbols in `hidden` and hides them from other shared objects, and drops the sections
// that only MeasureStack reads.
absl::Status FinishObject(Object& object, const std::map<std::string, std::string>& hidden,
                          bool bare_metal);

absl::StatusOr<std::string> WriteArchive(std::span<const Object> objects);

}  // namespace sluice::codegen

#endif  // CODEGEN_OBJECTS_H_
