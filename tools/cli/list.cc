// The commands that list what is registered: targets and passes.

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/ir/status_macros.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/driver/order.h"

namespace sluice::cli {
namespace {

std::string Line(const std::string& name, const std::string& text) {
  return absl::StrCat(absl::StripTrailingAsciiWhitespace(absl::StrFormat("  %-17s %s", name, text)),
                      "\n");
}

std::string OptionLines(const std::string& pass, const std::map<std::string, std::string>& options,
                        const std::string& remark = "") {
  std::string text;
  for (const auto& [key, help] : options) {
    text += Line("", absl::StrCat("--option=", pass, ".", key, "=", remark, "  ", help));
  }
  return text;
}

std::string Entry(const RegisteredPass& pass) {
  const std::string replacing = pass.replaces.empty() ? "" : " (replaces " + pass.replaces + ")";
  return Line(pass.name, pass.help + replacing) + OptionLines(pass.name, pass.options, "...");
}

// A step that no plugin registers as a pass.
std::string Entry(const DefaultStep& step, const Registry& registry) {
  const std::string name(step.name);
  std::string title = absl::StrCat(std::string(step.title), ".");
  if (!IsBuiltIn(name)) return Line(name, "MISSING: no plugin provides " + title);
  title[0] = absl::ascii_toupper(title[0]);
  std::string text = Line(name, title);
  if (name != "select") return text;
  for (const auto& [backend_name, backend] : registry.backends) {
    text += OptionLines(name, backend.select.options, "... (" + backend_name + ")");
  }
  return text;
}

}  // namespace

absl::Status TargetsCommand(const Arguments& arguments, const Registry& registry) {
  for (const auto& [name, description] : registry.targets) {
    SLUICE_ASSIGN_OR_RETURN(const DescribedTarget described, LoadTarget(name, registry.targets));
    const std::string pools =
        absl::StrJoin(described.target.pools, " ", [](std::string* text, const Pool& pool) {
          absl::StrAppend(text, pool.name, ":", ShortSize(pool.size));
        });
    const std::string line = absl::StrFormat("%-15s %-35s %s", name, pools, described.summary);
    PrintResult(Printable(std::string(absl::StripTrailingAsciiWhitespace(line))) + "\n");
  }
  return absl::OkStatus();
}

absl::Status PassesCommand(const Arguments& arguments, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Step> steps, OrderOfSteps(registry));
  std::string text = "In the default order:\n";
  std::set<std::string> listed;
  for (const Step& step : steps) {
    const RegisteredPass* pass = registry.FindPass(step.name);
    text += pass != nullptr ? Entry(*pass) : Entry(*FindDefaultStep(step.name), registry);
    listed.insert({step.name, pass != nullptr ? pass->name : ""});
  }
  std::string others;
  for (const RegisteredPass& pass : registry.passes) {
    if (!listed.contains(pass.name)) others += Entry(pass);
  }
  if (!others.empty()) text += "\nOnly where --passes names them:\n" + others;
  if (!registry.packers.empty()) text += "\nPacking algorithms:\n";
  for (const auto& [name, packer] : registry.packers) text += Line(name, packer.help);
  PrintResult(text);
  return absl::OkStatus();
}

}  // namespace sluice::cli
