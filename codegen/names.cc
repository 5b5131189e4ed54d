#include "codegen/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace sluice::codegen {
namespace {

constexpr size_t kMaxIdentifier = 200;

constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t"
    " char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue contract_assert decltype default delete do double dynamic_cast else enum"
    " explicit export extern false float for friend goto if inline int long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename"
    " typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq ";

// Macros without parameters, and the types that the header itself uses.
constexpr std::string_view kPredefined =
    " complex errno i386 imaginary linux math_errhandling noreturn stderr stdin stdout unix"
    " int8_t uint8_t int16_t int32_t int64_t intptr_t ";

bool IsListed(std::string_view list, std::string_view word) {
  return list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

}  // namespace

bool IsSpelledAsIdentifier(std::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

bool IsKeyword(std::string_view name) { return IsListed(kKeywords, name); }

std::string MakeIdentifier(std::string_view text, std::string_view fallback) {
  std::string name;
  for (const char c : text.substr(0, kMaxIdentifier)) {
    if (absl::ascii_isalnum(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.empty()) return std::string(fallback);
  if (name.back() == '_') name.pop_back();
  if (absl::ascii_isdigit(name[0])) return std::string(fallback) + "_" + name;
  return IsKeyword(name) || IsListed(kPredefined, name) ? name + "_" : name;
}

std::string QuoteForComment(std::string_view text) {
  constexpr std::string_view kUnsafe = "*?\\\"";
  std::string quoted = "\"";
  for (const char c : text) {
    if (absl::ascii_isprint(c) && kUnsafe.find(c) == std::string_view::npos) {
      quoted += c;
    } else {
      absl::StrAppendFormat(&quoted, "\\x%02x", static_cast<unsigned char>(c));
    }
  }
  return quoted + "\"";
}

std::string StringLiteral(std::string_view text) {
  // Two question marks may start a trigraph.
  return absl::StrCat("\"", absl::StrReplaceAll(absl::CEscape(std::string(text)), {{"?", "\\?"}}),
                      "\"");
}

std::string UniqueNames::Take(const std::string& wanted) {
  int& suffix = last_suffix_[wanted];
  if (++suffix == 1) return wanted;
  // C++ reserves names with two underscores in a row.
  const std::string stem = wanted.ends_with('_') ? wanted : wanted + "_";
  while (!last_suffix_.emplace(absl::StrCat(stem, suffix), 1).second) ++suffix;
  return absl::StrCat(stem, suffix);
}

}  // namespace sluice::codegen
