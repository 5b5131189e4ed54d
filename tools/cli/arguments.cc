#include "tools/cli/arguments.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"
#include "re2/re2.h"
#include "tools/cli/usage.h"

namespace sluice::cli {
namespace {

absl::Status UnknownFlag(const std::string& name, const Command* command) {
  std::vector<std::string> names;
  for (const Flag& flag : Flags()) {
    if (command == nullptr || flag.AppliesTo(*command)) names.push_back(flag.name);
  }
  const std::string nearest = Nearest(name, names);
  return UsageError(absl::StrCat("unknown flag '", name, "'",
                                 nearest.empty() ? "" : "; did you mean '" + nearest + "'?"));
}

// Reads the flag that starts `words`, and drops the words it took.
absl::Status TakeFlag(std::span<const std::string>& words, Arguments& arguments) {
  const std::string word = words.front() == "-h" ? "--help" : words.front();
  words = words.subspan(1);
  const size_t equals = word.find('=');
  const std::string name = word.substr(0, equals);
  const auto flag = std::ranges::find(Flags(), name, &Flag::name);
  if (flag == Flags().end()) return UnknownFlag(name, arguments.command);

  std::string value;
  if (equals != std::string::npos) {
    if (flag->value.empty()) return UsageError(name + " takes no value");
    value = word.substr(equals + 1);
  } else if (flag->NeedsValue() && !words.empty() &&
             (!words.front().starts_with("--") || name == "--copt")) {
    value = words.front();
    words = words.subspan(1);
  }
  if (value.empty() && flag->NeedsValue() && (name != "--passes" || equals == std::string::npos)) {
    return UsageError(absl::StrCat(name, " needs a value: ", name, "=", flag->value));
  }
  arguments.flags[name].push_back(value);
  return absl::OkStatus();
}

absl::Status TakeWord(const std::string& word, Arguments& arguments) {
  if (arguments.command == nullptr) {
    const auto command = std::ranges::find(Commands(), word, &Command::name);
    if (command != Commands().end()) {
      arguments.command = &*command;
    } else if (word == "help" || word == "version") {
      arguments.flags["--" + word].emplace_back();
    } else {
      return UsageError(UnknownName("command", word, NamesOf(Commands())));
    }
  } else if (arguments.operand.empty() && !arguments.command->operand.empty()) {
    arguments.operand = word;
  } else if (arguments.Has("--remarks") && arguments.Get("--remarks").empty()) {
    return UsageError(
        absl::StrCat("unexpected '", word, "'; a pattern is written --remarks=", word));
  } else {
    return UsageError(absl::StrCat("unexpected '", word, "': `sluice ", arguments.command->name,
                                   "` takes ", arguments.operand.empty() ? "no" : "one", " file"));
  }
  return absl::OkStatus();
}

}  // namespace

std::string Arguments::Get(const std::string& flag, const std::string& otherwise) const {
  return Has(flag) ? flags.at(flag).back() : otherwise;
}

std::vector<std::string> Arguments::All(const std::string& flag) const {
  return Has(flag) ? flags.at(flag) : std::vector<std::string>();
}

absl::StatusOr<std::string> Arguments::Require(const std::string& flag) const {
  if (Has(flag)) return Get(flag);
  return UsageError(absl::StrCat("`sluice ", command->name, "` needs ", flag, ": ",
                                 std::ranges::find(Flags(), flag, &Flag::name)->help));
}

absl::StatusOr<size_t> Arguments::Choice(const std::string& flag,
                                         const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, Get(flag, choices.front()));
  if (found != choices.end()) return found - choices.begin();
  return UsageError(UnknownName(flag + " value", Get(flag), choices));
}

absl::StatusOr<Arguments> ParseArguments(std::span<const std::string> words) {
  Arguments arguments;
  bool flags_ended = false;
  while (!words.empty()) {
    const std::string& word = words.front();
    if (!flags_ended && word == "--") {
      flags_ended = true;
    } else if (!flags_ended && word.size() > 1 && word[0] == '-') {
      SLUICE_RETURN_IF_ERROR(TakeFlag(words, arguments));
      continue;
    } else {
      SLUICE_RETURN_IF_ERROR(TakeWord(word, arguments));
    }
    words = words.subspan(1);
  }
  if (arguments.Has("--help") || arguments.Has("--version") || arguments.Has("--prefix"))
    return arguments;
  if (arguments.command == nullptr) return UsageError("no command given");
  const Command& command = *arguments.command;
  for (const Flag& flag : Flags()) {
    if (!arguments.Has(flag.name) || flag.AppliesTo(command)) continue;
    return UsageError(absl::StrCat("`sluice ", command.name, "` does not take ", flag.name,
                                   ", which is for ",
                                   absl::StrReplaceAll(flag.commands, {{" ", ", "}})));
  }
  if (arguments.operand.empty() && !command.operand.empty()) {
    return UsageError(absl::StrCat("no input file; usage: sluice ", command.name, " ",
                                   command.operand, " ", command.usage));
  }
  return arguments;
}

absl::StatusOr<int64_t> ParseSize(const std::string& flag, const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  std::string digits;
  std::string unit;
  const bool is_hex = RE2::FullMatch(lower, "0x([0-9a-f]+)", &digits);
  if (!is_hex && !RE2::FullMatch(lower, "([0-9]+) ?(?:([kmgt])i?)?b?", &digits, &unit)) {
    return UsageError(
        absl::StrCat(flag, ": '", text, "' is not a size such as 65536, 64K or 4MiB"));
  }
  const int shift = unit.empty() ? 0 : 10 * (1 + std::string_view("kmgt").find(unit));
  int64_t number = 0;
  const std::from_chars_result read =
      std::from_chars(digits.data(), digits.data() + digits.size(), number, is_hex ? 16 : 10);
  if (read.ec != std::errc() || number > (INT64_MAX >> shift)) {
    return UsageError(absl::StrCat(flag, ": the size ", text, " is too large"));
  }
  return number << shift;
}

}  // namespace sluice::cli
