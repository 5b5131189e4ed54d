// Most changes to single bytes only break the syntax. These change whole tokens and lines, so that
// the fuzzer also reaches the verifier, the checker and the passes.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tools/random_programs/dice.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace sluice::random_programs {
namespace {

struct Span {
  size_t begin;
  size_t size;
};

// Of names such as %x, and of numbers.
std::vector<Span> Operands(const std::string& text) {
  std::vector<Span> spans;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    if (text[at] != '%' && !absl::ascii_isalnum(text[at])) continue;
    while (end < text.size() && (absl::ascii_isalnum(text[end]) || text[end] == '_')) ++end;
    if (!absl::ascii_isalpha(text[at])) spans.push_back({at, end - at});
  }
  return spans;
}

std::string ChangeOperand(std::string text, Dice& dice) {
  const std::vector<Span> spans = Operands(text);
  if (spans.empty()) return text;
  auto at = [&](Span span) { return text.substr(span.begin, span.size); };
  const Span span = dice.OneOf(spans);
  const int64_t extreme =
      dice.OneOf<int64_t>({INT64_MAX, INT64_MIN, INT64_MAX / 2, INT32_MAX, 1 << 30, 1 << 20});
  std::string operand = dice.Percent(50)
                            ? at(dice.OneOf(spans))
                            : absl::StrCat(dice.Percent(25) ? extreme : dice.Between(-1, 5));
  if (dice.Percent(40)) {
    const char* infix = dice.OneOf<const char*>({" + ", " - ", " * ", " / ", " mod ", " < "});
    operand = dice.Percent(75) ? absl::StrCat("(", at(span), infix, operand, ")")
                               : absl::StrCat("min(", at(span), ", ", operand, ")");
  }
  return text.replace(span.begin, span.size, operand);
}

std::string MoveLine(const std::string& text, Dice& dice) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  const auto from = lines.begin() + dice.Between(0, lines.size() - 1);
  std::string line = *from;
  const bool keep = dice.Percent(40);
  if (!keep) lines.erase(from);
  if (keep || dice.Percent(60)) {
    lines.insert(lines.begin() + dice.Between(0, lines.size()), std::move(line));
  }
  return absl::StrJoin(lines, "\n");
}

// From some place on, each `for` becomes `parallel`, and the reverse.
std::string SwapLoops(const std::string& text, Dice& dice) {
  const size_t at = dice.Between(0, text.size());
  return text.substr(0, at) +
         absl::StrReplaceAll(text.substr(at), {{"for %", "parallel %"}, {"parallel %", "for %"}});
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  Dice dice(seed);
  if (dice.Percent(35)) return LLVMFuzzerMutate(data, size, max_size);
  std::string text(data, data + size);
  text = dice.Percent(70)   ? ChangeOperand(text, dice)
         : dice.Percent(85) ? MoveLine(text, dice)
                            : SwapLoops(text, dice);
  return text.copy(reinterpret_cast<char*>(data), max_size);
}

}  // namespace sluice::random_programs
