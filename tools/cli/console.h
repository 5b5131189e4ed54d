// All that the tool says. Results go to standard output, and the rest to standard error.

#ifndef TOOLS_CLI_CONSOLE_H_
#define TOOLS_CLI_CONSOLE_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace sluice::cli {

void PrintResult(std::string_view text);
void PrintAside(std::string_view text);

// An error's lines. One that starts "file:line:column: error:" gains its source line and a caret.
void PrintError(std::string_view message);

// One line that the next replaces, and only on a terminal.
void ShowProgress(const std::string& text);

// Clears the progress line. False if standard output could not be written.
bool FinishOutput();

// Reports a fatal signal, naming the pass or plugin that was running, and exits with a status.
void InstallCrashHandler();

// Text from a user's file, with control characters made visible.
std::string Printable(std::string_view text);

// 1234567 as "1,234,567".
std::string WithCommas(int64_t number);

// 65536 as "64K".
std::string ShortSize(int64_t bytes);

// A line of a summary.
std::string Row(const std::string& label, const std::string& text);

// "1 input", "2 inputs".
std::string Counted(int64_t count, const std::string& noun);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_CONSOLE_H_
