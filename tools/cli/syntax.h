// The commands and their flags, as tables that both the parser and --help read.

#ifndef TOOLS_CLI_SYNTAX_H_
#define TOOLS_CLI_SYNTAX_H_

#include <span>
#include <string>
#include <string_view>

namespace sluice::cli {

struct Command {
  std::string name;
  std::string operand;  // Empty if it takes none.
  std::string usage;    // What follows the operand.
  std::string summary;
  std::string details;
  std::string example;
};

struct Flag {
  std::string name;      // With its dashes.
  std::string value;     // Empty for a switch; in brackets if it may be left out.
  std::string commands;  // Separated by spaces; empty for all.
  std::string help;

  bool AppliesTo(const Command& command) const;
  bool NeedsValue() const { return !value.empty() && value[0] != '['; }
};

std::span<const Command> Commands();
std::span<const Flag> Flags();

// For the whole tool if `command` is null.
std::string Help(const Command* command);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_SYNTAX_H_
