#include "backends/sim/printed.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string>

#include "absl/strings/str_format.h"
#include "backends/sim/print_format.h"

namespace sluice::sim {
namespace {

// A fault can cut the last record short, which then reads as zeros.
class Records {
 public:
  explicit Records(const std::string& bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  uint64_t TakeNumber() {
    uint64_t value = 0;
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }

  std::string TakeString() {
    std::string text(rest_.substr(0, rest_.find('\0')));
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    return text;
  }

 private:
  absl::string_view rest_;
};

// Abseil takes each argument's size from its type, and ignores the format's `l` and `h`.
std::string Format(const Conversion& conversion, Records& records) {
  using enum Conversion::Type;
  std::vector<absl::FormatArg> arguments;
  for (const bool is_taken : {conversion.takes_width, conversion.takes_precision}) {
    if (is_taken) arguments.emplace_back(static_cast<int>(records.TakeNumber()));
  }
  const std::string text = conversion.type == kString ? records.TakeString() : "";
  const uint64_t bits =
      conversion.type == kString || conversion.type == kPercent ? 0 : records.TakeNumber();
  const auto integer = static_cast<int64_t>(bits);
  const auto real = std::bit_cast<double>(bits);
  const auto* pointer = std::bit_cast<const void*>(bits);
  if (conversion.type == kString) arguments.emplace_back(text);
  if (conversion.type == kSigned || conversion.type == kCharacter) arguments.emplace_back(integer);
  if (conversion.type == kUnsigned) arguments.emplace_back(bits);
  if (conversion.type == kFloat) arguments.emplace_back(real);
  if (conversion.type == kPointer) arguments.emplace_back(pointer);
  const std::string format(conversion.begin, conversion.end);
  std::string formatted;
  return absl::FormatUntyped(&formatted, absl::UntypedFormatSpec(format), arguments) ? formatted
                                                                                     : format;
}

}  // namespace

CodeRange FindPrintf(const std::vector<Symbol>& symbols) {
  const auto found = std::ranges::find(symbols, kPrintSymbol, &Symbol::name);
  if (found == symbols.end()) return {};
  // Thumb sets the lowest bit of a function's address.
  return {static_cast<uint32_t>(found->address) & ~1U, static_cast<uint32_t>(found->bytes)};
}

void ShowPrinted(const WorkFiles& files) {
  const std::string bytes = files.Read(kPrintFile).value_or("");
  for (Records records(bytes); !records.empty();) {
    const std::string format = records.TakeString();
    const char* at = format.c_str();
    for (Conversion next = NextConversion(at); next.type != Conversion::Type::kNone;
         next = NextConversion(at)) {
      const std::string text = std::string(at, next.begin) + Format(next, records);
      std::fwrite(text.data(), 1, text.size(), stdout);
      at = next.end;
    }
    std::fputs(at, stdout);
  }
  std::fflush(stdout);
}

}  // namespace sluice::sim
