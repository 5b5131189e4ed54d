#include "core/ir/operand_parser.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/ir/grid.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

using absl::StrCat;
using Kind = Expr::Kind;

constexpr int kTightestBinding = 5;
constexpr int kMaxExprDepth = 256;
constexpr size_t kMaxAttributes = 256;

struct Operator {
  std::string_view spelling;
  int binding;
  Kind kind;
  bool swapped = false;
};

constexpr Operator kOperators[] = {
    {"||", 1, Kind::kOr},        {"&&", 2, Kind::kAnd},       {"<", 3, Kind::kLess},
    {">", 3, Kind::kLess, true}, {"<=", 3, Kind::kLessEqual}, {">=", 3, Kind::kLessEqual, true},
    {"==", 3, Kind::kEqual},     {"!=", 3, Kind::kNotEqual},  {"+", 4, Kind::kAdd},
    {"-", 4, Kind::kSub},        {"*", 5, Kind::kMul},        {"/", 5, Kind::kDiv},
    {"mod", 5, Kind::kMod}};

// Capitals keep it apart from every keyword, now and later.
bool IsConstantName(const Token& token) {
  return token.kind == Token::Kind::kWord && absl::ascii_isupper(token.text[0]) &&
         std::ranges::all_of(token.text, [](char c) {
           return absl::ascii_isupper(c) || absl::ascii_isdigit(c) || c == '_';
         });
}

bool IsAtFunction(const Lexer& lexer) {
  return lexer.At("min") || lexer.At("max") || lexer.At("select");
}

bool IsAtInteger(const Lexer& lexer) {
  return lexer.At(Token::Kind::kNumber) || IsConstantName(lexer.Peek()) || lexer.At("-") ||
         lexer.At("(") || IsAtFunction(lexer);
}

template <typename T>
std::optional<std::vector<T>> AsListOf(const std::vector<Attribute>& items) {
  std::vector<T> list;
  for (const Attribute& item : items) {
    if (const T* value = std::get_if<T>(&item)) {
      list.push_back(*value);
      continue;
    }
    if constexpr (std::is_same_v<T, double>) {
      if (const int64_t* integer = std::get_if<int64_t>(&item)) {
        list.push_back(static_cast<double>(*integer));
        continue;
      }
    }
    return std::nullopt;
  }
  return list;
}

}  // namespace

Token OperandParser::ExpectName() {
  if (!lexer_.At(Token::Kind::kValue)) lexer_.FailExpected("a name such as %x");
  return lexer_.Take();
}

void OperandParser::Bind(const Token& name, Meaning meaning) {
  if (names_.emplace(name.text, std::move(meaning)).second) {
    scope_.push_back(name.text);
  } else {
    lexer_.Fail(name.location, std::string(name.text) + " is already defined");
  }
}

ValueId OperandParser::Define(const Token& name, std::optional<BufferType> buffer) {
  const std::string hint(name.text.substr(name.text.empty() ? 0 : 1));
  const ValueId id =
      buffer ? function_.AddBuffer(hint, *std::move(buffer)) : function_.AddScalar(hint);
  Bind(name, function_.IsBuffer(id) ? Meaning(WholeView(function_, id, Mode::kIn))
                                    : Meaning(Expr::Value(id)));
  return id;
}

void OperandParser::DefineView(const Token& name, View view) { Bind(name, std::move(view)); }

Token OperandParser::ExpectConstantName() {
  if (!IsConstantName(lexer_.Peek())) lexer_.FailExpected("a name in capitals, such as TILE_ROWS");
  return lexer_.Take();
}

void OperandParser::DefineConstant(const Token& name, int64_t value) { Bind(name, Expr(value)); }

void OperandParser::LeaveScope(size_t mark) {
  for (; scope_.size() > mark; scope_.pop_back()) names_.erase(scope_.back());
}

template <typename T>
std::optional<T> OperandParser::ParseUse() {
  const Token name = ExpectName();
  const auto found = names_.find(name.text);
  if (found == names_.end()) {
    lexer_.Fail(name.location, std::string(name.text) + " is not defined here");
    return std::nullopt;
  }
  if (const T* meaning = std::get_if<T>(&found->second)) return *meaning;
  lexer_.Fail(name.location,
              std::string(name.text) +
                  (std::is_same_v<T, View> ? " is a scalar, but a buffer is needed"
                                           : " is a buffer, but a scalar is needed; use 'load'"));
  return std::nullopt;
}

void OperandParser::ParseList(std::string_view close, absl::FunctionRef<void()> item) {
  lexer_.SkipNewlines();
  while (lexer_.ok() && !lexer_.Accept(close)) {
    item();
    lexer_.SkipNewlines();
    if (!lexer_.At(close) && !lexer_.Accept(",")) {
      lexer_.FailExpected("',' or '" + std::string(close) + "'");
    }
    lexer_.SkipNewlines();
  }
}

