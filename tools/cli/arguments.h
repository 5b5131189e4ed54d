// The command line, split into a command, its operand and its flags. Errors are usage errors.

#ifndef TOOLS_CLI_ARGUMENTS_H_
#define TOOLS_CLI_ARGUMENTS_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/syntax.h"

namespace sluice::cli {

struct Arguments {
  const Command* command = nullptr;  // Null only with --help or --version.
  std::string operand;
  std::map<std::string, std::vector<std::string>> flags;  // By name, dashes included.

  bool Has(const std::string& flag) const { return flags.contains(flag); }
  // Its last value.
  std::string Get(const std::string& flag, const std::string& otherwise = "") const;
  std::vector<std::string> All(const std::string& flag) const;
  absl::StatusOr<std::string> Require(const std::string& flag) const;
  // The index of its value in `choices`; 0 if it is absent.
  absl::StatusOr<size_t> Choice(const std::string& flag,
                                const std::vector<std::string>& choices) const;
};

absl::StatusOr<Arguments> ParseArguments(std::span<const std::string> words);

// "65536", "0x10000", "64K" or "4MiB". `flag` is for the message.
absl::StatusOr<int64_t> ParseSize(const std::string& flag, const std::string& text);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_ARGUMENTS_H_
