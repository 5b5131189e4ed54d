// Parses the parts of a line: expressions, types, views and attributes. It holds the names in
// scope.

#ifndef CORE_IR_OPERAND_PARSER_H_
#define CORE_IR_OPERAND_PARSER_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ir/ir.h"
#include "core/ir/lexer.h"

namespace sluice {

class OperandParser {
 public:
  OperandParser(Lexer& lexer, Function& function) : lexer_(lexer), function_(function) {}

  Expr ParseExpr() { return ParseBinary(1); }
  // An expression of numbers and named constants. `what` is for the error: "an alignment".
  int64_t ParseInteger(std::string_view what);
  View ParseView(Mode mode);
  BufferType ParseBufferType();
  ElementType ParseElementType();
  std::optional<Mode> AcceptMode();
  Attributes ParseOptionalAttributes();
  // Items between commas, up to and including `close`.
  void ParseList(std::string_view close, absl::FunctionRef<void()> item);

  Token ExpectName();
  ValueId Define(const Token& name, std::optional<BufferType> buffer = std::nullopt);
  void DefineView(const Token& name, View view);
  Token ExpectConstantName();
  void DefineConstant(const Token& name, int64_t value);
  size_t ScopeMark() const { return scope_.size(); }
  void LeaveScope(size_t mark);

 private:
  using Meaning = std::variant<Expr, View>;

  void Bind(const Token& name, Meaning meaning);
  template <typename T>
  std::optional<T> ParseUse();
  Expr ParseBinary(int binding);
  Expr ParseUnary();
  Expr ParsePrimary();
  Expr Combine(Expr::Kind kind, std::vector<Expr> operands, Location location);
  ArrayType ParseArrayType();
  Subscript ParseSubscript(const Expr& extent);
  View ParseViewBase();
  Attribute ParseLiteral();
  Attribute ParseLiteralList();

  Lexer& lexer_;
  Function& function_;
  std::map<std::string_view, Meaning> names_;
  std::vector<std::string_view> scope_;
  int depth_ = 0;
};

}  // namespace sluice

#endif  // CORE_IR_OPERAND_PARSER_H_
