// All that the tool says. Results go to standard output, and the rest to standard error.

#ifndef TOOLS_CLI_CONSOLE_H_
#define TOOLS_CLI_CONSOLE_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "core/ir/diagnostic_list.h"

namespace sluice::cli {

void PrintResult(std::string_view text);
void PrintAside(std::string_view text);

// To standard error. It is safe in a signal handler.
void PrintUnbuffered(std::initializer_list<std::string_view> texts);

// An error or a warning in a text file gains its source line and a caret.
void PrintDiagnostics(std::span<const Diagnostic> diagnostics);
// A list on one line, for programs.
void PrintDiagnosticsAsJson(std::span<const Diagnostic> diagnostics);

// One line that the next replaces, and only on a terminal.
void ShowProgress(const std::string& text);

// Clears the progress line. False if standard output could not be written.
bool FinishOutput();

// While it lives, standard output goes nowhere, that of child processes too.
class MutedOutput {
 public:
  MutedOutput();
  MutedOutput(const MutedOutput&) = delete;
  MutedOutput& operator=(const MutedOutput&) = delete;
  ~MutedOutput();

 private:
  const int saved_;
};

// Text from a user's file, with control characters made visible.
std::string Printable(std::string_view text);

// 1234567 as "1,234,567".
std::string WithCommas(int64_t number);

// "12.5%", and the quotient to so many decimals. Both are empty if `whole` is 0.
std::string Percent(int64_t part, int64_t whole);
std::string Ratio(int64_t part, int64_t whole, int decimals);
// "1,234.5", of so many nanoseconds.
std::string Microseconds(int64_t nanoseconds);

// 65536 as "64K".
std::string ShortSize(int64_t bytes);

// A line of a summary.
std::string Row(const std::string& label, const std::string& text);

// "1 input", "2 inputs".
std::string Counted(int64_t count, const std::string& noun);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_CONSOLE_H_
