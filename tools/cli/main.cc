#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "llvm/Config/llvm-config.h"
#include "sluice_plugin.h"
#include "tools/cli/abrupt_exit.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/usage.h"
#include "tools/driver/loader.h"
#include "tools/driver/order.h"

namespace sluice::cli {
namespace {

constexpr char kVersion[] = "0.1.0";

// Of PREFIX/bin/sluice.
absl::StatusOr<std::string> Prefix() {
  std::error_code error;
  const std::filesystem::path tool = std::filesystem::canonical("/proc/self/exe", error);
  if (error)
    return absl::FailedPreconditionError("cannot find the tool's folder: " + error.message());
  return tool.parent_path().parent_path().string();
}

absl::Status Execute(const Arguments& arguments) {
  if (arguments.Has("--help")) {
    PrintResult(Help(arguments.command));
    return absl::OkStatus();
  }
  if (arguments.Has("--version")) {
    PrintResult(absl::StrCat("sluice ", kVersion, " (plugin ABI ", SLUICE_ABI_MAJOR, ".",
                             SLUICE_ABI_MINOR, ", LLVM ", LLVM_VERSION_MAJOR, ")\n"));
    return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string prefix, Prefix());
  if (arguments.Has("--prefix")) {
    PrintResult(prefix + "\n");
    return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(const Registry registry,
                          LoadRegistry(prefix + "/lib/sluice", arguments.All("--plugin")));
  SLUICE_RETURN_IF_ERROR(OrderOfSteps(registry).status());
  const std::map<std::string, decltype(&OptCommand)> bodies = {
      {"compile", CompileCommand}, {"run", RunCommand},   {"opt", OptCommand},
      {"check", CheckCommand},     {"pack", PackCommand}, {"targets", TargetsCommand},
      {"passes", PassesCommand}};
  return bodies.at(arguments.command->name)(arguments, registry);
}

int Main(const std::vector<std::string>& words) {
  if (words.empty()) {
    PrintAside(Help(nullptr));
    return 2;
  }
  HandleAbruptExits();
  const absl::StatusOr<Arguments> arguments = ParseArguments(words);
  absl::Status status = arguments.ok() ? Execute(*arguments) : arguments.status();
  if (!FinishOutput()) status.Update(absl::DataLossError("cannot write to standard output"));
  if (status.ok()) return 0;
  if (absl::IsInternal(status)) status = WithNote(status, {}, "this is a bug in Sluice");
  // From the words, as they may not have parsed.
  const bool as_json = std::ranges::count(words, "--json-errors") > 0;
  (as_json ? PrintDiagnosticsAsJson : PrintDiagnostics)(DiagnosticsOf(status));
  return IsUsageError(status) ? 2 : absl::IsInternal(status) ? 3 : 1;
}

}  // namespace
}  // namespace sluice::cli

int main(int argc, char** argv) { return sluice::cli::Main({argv + 1, argv + argc}); }
