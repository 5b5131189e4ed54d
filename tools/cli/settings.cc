#include "tools/cli/settings.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/limits.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"
#include "re2/re2.h"
#include "tools/cli/console.h"
#include "tools/cli/usage.h"
#include "tools/driver/order.h"

namespace sluice::cli {
namespace {

absl::Status SetCapacity(const std::string& setting, Target& target) {
  const size_t colon = setting.find_first_of(":=");
  if (colon == std::string::npos) {
    return UsageError(absl::StrCat("--pool takes NAME:SIZE, as in --pool=", target.FastPool().name,
                                   ":64K, not '", setting, "'"));
  }
  const std::string name = setting.substr(0, colon);
  const auto pool = std::ranges::find(target.pools, name, &Pool::name);
  if (pool == target.pools.end()) {
    return UsageError(UnknownName("pool", name, NamesOf(target.pools)));
  }
  SLUICE_ASSIGN_OR_RETURN(pool->size, ParseSize("--pool", setting.substr(colon + 1)));
  if (pool->size < 1 || pool->size > kMaxPoolBytes) {
    return UsageError(absl::StrCat("--pool: a capacity is from 1 to ", kMaxPoolBytes, " bytes"));
  }
  return absl::OkStatus();
}

// The passes whose names, or the names of the steps they replace, match the flag's patterns.
absl::StatusOr<std::set<std::string>> MatchPasses(const Arguments& arguments,
                                                  const std::string& flag,
                                                  const Registry& registry) {
  const std::vector<std::string> names = PassNames(registry);
  std::set<std::string> matches;
  for (const std::string& text : arguments.All(flag)) {
    const RE2 pattern(text, RE2::Quiet);
    if (!pattern.ok()) {
      return UsageError(absl::StrCat(flag, ": bad regular expression: ", pattern.error()));
    }
    bool matched = false;
    for (const std::string& name : names) {
      if (!RE2::PartialMatch(name, pattern)) continue;
      matched = true;
      const RegisteredPass* pass = registry.FindPass(name);
      matches.insert(pass != nullptr ? pass->name : name);
    }
    if (!matched) return UsageError(absl::StrCat(flag, ": ", UnknownName("pass", text, names)));
  }
  return matches;
}

absl::Status SetOption(const std::string& setting, const Registry& registry, const Target& target,
                       PassSettings& settings) {
  std::string name;
  std::string key;
  std::string value;
  if (!RE2::FullMatch(setting, R"(([^.=]+)\.([^=]+)=(?s)(.*))", &name, &key, &value)) {
    return UsageError(absl::StrCat("--option takes PASS.KEY=VALUE, not '", setting, "'"));
  }
  const absl::StatusOr<RegisteredPass> pass = ResolvePass(name, registry, target);
  if (!pass.ok()) return UnknownIsUsage(pass.status());
  if (!pass->options.contains(key)) {
    return UsageError(absl::StrCat("for the pass '", pass->name,
                                   "': ", UnknownName("option", key, NamesOf(pass->options))));
  }
  settings.options[pass->name][key] = value;
  return absl::OkStatus();
}

// 0 without the flag.
absl::StatusOr<int64_t> ReadThreads(const Arguments& arguments, const Target& target) {
  if (!arguments.Has("--threads")) return 0;
  SLUICE_ASSIGN_OR_RETURN(const std::string text, arguments.Require("--threads"));
  int64_t threads = 0;
  if (!absl::SimpleAtoi(text, &threads) || threads < 1) {
    return UsageError(absl::StrCat("--threads takes a number from 1 up, not '", text, "'"));
  }
  if (threads <= target.threads) return threads;
  return UsageError(absl::StrCat("--threads=", threads, ": the target ", target.name, " has only ",
                                 target.threads, target.threads == 1 ? " thread" : " threads"));
}

}  // namespace

absl::StatusOr<Target> ReadTarget(const Arguments& arguments, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const std::string name, arguments.Require("--target"));
  absl::StatusOr<DescribedTarget> described = LoadTarget(name, registry.targets);
  if (!described.ok()) return UnknownIsUsage(described.status());
  SLUICE_RETURN_IF_ERROR(registry.CheckBackendOptions(described->target, name));
  for (const std::string& setting : arguments.All("--pool")) {
    SLUICE_RETURN_IF_ERROR(SetCapacity(setting, described->target));
  }
  return described->target;
}

absl::StatusOr<NamedConstants::Values> ReadDefines(const Arguments& arguments) {
  NamedConstants::Values defines;
  for (const std::string& setting : arguments.All("--define")) {
    std::string name;
    int64_t value = 0;
    if (!RE2::FullMatch(setting, R"((\w+)=(-?\d+))", &name, &value)) {
      return UsageError(absl::StrCat(
          "--define takes NAME=N, with a decimal integer of 64 bits, not '", setting, "'"));
    }
    defines[name] = value;
  }
  return defines;
}

