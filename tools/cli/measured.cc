#include "tools/cli/measured.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/ConvertUTF.h"
#include "re2/re2.h"
#include "tools/cli/console.h"

namespace sluice::cli {
namespace {

// Between two fields. Patterns match bytes, as a serial line's noise is not UTF-8.
constexpr char kGap[] = R"((?:[\s,;:=|"'()]|\xC2\xA0))";

RE2 Pattern(const std::string& text) {
  RE2::Options options(RE2::Latin1);
  options.set_case_sensitive(false);
  options.set_log_errors(false);
  return {text, options};
}

// As UTF-8 with plain line ends, and without a terminal's colours.
absl::StatusOr<std::string> ReadLog(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(std::string text, os::ReadFile(path));
  const llvm::ArrayRef<char> bytes(text.data(), text.size());
  if (llvm::hasUTF16ByteOrderMark(bytes)) {
    std::string converted;
    if (!llvm::convertUTF16ToUTF8String(bytes, converted))
      return ErrorIn({path}, "it starts as UTF-16 text, but is not; save it as UTF-8");
    text = std::move(converted);
  }
  RE2::GlobalReplace(&text, Pattern(R"(\x1B\[[\d;]*[a-z]|\x00)"), "");
  RE2::GlobalReplace(&text, Pattern(R"(\r+\n|\n\r|\r)"), "\n");
  return text;
}

class LogReader {
 public:
  LogReader(const std::string& path, std::span<const ProfiledLayer> layers)
      : path_(path), layers_(layers), cycles_(layers.size()), lines_(layers.size()) {}

  absl::StatusOr<std::vector<int64_t>> Read(const std::string& log) {
    const RE2 start = Pattern(absl::StrCat(R"(\blayer)", kGap, R"(*#?(\d+)(.*))"));
    for (const absl::string_view line : absl::StrSplit(log, '\n')) {
      ++line_;
      std::string number;
      std::string rest;
      if (RE2::PartialMatch(std::string(line), start, &number, &rest))
        SLUICE_RETURN_IF_ERROR(ReadLine(number, rest));
    }
    SLUICE_RETURN_IF_ERROR(CheckComplete());
    return cycles_;
  }

 private:
  template <typename... Text>
  absl::Status LineError(const Text&... text) const {
    return ErrorIn({path_, {.line = line_}}, absl::StrCat(text...));
  }

  std::string Title(size_t layer) const {
    return absl::StrCat("layer ", layer, " (", Printable(layers_[layer].name), ")");
  }

  // `rest` is what follows the layer's number.
  absl::Status ReadLine(const std::string& number, const std::string& rest) {
    size_t layer = 0;
    if (!absl::SimpleAtoi(number, &layer) || layer >= layers_.size()) {
      return LineError("there is no layer ", number, ": the program has ",
                       Counted(layers_.size(), "layer"), ", numbered from 0");
    }
    if (lines_[layer] != 0) {
      return WithNote(LineError(Title(layer), " is here again; keep the lines of one run"),
                      {path_, {.line = lines_[layer]}}, "it is first here");
    }
    lines_[layer] = line_;
    SLUICE_ASSIGN_OR_RETURN(cycles_[layer], ReadCycles(layer, rest));
    if (cycles_[layer] == 0 || layers_[layer].starts) return absl::OkStatus();
    return LineError(Title(layer), " has cycles here, but no code in this compile; give the ",
                     "model, the target and the flags that the board's library had");
  }

  absl::StatusOr<int64_t> ReadCycles(size_t layer, const std::string& rest) const {
    const auto read = [&](const std::string& name, const char* number, std::string* found) {
      return RE2::FullMatch(rest,
                            Pattern(absl::StrCat(kGap, "+(?:", name, kGap, "+)?(", number,
                                                 ")(?:", kGap, "*cycles)?", kGap, "*")),
                            found);
    };
    const std::string name = RE2::QuoteMeta(layers_[layer].name);
    std::string text;
    if (read(name, R"(\d+)", &text)) {
      int64_t cycles = 0;
      if (absl::SimpleAtoi(text, &cycles) && cycles <= kMaxCycles) return cycles;
      return LineError(Title(layer), " has ", text, " cycles, over the limit of ", kMaxCycles);
    }
    if (read(name, R"([-+]?\d.*?)", &text)) {
      return LineError("the cycles of ", Title(layer), " are '", text,
                       "', which is not one whole number in plain digits");
    }
    if (RE2::FullMatch(rest, Pattern(absl::StrCat(kGap, "*(?:", name, ")?", kGap, "*"))))
      return LineError(Title(layer), " has no cycles after it");
    return LineError("expected 'layer ", layer, " ", Printable(layers_[layer].name),
                     " CYCLES', not 'layer ", layer, rest, "'; is this another model's log?");
  }

  absl::Status CheckComplete() const {
    if (std::ranges::count(lines_, 0) == std::ssize(lines_)) {
      return ErrorIn({path_},
                     absl::StrCat("no line has the form 'layer NUMBER NAME CYCLES', as in ",
                                  "'layer 0 ", Printable(layers_[0].name), " 1234'"));
    }
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      if (lines_[layer] == 0 && layers_[layer].starts)
        return ErrorIn({path_}, "it has no line for " + Title(layer));
    }
    if (std::ranges::count(cycles_, 0) == std::ssize(cycles_))
      return ErrorIn({path_}, "every layer has 0 cycles; is the board's counter running?");
    return absl::OkStatus();
  }

  const std::string& path_;
  const std::span<const ProfiledLayer> layers_;
  std::vector<int64_t> cycles_;
  std::vector<int32_t> lines_;  // Where each layer was found, or 0.
  int32_t line_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<int64_t>> ReadMeasured(const std::string& path,
                                                  std::span<const ProfiledLayer> layers) {
  SLUICE_ASSIGN_OR_RETURN(const std::string log, ReadLog(path));
  return LogReader(path, layers).Read(log);
}

}  // namespace sluice::cli
