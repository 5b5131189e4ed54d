// Turns any text into names and comments that are safe in C and C++.

#ifndef CODEGEN_NAMES_H_
#define CODEGEN_NAMES_H_

#include <map>
#include <string>
#include <string_view>

namespace sluice::codegen {

// Letters, digits and underscores, not starting with a digit.
bool IsSpelledAsIdentifier(std::string_view text);
bool IsKeyword(std::string_view name);

// Keeps the letters and digits, joined by single underscores, and avoids keywords and the names
// that standard headers and compilers define. `fallback` supplies a first letter where there is
// none.
std::string MakeIdentifier(std::string_view text, std::string_view fallback);

// In double quotes, with escapes for whatever could end, nest or continue a comment.
std::string QuoteForComment(std::string_view text);

// A string literal in ASCII that has exactly these bytes.
std::string StringLiteral(std::string_view text);

// Hands out "x", then "x_2", "x_3" and so on.
class UniqueNames {
 public:
  std::string Take(const std::string& wanted);

 private:
  std::map<std::string, int> last_suffix_;
};

}  // namespace sluice::codegen

#endif  // CODEGEN_NAMES_H_