absl::Status CheckDefinesAreDeclared(const Arguments& arguments,
                                     const NamedConstants::Values& declared) {
  SLUICE_ASSIGN_OR_RETURN(const NamedConstants::Values defines, ReadDefines(arguments));
  for (const std::string& name : NamesOf(defines)) {
    if (declared.contains(name)) continue;
    return UsageError("--define: " + (declared.empty()
                                          ? "the program has no `const` line, so no '" + name + "'"
                                          : UnknownName("constant", name, NamesOf(declared))));
  }
  return absl::OkStatus();
}

absl::StatusOr<Input> ReadProgramInput(const Arguments& arguments) {
  SLUICE_ASSIGN_OR_RETURN(Input input, ReadInput(arguments.operand));
  SLUICE_ASSIGN_OR_RETURN(input.constants.overrides, ReadDefines(arguments));
  input.exposed = arguments.All("--expose");
  if (!input.exposed.empty() && !input.is_model) {
    return UsageError("--expose takes a model; in a .sir program, make the buffer a parameter");
  }
  for (const std::string& setting : arguments.All("--shape")) {
    if (!input.IsOnnx()) return UsageError("--shape: only an ONNX model has symbolic extents");
    // A name may have colons of its own.
    std::string name;
    std::string extents;
    if (!RE2::FullMatch(setting, R"((?s)(.+):([1-9]\d{0,9}(?:[xX,][1-9]\d{0,9})*))", &name,
                        &extents)) {
      return UsageError(absl::StrCat("--shape: '", setting, "' is not like INPUT:1x3x224x224"));
    }
    if (input.shapes.contains(name)) return UsageError("--shape: '" + name + "' is given twice");
    for (const absl::string_view extent : absl::StrSplit(extents, absl::ByAnyChar("xX,"))) {
      input.shapes[name].push_back(std::stoll(std::string(extent)));
    }
  }
  return input;
}

absl::StatusOr<Goals> ReadGoals(const Arguments& arguments, const Target& target) {
  for (const char* flag : {"--threads", "--static-pools", "--io-in-pools", "--external-constants",
                           "--profile", "--sanitize-threads"}) {
    if (!target.HasDevice() || !arguments.Has(flag)) continue;
    return UsageError(
        absl::StrCat(flag, " does not apply to ", target.name, ", which runs programs on a device",
                     flag == std::string_view("--threads")
                         ? "; `{threads = N}` on a `parallel` loop sets those of a block"
                         : ""));
  }
  SLUICE_ASSIGN_OR_RETURN(const int64_t threads, ReadThreads(arguments, target));
  SLUICE_ASSIGN_OR_RETURN(const size_t goal, arguments.Choice("--optimize", {"speed", "memory"}));
  return Goals{.optimize_memory = goal == 1,
               .pipeline = !arguments.Has("--no-pipeline"),
               .static_pools = arguments.Has("--static-pools"),
               .io_in_pools = arguments.Has("--io-in-pools"),
               .external_constants = arguments.Has("--external-constants"),
               .threads = threads};
}

absl::StatusOr<PassSettings> ReadPassSettings(const Arguments& arguments, const Registry& registry,
                                              const Target& target) {
  PassSettings settings;
  for (const std::string& setting : arguments.All("--option")) {
    SLUICE_RETURN_IF_ERROR(SetOption(setting, registry, target, settings));
  }
  SLUICE_RETURN_IF_ERROR(MatchPasses(arguments, "--remarks", registry).status());
  SLUICE_ASSIGN_OR_RETURN(const std::set<std::string> dumped,
                          MatchPasses(arguments, "--print-after", registry));
  settings.starting = [](const RegisteredPass& pass) { ShowProgress("compiling: " + pass.name); };
  settings.finished = [dumped](const RegisteredPass& pass, const Module& module) {
    if (!dumped.contains(pass.name)) return;
    PrintAside(absl::StrCat("// after ", pass.name, "\n", Print(module, {.blobs = false})));
  };
  return settings;
}

void PrintWarnings(const std::string& source, const std::vector<Remark>& remarks) {
  std::vector<Diagnostic> warnings;
  for (const Remark& remark : remarks) {
    if (remark.kind != Remark::Kind::kWarning) continue;
    warnings.push_back(
        {Diagnostic::Severity::kWarning, {source, remark.location}, Printable(remark.text)});
  }
  PrintDiagnostics(warnings);
}

void PrintRecords(const Arguments& arguments, const Registry& registry, const std::string& source,
                  const std::vector<PassRecord>& records) {
  const std::set<std::string> wanted =
      MatchPasses(arguments, "--remarks", registry).value_or(std::set<std::string>());
  for (const PassRecord& record : records) {
    std::vector<Diagnostic> remarks;
    for (const Remark& remark : record.remarks) {
      if (!wanted.contains(record.name) || remark.kind == Remark::Kind::kWarning) continue;
      remarks.push_back({Diagnostic::Severity::kRemark,
                         {source, remark.location},
                         absl::StrCat(Printable(remark.text), " [", record.name, "]")});
    }
    PrintDiagnostics(remarks);
    PrintWarnings(source, record.remarks);
  }
  std::string text;
  if (arguments.Has("--time-passes")) {
    for (const PassRecord& record : records) {
      absl::StrAppendFormat(&text, "%8.3f s  %s\n", record.seconds, record.name);
    }
  }
  PrintAside(text);
}

}  // namespace sluice::cli
