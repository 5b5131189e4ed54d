#include "tools/cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <new>

#include "absl/base/config.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/pass/activity.h"
#include "re2/re2.h"

namespace sluice::cli {
namespace {

constexpr size_t kExcerptWidth = 160;
constexpr size_t kProgressWidth = 70;

bool progress_shown = false;

void Write(std::FILE* stream, std::string_view text) {
  if (progress_shown) std::fputs("\r\033[K", stderr);
  progress_shown = false;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

// The line, or the part of a long one around the column, and a caret below.
std::string Excerpt(const std::string& path, int line_number, size_t column) {
  std::error_code ignored;
  if (column == 0 || !std::filesystem::is_regular_file(path, ignored)) return "";
  std::ifstream file(path, std::ios::binary);
  std::string whole;
  for (int i = 0; i < line_number; ++i) {
    if (!std::getline(file, whole)) return "";
  }
  absl::string_view line =
      absl::StripTrailingAsciiWhitespace(absl::StripPrefix(whole, "\xEF\xBB\xBF"));
  if (line.empty() || line.find('\r') != absl::string_view::npos) return "";
  size_t caret = std::min(column - 1, line.size());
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

[[maybe_unused]] void OnCrash(int signal) {
  const auto say = [](std::string_view text) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
  };
  const Activity* activity = Activity::Current();
  say(progress_shown ? "\r\033[K" : "");
  say(signal == SIGABRT ? "sluice: error: aborted" : "sluice: error: crashed");
  if (activity != nullptr) {
    say(" in ");
    say(activity->title());
  }
  const bool ours = activity == nullptr || activity->shipped();
  say(ours ? "\nsluice: note: this is a bug in Sluice\n" : "\n");
  _exit(ours ? 3 : 1);
}

}  // namespace

void PrintResult(std::string_view text) { Write(stdout, text); }
void PrintAside(std::string_view text) { Write(stderr, text); }

void PrintError(std::string_view message) {
  static const RE2 located(R"((.+?):(\d+):(\d+): error: .*)", RE2::Latin1);
  std::string text;
  for (const absl::string_view piece :
       absl::StrSplit(absl::string_view(message.data(), message.size()), '\n', absl::SkipEmpty())) {
    const std::string line(piece);
    if (text.empty() && line.find(": error: ") == std::string::npos) text = "sluice: error: ";
    absl::StrAppend(&text, Printable(line), "\n");
    std::string path;
    int number = 0;
    int column = 0;
    if (RE2::FullMatch(line, located, &path, &number, &column)) {
      text += Excerpt(path, number, column);
    }
  }
  PrintAside(text);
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

void InstallCrashHandler() {
  std::set_new_handler([] {
    PrintAside("sluice: error: out of memory\n");
    _exit(1);
  });
#ifndef ABSL_HAVE_ADDRESS_SANITIZER
  // A stack of its own, as the fault may be that the other is full.
  static std::array<char, 1 << 16> memory;
  const stack_t stack = {.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = OnCrash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    sigaction(signal, &action, nullptr);
  }
#endif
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