Expr OperandParser::Combine(Kind kind, std::vector<Expr> operands, Location location) {
  if ((kind == Kind::kDiv || kind == Kind::kMod) &&
      (!operands[1].IsConstant() || operands[1].constant() <= 0)) {
    lexer_.Fail(location, "a divisor must be a positive constant");
  }
  Expr expr = Expr::Make(kind, std::move(operands));
  if (!IsWithinLimit(expr)) {
    lexer_.Fail(location, StrCat("an expression may have at most ", kMaxExprNodes, " nodes"));
  }
  return expr;
}

int64_t OperandParser::ParseInteger(std::string_view what) {
  const Location location = lexer_.Peek().location;
  if (!IsAtInteger(lexer_)) lexer_.FailExpected(what);
  const Expr expr = ParseExpr();
  if (expr.IsConstant()) return expr.constant();
  lexer_.Fail(location, "this must be known when compiling, and fit 64 bits");
  return 0;
}

Expr OperandParser::ParseBinary(int binding) {
  if (binding > kTightestBinding) return ParseUnary();
  Expr left = ParseBinary(binding + 1);
  while (true) {
    const Operator* op = std::ranges::find_if(kOperators, [&](const Operator& candidate) {
      return candidate.binding == binding && lexer_.At(candidate.spelling);
    });
    if (op == std::end(kOperators)) return left;
    const Location location = lexer_.Take().location;
    Expr right = ParseBinary(binding + 1);
    if (op->swapped) std::swap(left, right);
    left = Combine(op->kind, {left, right}, location);
  }
}

Expr OperandParser::ParseUnary() {
  const Location location = lexer_.Peek().location;
  if (depth_ == kMaxExprDepth) {
    lexer_.Fail(location, StrCat("an expression may be nested at most ", kMaxExprDepth, " deep"));
    return 0;
  }
  Lexer ahead = lexer_;
  ahead.Accept("-");
  if (ahead.At(Token::Kind::kNumber)) return lexer_.ExpectInteger("a number");
  ++depth_;
  Expr expr =
      lexer_.Accept("-") ? Combine(Kind::kSub, {0, ParseUnary()}, location) : ParsePrimary();
  --depth_;
  return expr;
}

Expr OperandParser::ParsePrimary() {
  if (lexer_.At(Token::Kind::kValue)) return ParseUse<Expr>().value_or(0);
  if (IsConstantName(lexer_.Peek())) {
    const Token name = lexer_.Take();
    if (const auto found = names_.find(name.text); found != names_.end())
      return std::get<Expr>(found->second);
    lexer_.Fail(name.location, std::string(name.text) + " is not defined by a 'const' line above");
    return 0;
  }
  if (lexer_.Accept("(")) {
    Expr inner = ParseExpr();
    lexer_.Expect(")");
    return inner;
  }
  if (!IsAtFunction(lexer_)) {
    lexer_.FailExpected("an expression");
    return 0;
  }
  const Token name = lexer_.Take();
  const Kind kind = name.text == "min"   ? Kind::kMin
                    : name.text == "max" ? Kind::kMax
                                         : Kind::kSelect;
  std::vector<Expr> operands;
  for (int i = 0; i < (kind == Kind::kSelect ? 3 : 2); ++i) {
    lexer_.Expect(i == 0 ? "(" : ",");
    operands.push_back(ParseExpr());
  }
  lexer_.Expect(")");
  return Combine(kind, std::move(operands), name.location);
}

ElementType OperandParser::ParseElementType() {
  using enum ElementType;
  for (const ElementType type : {kI8, kU8, kI16, kU16, kI32, kI64, kF16, kBf16, kF32}) {
    if (lexer_.Accept(ElementName(type))) return type;
  }
  lexer_.FailExpected("an element type (i8, u8, i16, u16, i32, i64, f16, bf16 or f32)");
  return kI8;
}

std::optional<Mode> OperandParser::AcceptMode() {
  for (const Mode mode : {Mode::kIn, Mode::kOut, Mode::kInOut, Mode::kScratch}) {
    if (lexer_.Accept(ModeName(mode))) return mode;
  }
  return std::nullopt;
}

ArrayType OperandParser::ParseArrayType() {
  ArrayType type{.element = ParseElementType()};
  lexer_.Expect("[");
  ParseList("]", [&] {
    if (type.shape.size() == kMaxRank) {
      lexer_.Fail(lexer_.Peek().location,
                  StrCat("an array may have at most ", kMaxRank, " dimensions"));
    }
    type.shape.push_back(ParseExpr());
  });
  return type;
}

