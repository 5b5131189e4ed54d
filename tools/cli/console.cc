#include "tools/cli/console.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "tools/report/json.h"

namespace sluice::cli {
namespace {

constexpr size_t kExcerptWidth = 160;
constexpr size_t kProgressWidth = 70;
constexpr char kClearLine[] = "\r\033[K";

bool progress_shown = false;

void Write(std::FILE* stream, std::string_view text) {
  if (progress_shown) std::fputs(kClearLine, stderr);
  progress_shown = false;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

// The line, or the part of a long one around the column, and a caret below.
std::string Excerpt(const std::string& path, int line_number, int column) {
  std::error_code ignored;
  if (column <= 0 || !std::filesystem::is_regular_file(path, ignored)) return "";
  std::ifstream file(path, std::ios::binary);
  std::string whole;
  for (int i = 0; i < line_number; ++i) {
    if (!std::getline(file, whole)) return "";
  }
  absl::string_view line =
      absl::StripTrailingAsciiWhitespace(absl::StripPrefix(whole, "\xEF\xBB\xBF"));
  if (line.empty() || line.find('\r') != absl::string_view::npos) return "";
  size_t caret = std::min<size_t>(column - 1, line.size());
  if (caret > kExcerptWidth) {
    line.remove_prefix(caret - kExcerptWidth / 2);
    caret = kExcerptWidth / 2;
  }
  const std::string shown = Printable(std::string(line.substr(0, caret + kExcerptWidth)));
  std::string margin;
  for (const char c : shown.substr(0, caret)) {
    const bool continues_a_character = (c & 0xC0) == 0x80;
    if (!continues_a_character) margin += c == '\t' ? '\t' : ' ';
  }
  return absl::StrCat(shown, "\n", margin, "^\n");
}

}  // namespace

void PrintResult(std::string_view text) { Write(stdout, text); }
void PrintAside(std::string_view text) { Write(stderr, text); }

void PrintUnbuffered(std::initializer_list<std::string_view> texts) {
  if (std::exchange(progress_shown, false)) PrintUnbuffered({kClearLine});
  for (const std::string_view text : texts)
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

void PrintDiagnostics(std::span<const Diagnostic> diagnostics) {
  std::string text;
  for (Diagnostic diagnostic : diagnostics) {
    const auto [file, location] = diagnostic.at;
    diagnostic.at.file = file.empty() ? "sluice" : Printable(file);
    for (const absl::string_view line :
         absl::StrSplit(ToString(diagnostic), '\n', absl::SkipEmpty())) {
      absl::StrAppend(&text, Printable(std::string(line)), "\n");
    }
    if (diagnostic.severity <= Diagnostic::Severity::kWarning)
      text += Excerpt(file, location.line, location.column);
  }
  PrintAside(text);
}

void PrintDiagnosticsAsJson(std::span<const Diagnostic> diagnostics) {
  llvm::json::Array list;
  for (const auto& [severity, at, text] : diagnostics) {
    llvm::json::Object entry{{"severity", SeverityName(severity)}, {"text", ToUtf8(text)}};
    if (!at.file.empty()) entry["file"] = ToUtf8(at.file);
    if (at.location.line > 0) entry["line"] = at.location.line;
    if (at.location.column > 0) entry["column"] = at.location.column;
    if (at.location.model_operator >= 0) entry["operator"] = at.location.model_operator;
    list.push_back(std::move(entry));
  }
  PrintAside(llvm::formatv("{0}\n", llvm::json::Value(std::move(list))).str());
}

void ShowProgress(const std::string& text) {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && terminal == std::string("dumb")))
    return;
  PrintAside(Printable(text).substr(0, kProgressWidth));
  progress_shown = true;
}

bool FinishOutput() {
  PrintResult("");
  return std::ferror(stdout) == 0;
}

MutedOutput::MutedOutput() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
  if (saved_ < 0) return;
  std::fflush(stdout);
  const int nowhere = open("/dev/null", O_WRONLY);
  if (nowhere < 0) return;
  dup2(nowhere, STDOUT_FILENO);
  close(nowhere);
}

MutedOutput::~MutedOutput() {
  if (saved_ < 0) return;
  std::fflush(stdout);
  dup2(saved_, STDOUT_FILENO);
  close(saved_);
}

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(
      printable, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; }, '?');
  return printable;
}

std::string WithCommas(int64_t number) {
  std::string text = absl::StrCat(number);
  for (int64_t at = std::ssize(text) - 3; at > (number < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string Percent(int64_t part, int64_t whole) {
  return whole == 0 ? "" : absl::StrFormat("%.1f%%", 100.0 * part / whole);
}

std::string Ratio(int64_t part, int64_t whole, int decimals) {
  return whole == 0 ? "" : absl::StrFormat("%.*f", decimals, static_cast<double>(part) / whole);
}

std::string Microseconds(int64_t nanoseconds) {
  const int64_t tenths = (nanoseconds + 50) / 100;
  return absl::StrCat(WithCommas(tenths / 10), ".", tenths % 10);
}

std::string ShortSize(int64_t bytes) {
  const char* unit = "";
  for (const char* larger : {"K", "M", "G", "T"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return absl::StrCat(bytes, unit);
}

std::string Row(const std::string& label, const std::string& text) {
  return absl::StrFormat("  %-8s %s\n", label, Printable(text));
}

std::string Counted(int64_t count, const std::string& noun) {
  return absl::StrCat(WithCommas(count), " ", noun, count == 1 ? "" : "s");
}

}  // namespace sluice::cli
