#include "tools/cli/outputs.h"

#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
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
  return absl::InvalidArgumentError(
      absl::StrCat(path, ": error: cannot write it: ", error.message()));
}

}  // namespace

absl::Status WriteOutputs(const Outputs& outputs) {
  struct Draft {
    std::string path;
    fs::path destination;
  };
  std::vector<Draft> drafts;
  std::error_code error;
  const absl::Cleanup remove_drafts = [&] {
    for (const Draft& draft : drafts) fs::remove(draft.path, error);
  };
  for (const auto& [path, bytes] : outputs) {
    const fs::file_status status = fs::status(path, error);
    // A device or a pipe cannot be replaced, and a folder gives the right error.
    if (path == "/dev/stdout" || (fs::exists(status) && !fs::is_regular_file(status))) {
      SLUICE_RETURN_IF_ERROR(os::WriteFile(path, bytes));
      continue;
    }
    const fs::path destination = fs::weakly_canonical(fs::absolute(path, error), error);
    if (!error) fs::create_directories(destination.parent_path(), error);
    if (error) return CannotWrite(path, error);
    const std::string draft =
        destination.parent_path() / absl::StrCat(".sluice-", getpid(), "-", drafts.size());
    drafts.push_back({draft, destination});
    if (const absl::Status written = os::WriteFile(draft, bytes); !written.ok()) {
      return {written.code(), absl::StrReplaceAll(written.message(), {{draft, path}})};
    }
  }
  for (const Draft& draft : drafts) {
    fs::rename(draft.path, draft.destination, error);
    if (error) return CannotWrite(draft.destination, error);
  }
  return absl::OkStatus();
}

absl::Status CheckReportPaths(const Arguments& arguments) {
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