BufferType OperandParser::ParseBufferType() {
  BufferType type{.array = ParseArrayType()};
  // Without a number after it, `swizzle` is the name of a pool.
  const auto is_at_swizzle = [&] {
    Lexer ahead = lexer_;
    return ahead.Accept("swizzle") && IsAtInteger(ahead);
  };
  while (lexer_.At(Token::Kind::kWord)) {
    if (lexer_.Accept("align")) {
      type.align = ParseInteger("an alignment");
    } else if (lexer_.Accept("slots")) {
      type.slots = true;
    } else if (is_at_swizzle()) {
      lexer_.Take();
      type.swizzle = ParseInteger("the bytes of a row");
    } else if (type.pool.empty()) {
      type.pool = lexer_.Take().text;
    } else {
      lexer_.FailExpected("'align', 'slots' or 'swizzle' and a number");
    }
  }
  if (IsSwizzle(type.swizzle) && IsPowerOfTwo(type.align)) {
    type.align = std::max(type.align, SwizzleAlign(type.swizzle));
  }
  return type;
}

Subscript OperandParser::ParseSubscript(const Expr& extent) {
  const Location location = lexer_.Peek().location;
  Subscript subscript{.start = lexer_.At(":") ? 0 : ParseExpr()};
  const bool counted = lexer_.Accept("+:");
  if (!counted && !lexer_.Accept(":")) return subscript;
  const bool open = !counted && (lexer_.At(",") || lexer_.At("]") || lexer_.At("by"));
  const Expr bound = open ? extent : ParseExpr();
  if (lexer_.Accept("by")) subscript.step = ParseInteger("a step");
  if (subscript.step < 1 || subscript.step > kMaxBufferBytes) {
    lexer_.Fail(location, StrCat("a subscript's step must be from 1 to ", kMaxBufferBytes));
    subscript.step = 1;
  }
  subscript.extent = counted ? bound : CeilDiv(bound - subscript.start, subscript.step);
  return subscript;
}

View OperandParser::ParseViewBase() {
  const Location location = lexer_.Peek().location;
  if (!lexer_.Accept("(")) return ParseUse<View>().value_or(View());
  const View base = ParseUse<View>().value_or(View());
  if (lexer_.ok() && !SelectsAll(function_, base)) {
    lexer_.Fail(location, "'as' reads a whole buffer, not part of one");
  }
  lexer_.Expect("as");
  ArrayType as = ParseArrayType();
  lexer_.Expect(")");
  return ReshapedView(base.buffer, std::move(as), Mode::kIn);
}

View OperandParser::ParseView(Mode mode) {
  View view = ParseViewBase();
  view.mode = mode;
  while (lexer_.At("[")) {
    const Location location = lexer_.Take().location;
    std::vector<Subscript> subscripts;
    for (const Subscript& kept : view.subscripts) {
      if (kept.extent) subscripts.push_back({.extent = kept.extent});
    }
    size_t given = 0;
    ParseList("]", [&] {
      if (given == subscripts.size()) {
        return lexer_.Fail(location, StrCat("too many subscripts for an array of rank ", given));
      }
      subscripts[given] = ParseSubscript(*subscripts[given].extent);
      ++given;
    });
    view = SubView(view, subscripts);
    for (const Subscript& subscript : view.subscripts) {
      if (subscript.step > kMaxBufferBytes || !IsWithinLimit(subscript.start) ||
          !IsWithinLimit(subscript.extent.value_or(0))) {
        lexer_.Fail(location, "these subscripts, with those of the view they cut, are too large");
      }
    }
  }
  return view;
}

Attribute OperandParser::ParseLiteral() {
  if (lexer_.At(Token::Kind::kString)) return lexer_.ExpectString("a string");
  Lexer ahead = lexer_;
  const bool negative = ahead.Accept("-");
  const std::string text(ahead.Peek().text);
  double value = 0;
  if (text.find_first_of(".ein") == std::string::npos || !absl::SimpleAtod(text, &value)) {
    return ParseInteger("a number or a string in quotes");
  }
  lexer_.Accept("-");
  lexer_.Take();
  return negative ? -value : value;
}

Attribute OperandParser::ParseLiteralList() {
  const Location location = lexer_.Take().location;
  std::vector<Attribute> items;
  ParseList("]", [&] { items.push_back(ParseLiteral()); });
  if (auto list = AsListOf<int64_t>(items)) return *std::move(list);
  if (auto list = AsListOf<double>(items)) return *std::move(list);
  if (auto list = AsListOf<std::string>(items)) return *std::move(list);
  lexer_.Fail(location, "a list holds numbers or strings, not both");
  return {};
}

Attributes OperandParser::ParseOptionalAttributes() {
  Attributes attributes;
  if (!lexer_.AtAttributes()) return attributes;
  lexer_.Take();
  ParseList("}", [&] {
    const Location location = lexer_.Peek().location;
    const std::string name = lexer_.Expect(Token::Kind::kWord, "an attribute's name");
    if (attributes.Has(name)) lexer_.Fail(location, "'" + name + "' is given twice");
    if (attributes.entries().size() == kMaxAttributes) {
      lexer_.Fail(location, StrCat("there may be at most ", kMaxAttributes, " attributes"));
    }
    lexer_.Expect("=");
    attributes.Set(name, lexer_.At("[") ? ParseLiteralList() : ParseLiteral());
  });
  return attributes;
}

}  // namespace sluice
