// From a program as it was read to a library and its report.

#ifndef TOOLS_DRIVER_BUILD_H_
#define TOOLS_DRIVER_BUILD_H_

#include <vector>

#include "absl/status/statusor.h"
#include "codegen/library.h"
#include "core/pass/manager.h"
#include "core/pass/registry.h"
#include "tools/driver/input.h"
#include "tools/driver/lower.h"
#include "tools/report/report.pb.h"

namespace sluice {

struct Job {
  Target target;
  Input input;
  Program program;
  LowerOptions lowering;
  PassSettings passes;
  LibraryOptions library;         // Without what the program, its lowering and the backend give.
  bool layers_by_kernel = false;  // If the program names no layers, each kernel is one.
};

struct Product {
  Lowered lowered;
  Library library;  // This and the report are empty if the job stops early.
  report::Report report;
};

// Sets `records` to each step's time and remarks, after an error too.
absl::StatusOr<Product> Build(const Job& job, const Registry& registry,
                              std::vector<PassRecord>& records);

}  // namespace sluice

#endif  // TOOLS_DRIVER_BUILD_H_
