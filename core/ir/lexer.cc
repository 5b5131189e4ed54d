#include "core/ir/lexer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/ir/diagnostic.h"

namespace sluice {
namespace {

using Kind = Token::Kind;

constexpr size_t kMaxQuoted = 40;

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; }

std::string Found(const Token& token) {
  if (token.kind == Kind::kEnd) return "the end of the file";
  if (token.kind == Kind::kNewline) return "the end of the line";
  const std::string text(token.text.substr(0, kMaxQuoted));
  const bool capitals = token.kind == Kind::kWord && absl::AsciiStrToLower(text) != text;
  return "'" + absl::Utf8SafeCEscape(text) + (capitals ? "' (keywords are in lower case)" : "'");
}

}  // namespace

Lexer::Lexer(std::string_view text, const Module& module) : text_(text), module_(module) {
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF") ||
      text_.substr(0, 2).find('\0') != std::string_view::npos) {
    Fail({1, 1}, "the file is UTF-16 or binary; save it as UTF-8");
  }
  Advance();
}

char Lexer::Current(size_t ahead) const {
  return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
}

void Lexer::SkipSpace() {
  while (true) {
    if (Current() == ' ' || Current() == '\t' || (Current() == '\r' && Current(1) == '\n')) {
      ++position_;
    } else if (Current() == '\xC2' && Current(1) == '\xA0') {  // A no-break space.
      position_ += 2;
    } else if (Current() == '/' && Current(1) == '/') {
      position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
    } else {
      return;
    }
  }
}

Token::Kind Lexer::Scan() {
  if (position_ == text_.size()) return Kind::kEnd;
  const char first = text_[position_++];
  if (first == '\n' || first == '\r') {
    ++line_;
    line_start_ = position_;
    return Kind::kNewline;
  }
  if (first == '"') {
    while (position_ < text_.size() && Current() != '"' && Current() != '\n') {
      position_ += Current() == '\\' && (Current(1) == '"' || Current(1) == '\\') ? 2 : 1;
    }
    if (Current() != '"') Fail(token_.location, "this string has no closing quote");
    ++position_;
    return Kind::kString;
  }
  if (absl::ascii_isdigit(first)) {
    const auto exponent_sign = [&] {
      return (Current() == '-' || Current() == '+') && text_[position_ - 1] == 'e';
    };
    while (IsNameCharacter(Current()) || exponent_sign()) ++position_;
    return Kind::kNumber;
  }
  if (IsNameCharacter(first) || ((first == '%' || first == '@') && IsNameCharacter(Current()))) {
    while (IsNameCharacter(Current())) ++position_;
    return first == '%' ? Kind::kValue : first == '@' ? Kind::kSymbol : Kind::kWord;
  }
  for (const std::string_view pair : {"->", "+:", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (first == pair[0] && Current() == pair[1]) {
      ++position_;
      return Kind::kMark;
    }
  }
  if (first == '(' || first == '[') ++open_brackets_;
  if (first == ')' || first == ']') --open_brackets_;
  if (!absl::ascii_ispunct(first)) {
    Fail(
        token_.location,
        absl::StrFormat("unexpected byte 0x%02x; outside strings and comments only ASCII may stand",
                        static_cast<unsigned char>(first)));
  }
  return Kind::kMark;
}

void Lexer::Advance() {
  while (ok()) {
    SkipSpace();
    const size_t start = position_;
    token_.location = {line_, static_cast<int32_t>(start - line_start_ + 1)};
    const Kind kind = Scan();
    if (!ok()) return;
    token_.kind = kind;
    token_.text = text_.substr(start, position_ - start);
    if (kind != Kind::kNewline || open_brackets_ <= 0) return;
  }
}

Token Lexer::Take() {
  const Token token = token_;
  Advance();
  return token;
}

bool Lexer::AtAttributes() const {
  if (!At("{")) return false;
  Lexer ahead = *this;
  ahead.Take();
  return ahead.At("}") ? ahead.Accept("}") && ahead.At("{")
                       : ahead.Take().kind == Kind::kWord && ahead.At("=");
}

bool Lexer::Accept(std::string_view text) {
  if (!At(text)) return false;
  Advance();
  return true;
}

void Lexer::SkipNewlines() {
  while (At(Kind::kNewline)) Advance();
}

void Lexer::Expect(std::string_view text) {
  if (!Accept(text)) FailExpected("'" + std::string(text) + "'");
}

std::string Lexer::Expect(Token::Kind kind, std::string_view what) {
  if (!At(kind)) FailExpected(what);
  return std::string(Take().text);
}

int64_t Lexer::ExpectInteger(std::string_view what) {
  const Location location = token_.location;
  std::string digits = Accept("-") ? "-" : "";
  digits += Expect(Kind::kNumber, what);
  int64_t value = 0;
  if (absl::SimpleAtoi(digits, &value)) return value;
  Fail(location, "'" + digits.substr(0, kMaxQuoted) + "' is not a decimal integer of 64 bits");
  return 0;
}

std::string Lexer::ExpectString(std::string_view what) {
  const Location location = token_.location;
  const std::string quoted = Expect(Kind::kString, what);
  std::string text;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] != '\\') {
      text += quoted[i];
    } else if (const char escape = quoted[++i]; escape == '"' || escape == '\\') {
      text += escape;
    } else if (escape == 'x' && absl::ascii_isxdigit(quoted[i + 1]) &&
               absl::ascii_isxdigit(quoted[i + 2])) {
      text += static_cast<char>(std::stoi(quoted.substr(i + 1, 2), nullptr, 16));
      i += 2;
    } else {
      Fail(location, R"(a string's only escapes are \", \\ and \x with two hexadecimal digits)");
    }
  }
  return text;
}

void Lexer::ExpectEndOfLine() {
  if (!At(Kind::kNewline) && !At(Kind::kEnd)) FailExpected("the end of the line");
  SkipNewlines();
}

void Lexer::Fail(Location location, std::string_view text) {
  if (ok()) status_ = ErrorAt(module_, location, {text.data(), text.size()});
  token_ = {};
}

void Lexer::FailExpected(std::string_view what) {
  Fail(token_.location, absl::StrCat("expected ", std::string(what), ", found ", Found(token_)));
}

}  // namespace sluice
