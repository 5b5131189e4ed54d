// The tokens of the text form, read one at a time. After the first error it gives only kEnd, so a
// parser may carry on to its end and then ask for status().

#ifndef CORE_IR_LEXER_H_
#define CORE_IR_LEXER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/ir/ir.h"

namespace sluice {

struct Token {
  enum class Kind : uint8_t { kEnd, kNewline, kWord, kValue, kSymbol, kNumber, kString, kMark };
  Kind kind = Kind::kEnd;
  std::string_view text;  // With its '%', '@' or quotes.
  Location location;
};

class Lexer {
 public:
  // `module` names the file in errors.
  Lexer(std::string_view text, const Module& module);

  const Token& Peek() const { return token_; }
  Token Take();
  bool At(Token::Kind kind) const { return token_.kind == kind; }
  bool At(std::string_view text) const { return token_.text == text; }
  // Whether `{` opens attributes here, rather than a block.
  bool AtAttributes() const;
  bool Accept(std::string_view text);
  void SkipNewlines();

  void Expect(std::string_view text);
  // `what` is for the error: "a pool's name".
  std::string Expect(Token::Kind kind, std::string_view what);
  int64_t ExpectInteger(std::string_view what);
  std::string ExpectString(std::string_view what);
  void ExpectEndOfLine();

  void Fail(Location location, std::string_view text);
  void FailExpected(std::string_view what);
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

 private:
  void Advance();
  void SkipSpace();
  Token::Kind Scan();
  char Current(size_t ahead = 0) const;

  std::string_view text_;
  const Module& module_;
  size_t position_ = 0;
  size_t line_start_ = 0;
  int32_t line_ = 1;
  int32_t open_brackets_ = 0;  // Inside them a line may be broken.
  Token token_;
  absl::Status status_;
};

}  // namespace sluice

#endif  // CORE_IR_LEXER_H_
