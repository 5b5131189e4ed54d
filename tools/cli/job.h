// What `compile` and `run` share: from the flags to a library, its report and its summary.

#ifndef TOOLS_CLI_JOB_H_
#define TOOLS_CLI_JOB_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/llvm/library.h"
#include "core/pass/manager.h"
#include "core/pass/registry.h"
#include "tools/cli/arguments.h"
#include "tools/driver/input.h"
#include "tools/driver/lower.h"
#include "tools/report/report.pb.h"

namespace sluice::cli {

struct Job {
  Target target;
  Input input;
  Module module;  // As it was read.
  LowerOptions lowering;
  PassSettings passes;
  LibraryOptions library;  // Without its goals and bitcode.
};

absl::StatusOr<Job> ReadJob(const Arguments& arguments, const Registry& registry);

struct Product {
  Lowered lowered;
  Library library;  // Empty if the job stops early.
  report::Report report;
  std::string summary;
};

// It prints the remarks and timings that `arguments` asks for, after an error too.
absl::StatusOr<Product> Build(const Job& job, const Arguments& arguments, const Registry& registry);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_JOB_H_
