#include "backends/sim/program.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/support/system.h"
#include "core/target/trap_symbol.h"

namespace sluice::sim {
namespace {

std::string Demangled(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      &std::free);
  return text ? text.get() : name;
}

// Without the number that LLVM gives a copy.
std::string SourceName(absl::string_view symbol) {
  absl::ConsumePrefix(&symbol, "local.");
  return Demangled(std::string(symbol.substr(0, symbol.find('.'))));
}

// Innermost first, and only those that have a source.
std::vector<std::string> FramesAt(const std::string& path, uint64_t pc) {
  const auto tool = os::FindTool({"llvm-symbolizer-22", "llvm-symbolizer"}, "llvm-22");
  if (!tool.ok()) return {};
  const auto result = os::RunProcess({*tool, "--no-debuginfod", "--relativenames", "--no-demangle",
                                      "--obj=" + path, absl::StrCat("0x", absl::Hex(pc))});
  if (!result.ok()) return {};
  // Each is a line with the function, and one with FILE:LINE:COLUMN.
  const std::vector<absl::string_view> lines = absl::StrSplit(result->output, '\n');
  std::vector<std::string> frames;
  for (size_t i = 0; i + 1 < lines.size(); i += 2) {
    const absl::string_view place = lines[i + 1].substr(0, lines[i + 1].rfind(':'));
    if (place.empty() || lines[i] == "??" || absl::StrContains(place, kGeneratedFile)) continue;
    std::string& frame = frames.emplace_back(SourceName(lines[i]));
    if (!absl::EndsWith(place, ":0"))
      absl::StrAppend(&frame, ", at ", absl::StripPrefix(place, "./"));
  }
  return frames;
}

}  // namespace

Program ReadProgram(const std::string& path) {
  return {path, ReadSymbols(os::ReadFile(path).value_or(""))};
}

std::string Where(const Program& program, uint64_t pc) {
  const std::string symbol = FunctionAt(program.symbols, pc);
  if (symbol.empty()) return "";
  const std::vector<std::string> frames = FramesAt(program.path, pc);
  if (!frames.empty()) return " in " + absl::StrJoin(frames, ", called from ");
  absl::string_view name = symbol;
  const bool is_trap = absl::ConsumePrefix(&name, kTrapSymbolPrefix) ||
                       absl::ConsumePrefix(&name, kMisalignedSymbolPrefix);
  return " in " + (is_trap ? SourceName(name) : Demangled(symbol));
}

}  // namespace sluice::sim
