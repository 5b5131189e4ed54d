// The lines of a program that is being written.

#ifndef TOOLS_RANDOM_PROGRAMS_PROGRAM_TEXT_H_
#define TOOLS_RANDOM_PROGRAMS_PROGRAM_TEXT_H_

#include <string>

#include "absl/strings/str_cat.h"

namespace sluice::random_programs {

class ProgramText {
 public:
  template <typename... Parts>
  void Line(const Parts&... parts) {
    absl::StrAppend(&text_, std::string(2 * indent_, ' '), parts..., "\n");
  }
  template <typename... Parts>
  void Open(const Parts&... parts) {
    Line(parts..., " {");
    ++indent_;
  }
  void Else() {
    --indent_;
    Open("} else");
  }
  void Close() {
    --indent_;
    Line("}");
  }
  std::string NewName(const char* stem) { return absl::StrCat("%", stem, names_++); }

  const std::string& str() const { return text_; }

 private:
  std::string text_;
  int indent_ = 0;
  int names_ = 0;
};

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_PROGRAM_TEXT_H_
