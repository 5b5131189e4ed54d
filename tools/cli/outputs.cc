#include "tools/cli/outputs.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <memory>
#include <system_error>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
#include "core/support/temporary.h"
#include "tools/cli/usage.h"
#include "tools/report/html.h"
#include "tools/report/json.h"

namespace sluice::cli {
namespace {

namespace fs = std::filesystem;

bool IsHtml(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".html") || absl::EndsWithIgnoreCase(path, ".htm");
}

absl::Status CannotWrite(const std::string& path, const std::error_code& error) {
  return ErrorIn({path}, "cannot write it: " + error.message());
}

// A device or a pipe cannot be replaced, and a folder gives the right error.
bool IsWrittenInPlace(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return path == "/dev/stdout" || (fs::exists(status) && !fs::is_regular_file(status));
}

absl::Status RefuseToOverwriteInputs(const Arguments& arguments, const std::string& output) {
  if (IsWrittenInPlace(output)) return absl::OkStatus();
  std::vector<std::string> inputs = {arguments.operand};
  for (const char* flag : {"--target", "--link", "--plugin", "--expect", "--measured"}) {
    std::ranges::copy(arguments.All(flag), std::back_inserter(inputs));
  }
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (!fs::equivalent(input, output, ignored)) continue;
    return UsageError(
        ErrorIn({output}, "this command reads that file, so it will not overwrite it"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteOutputs(const Outputs& outputs) {
  struct Draft {
    std::unique_ptr<os::Temporary> file;
    fs::path destination;
  };
  std::vector<Draft> drafts;
  std::error_code error;
  for (const auto& [path, bytes] : outputs) {
    if (IsWrittenInPlace(path)) {
      SLUICE_RETURN_IF_ERROR(os::WriteFile(path, bytes));
      continue;
    }
    const fs::path destination = fs::weakly_canonical(fs::absolute(path, error), error);
    if (!error) fs::create_directories(destination.parent_path(), error);
    if (error) return CannotWrite(path, error);
    const std::string draft =
        destination.parent_path() / absl::StrCat(".sluice-", getpid(), "-", drafts.size());
    drafts.push_back({std::make_unique<os::Temporary>(draft), destination});
    if (const absl::Status written = os::WriteFile(draft, bytes); !written.ok()) {
      return ErrorIn({path}, DiagnosticsOf(written)[0].text);
    }
  }
  for (const Draft& draft : drafts) {
    fs::rename(draft.file->path(), draft.destination, error);
    if (error) return CannotWrite(draft.destination, error);
  }
  return absl::OkStatus();
}

absl::Status CheckOutputPaths(const Arguments& arguments) {
  for (const char* flag : {"--output", "--report", "--trace", "--state"}) {
    for (const std::string& path : arguments.All(flag))
      SLUICE_RETURN_IF_ERROR(RefuseToOverwriteInputs(arguments, path));
  }
  for (const std::string& path : arguments.All("--report")) {
    if (IsHtml(path) || absl::EndsWithIgnoreCase(path, ".json")) continue;
    return UsageError(absl::StrCat("--report takes a .json or .html file, not '", path, "'"));
  }
  return absl::OkStatus();
}

void AddReports(const Arguments& arguments, const report::Report& report, Outputs& outputs) {
  if (!arguments.Has("--report")) return;
  const std::string json = RenderJsonReport(report);
  for (const std::string& path : arguments.All("--report")) {
    outputs[path] = IsHtml(path) ? RenderHtmlReport(json) : json;
  }
}

}  // namespace sluice::cli
