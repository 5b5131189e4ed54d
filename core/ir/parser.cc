#include "core/ir/parser.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/ir/build.h"
#include "core/ir/diagnostic.h"
#include "core/ir/lexer.h"
#include "core/ir/limits.h"
#include "core/ir/operand_parser.h"
#include "core/ir/status_macros.h"
#include "core/ir/verifier.h"
#include "core/ir/version.h"

namespace sluice {
namespace {

using absl::StrCat;

class Parser {
 public:
  Parser(std::string_view text, Module& module, NamedConstants* constants)
      : module_(module),
        constants_(constants),
        lexer_(text, module),
        operands_(lexer_, module.function) {}

  absl::Status Parse(bool needs_function) {
    lexer_.SkipNewlines();
    if (lexer_.At("version")) ParseVersion();
    while (!lexer_.At(Token::Kind::kEnd)) {
      const Location location = Here();
      if (lexer_.Accept("const")) {
        ParseConstant(location);
      } else if (lexer_.Accept("extern")) {
        ParseExtern(location);
      } else if (lexer_.Accept("func")) {
        ParseFunction(location);
      } else if (lexer_.Accept("blob")) {
        ParseBlob(location);
      } else if (lexer_.Accept("layer")) {
        ParseLayer(location);
      } else {
        lexer_.FailExpected("'const', 'extern', 'func', 'blob' or 'layer'");
      }
      lexer_.ExpectEndOfLine();
    }
    if (needs_function && module_.function.name.empty())
      lexer_.Fail(Here(), "the file has no 'func'");
    SLUICE_RETURN_IF_ERROR(lexer_.status());
    return CheckVersion(syntax_need_);
  }

  absl::Status CheckVersion(const VersionNeed& need) const {
    if (need.version <= version_) return absl::OkStatus();
    return ErrorAt(module_, need.location,
                   StrCat(need.feature, " needs version ", need.version,
                          " of the format, and this file says that it is in version ", version_));
  }

 private:
  Location Here() const { return lexer_.Peek().location; }

  std::string ParseSymbol() {
    return lexer_.Expect(Token::Kind::kSymbol, "a name such as @f").erase(0, 1);
  }

  void ParseVersion() {
    const Location location = lexer_.Take().location;
    version_ = lexer_.ExpectInteger("a version");
    if (version_ < 1 || version_ > kIrVersion) {
      lexer_.Fail(location,
                  StrCat("this file is in version ", version_,
                         " of the format, and this Sluice reads versions 1 to ", kIrVersion));
    }
    lexer_.ExpectEndOfLine();
  }

  void ParseConstant(Location location) {
    if (syntax_need_.version < 2) syntax_need_ = {2, "`const`", location};
    const Token token = operands_.ExpectConstantName();
    const std::string name(token.text);
    lexer_.Expect("=");
    int64_t value = operands_.ParseInteger("an integer");
    if (constants_ == nullptr) return operands_.DefineConstant(token, value);
    if (constants_->overrides.contains(name)) value = constants_->overrides[name];
    operands_.DefineConstant(token, value);
    const int64_t known = constants_->declared.emplace(name, value).first->second;
    if (known != value)
      lexer_.Fail(token.location, StrCat(name, " is ", known, " in an earlier file"));
  }

  void ParseBlob(Location location) {
    const int64_t id = lexer_.ExpectInteger("the blob's number");
    lexer_.Expect("=");
    auto bytes = std::make_shared<std::string>();
    if (!absl::Base64Unescape(lexer_.ExpectString("base64 in quotes"), bytes.get())) {
      return lexer_.Fail(location, "this blob is not valid base64");
    }
    if (id < 0 || id >= kMaxOps) {
      return lexer_.Fail(location, StrCat("a blob's number must be from 0 to ", kMaxOps - 1));
    }
    if (id >= module_.blobs.size()) module_.blobs.resize(id + 1);
    if (module_.blobs[id].owner) lexer_.Fail(location, StrCat("blob ", id, " is given twice"));
    module_.blobs[id] = {.bytes = *bytes, .owner = bytes};
  }

  void ParseLayer(Location location) {
    if (lexer_.ExpectInteger("the layer's number") != module_.layers.size()) {
      lexer_.Fail(location,
                  StrCat("layers are numbered in order: expected ", module_.layers.size()));
    }
    lexer_.Expect("=");
    Layer layer{.name = lexer_.ExpectString("the layer's name in quotes")};
    if (lexer_.Accept("macs")) layer.macs = operands_.ParseInteger("a count");
    module_.layers.push_back(std::move(layer));
  }

  void ParseClause(ExternParam& param) {
    if (lexer_.Accept("align")) {
      param.align = operands_.ParseInteger("an alignment");
    } else if (lexer_.Accept("underread")) {
      param.underread = operands_.ParseInteger("a number of bytes");
    } else if (lexer_.Accept("overread")) {
      param.overread = operands_.ParseInteger("a number of bytes");
    } else if (lexer_.Accept("strided")) {
      param.strided = true;
    } else if (lexer_.Accept("swizzle")) {
      param.swizzle = operands_.ParseInteger("the bytes of a row");
    } else if (lexer_.Accept("inplace")) {
      lexer_.Expect("(");
      operands_.ParseList(
          ")", [&] { param.in_place.push_back(lexer_.ExpectInteger("a parameter's position")); });
    } else if (lexer_.Accept("pools")) {
      lexer_.Expect("(");
      operands_.ParseList(
          ")", [&] { param.pools.push_back(lexer_.Expect(Token::Kind::kWord, "a pool's name")); });
    } else {
      lexer_.FailExpected(
          "'align', 'underread', 'overread', 'strided', 'swizzle', 'inplace' or 'pools'");
    }
  }

  int64_t ParseExternExtent() {
    if (lexer_.Accept("?")) return kDynamic;
    const Location location = Here();
    const int64_t extent = operands_.ParseInteger("an extent or '?'");
    if (extent < 0) lexer_.Fail(location, StrCat("expected an extent or '?', found ", extent));
    return extent;
  }

  ExternParam ParseExternParam() {
    ExternParam param;
    if (const std::optional<Mode> mode = operands_.AcceptMode()) {
      param.mode = *mode;
      param.kind =
          lexer_.Accept("address") ? ExternParam::Kind::kAddress : ExternParam::Kind::kArray;
      if (param.kind == ExternParam::Kind::kArray) {
        param.element = operands_.ParseElementType();
        lexer_.Expect("[");
        operands_.ParseList("]", [&] { param.shape.push_back(ParseExternExtent()); });
      }
      while (lexer_.At(Token::Kind::kWord)) ParseClause(param);
    } else if (!lexer_.Accept("index")) {
      lexer_.FailExpected("'index', 'in', 'out', 'inout' or 'scratch'");
    }
    param.attributes = operands_.ParseOptionalAttributes();
    return param;
  }

  void ParseExtern(Location location) {
    Extern callee{.name = ParseSymbol(), .location = location};
    lexer_.Expect("(");
    operands_.ParseList(")", [&] { callee.params.push_back(ParseExternParam()); });
    callee.returns_scalar = lexer_.Accept("->");
    if (callee.returns_scalar) lexer_.Expect("index");
    callee.attributes = operands_.ParseOptionalAttributes();
    externs_.emplace(callee.name, module_.externs.size());
    module_.externs.push_back(std::move(callee));
  }

  Param ParseParam() {
    Param param{.location = Here()};
    const std::optional<Mode> mode = operands_.AcceptMode();
    const Token name = operands_.ExpectName();
    lexer_.Expect(":");
    if (mode) {
      param.mode = *mode;
      param.value = operands_.Define(name, operands_.ParseBufferType());
    } else {
      if (!lexer_.Accept("index")) {
        lexer_.FailExpected("'index' (a buffer parameter starts with 'in', 'out' or 'inout')");
      }
      param.value = operands_.Define(name);
    }
    param.attributes = operands_.ParseOptionalAttributes();
    return param;
  }

  void ParseFunction(Location location) {
    Function& function = module_.function;
    if (!function.name.empty()) return lexer_.Fail(location, "a file holds only one 'func'");
    function.name = ParseSymbol();
    function.location = location;
    lexer_.Expect("(");
    operands_.ParseList(")", [&] { function.params.push_back(ParseParam()); });
    function.attributes = operands_.ParseOptionalAttributes();
    ParseBlock(function.body);
  }

  void ParseBlock(Region& region) {
    const Location start = Here();
    if (++nesting_ > kMaxNesting) {
      lexer_.Fail(start, StrCat("blocks may be nested at most ", kMaxNesting, " deep"));
    }
    const size_t mark = operands_.ScopeMark();
    lexer_.Expect("{");
    lexer_.SkipNewlines();
    while (!lexer_.At(Token::Kind::kEnd) && !lexer_.At("}") && !lexer_.At("yield")) {
      ParseLine(region);
      lexer_.ExpectEndOfLine();
    }
    if (lexer_.Accept("yield")) {
      do {
        region.yields.push_back(operands_.ParseExpr());
      } while (lexer_.Accept(","));
      lexer_.SkipNewlines();
    }
    if (lexer_.At(Token::Kind::kEnd)) lexer_.Fail(start, "this block has no closing '}'");
    lexer_.Expect("}");
    operands_.LeaveScope(mark);
    --nesting_;
  }

  void ParseLine(Region& region) {
    const Location location = Here();
    if (++lines_ > kMaxOps) lexer_.Fail(location, StrCat("there may be at most ", kMaxOps, " ops"));
    std::vector<Token> names;
    if (lexer_.At(Token::Kind::kValue)) {
      do {
        names.push_back(operands_.ExpectName());
      } while (lexer_.Accept(","));
      lexer_.Expect("=");
    }
    if (lexer_.Accept("view")) {
      if (names.size() != 1) return lexer_.Fail(location, "'view' defines one name");
      return operands_.DefineView(names[0], operands_.ParseView(Mode::kIn));
    }
    Op op;
    std::optional<BufferType> type;
    if (lexer_.At("alloc") || lexer_.At("constant")) {
      op.kind = lexer_.Take().text == "alloc" ? OpKind::kAlloc : OpKind::kConstant;
      type = operands_.ParseBufferType();
    } else {
      op = ParseOp();
    }
    if (op.regions.empty()) op.attributes = operands_.ParseOptionalAttributes();
    for (const Token& name : names) op.results.push_back(operands_.Define(name, type));
    op.location = location;
    region.ops.push_back(std::move(op));
  }

  int64_t ParseQueue() {
    const std::string_view text = lexer_.Peek().text;
    int64_t queue = 0;
    if (!text.starts_with('q') || !absl::SimpleAtoi(std::string(text.substr(1)), &queue)) {
      lexer_.FailExpected("a queue such as q0");
    }
    lexer_.Take();
    return queue;
  }

  View ParseDestination() {
    lexer_.Expect("->");
    return operands_.ParseView(Mode::kOut);
  }

  // Braces evaluate their items in order, which function arguments do not.
  Op ParseOp() {
    using enum OpKind;
    if (lexer_.Accept("let")) return {.kind = kLet, .scalars = {operands_.ParseExpr()}};
    if (lexer_.Accept("abort_if")) return {.kind = kAbortIf, .scalars = {operands_.ParseExpr()}};
    if (lexer_.Accept("load")) return {.kind = kLoad, .views = {operands_.ParseView(Mode::kIn)}};
    if (lexer_.Accept("free")) {
      return {.kind = kFree, .views = {operands_.ParseView(Mode::kScratch)}};
    }
    if (lexer_.At("store") || lexer_.At("fill")) {
      return {.kind = lexer_.Take().text == "store" ? kStore : kFill,
              .scalars = {operands_.ParseExpr()},
              .views = {ParseDestination()}};
    }
    if (lexer_.At("copy") || lexer_.At("copy.async")) {
      Op op{.kind = lexer_.Take().text == "copy" ? kCopy : kCopyAsync};
      if (op.kind == kCopyAsync) op.scalars = {ParseQueue()};
      op.views = {operands_.ParseView(Mode::kIn), ParseDestination()};
      return op;
    }
    if (lexer_.Accept("commit")) return MakeCommit(ParseQueue(), {});
    if (lexer_.Accept("wait")) {
      const int64_t queue = ParseQueue();
      lexer_.Expect(",");
      return MakeWait(queue, operands_.ParseInteger("the number of groups left in flight"), {});
    }
    if (lexer_.Accept("barrier")) return {.kind = kBarrier};
    if (lexer_.Accept("call")) return ParseCall();
    if (lexer_.Accept("for")) return ParseLoop(kFor);
    if (lexer_.Accept("parallel")) return ParseLoop(kParallel);
    if (lexer_.Accept("if")) return ParseIf();
    return ParseOther();
  }

  Op ParseCall() {
    const Location location = Here();
    Op op{.kind = OpKind::kCall, .name = ParseSymbol()};
    const auto found = externs_.find(op.name);
    if (found == externs_.end()) {
      lexer_.Fail(location,
                  StrCat("@", op.name, " is not declared by an 'extern' above the 'func'"));
      return op;
    }
    const std::vector<ExternParam>& params = module_.externs[found->second].params;
    const auto fail_count = [&] {
      lexer_.Fail(location, StrCat("@", op.name, " takes ", params.size(), " arguments"));
    };
    auto param = params.begin();
    lexer_.Expect("(");
    operands_.ParseList(")", [&] {
      if (param == params.end()) return fail_count();
      if (param->kind == ExternParam::Kind::kScalar) {
        op.scalars.push_back(operands_.ParseExpr());
      } else {
        op.views.push_back(operands_.ParseView(param->mode));
      }
      ++param;
    });
    if (param != params.end()) fail_count();
    return op;
  }

  Op ParseLoop(OpKind kind) {
    Op op{.kind = kind, .regions = {Region()}};
    std::vector<Token> names = {operands_.ExpectName()};
    lexer_.Expect("=");
    op.scalars.push_back(operands_.ParseExpr());
    lexer_.Expect("to");
    op.scalars.push_back(operands_.ParseExpr());
    op.scalars.push_back(lexer_.Accept("step") ? operands_.ParseExpr() : 1);
    if (lexer_.Accept("carry")) {
      lexer_.Expect("(");
      operands_.ParseList(")", [&] {
        names.push_back(operands_.ExpectName());
        lexer_.Expect("=");
        op.scalars.push_back(operands_.ParseExpr());
      });
    }
    if (kind == OpKind::kParallel && lexer_.Accept("frames")) {
      lexer_.Expect("(");
      operands_.ParseList(")", [&] { op.views.push_back(operands_.ParseView(Mode::kScratch)); });
    }
    op.attributes = operands_.ParseOptionalAttributes();
    const size_t mark = operands_.ScopeMark();
    for (const Token& name : names) op.regions[0].args.push_back(operands_.Define(name));
    ParseBlock(op.regions[0]);
    operands_.LeaveScope(mark);
    return op;
  }

  Op ParseIf() {
    Op op = MakeIf(operands_.ParseExpr(), {}, {}, {});
    op.attributes = operands_.ParseOptionalAttributes();
    ParseBlock(op.regions[0]);
    if (lexer_.Accept("else")) ParseBlock(op.regions[1]);
    return op;
  }

  Op ParseOther() {
    if (!lexer_.At(Token::Kind::kWord) || lexer_.Peek().text.find('.') == std::string_view::npos) {
      lexer_.FailExpected("an op");
    }
    Op op{.name = std::string(lexer_.Take().text)};
    lexer_.Expect("(");
    operands_.ParseList(")", [&] {
      if (const std::optional<Mode> mode = operands_.AcceptMode()) {
        op.views.push_back(operands_.ParseView(*mode));
      } else {
        op.scalars.push_back(operands_.ParseExpr());
      }
    });
    return op;
  }

  Module& module_;
  NamedConstants* const constants_;  // May be null.
  int64_t version_ = kIrVersion;     // The file's own, if it states one.
  VersionNeed syntax_need_;          // Of what leaves no trace in the module.
  Lexer lexer_;
  OperandParser operands_;
  std::map<std::string, size_t> externs_;
  int64_t nesting_ = 0;
  int64_t lines_ = 0;
};

}  // namespace

absl::StatusOr<Module> ParseModule(std::string_view text, std::string_view source,
                                   NamedConstants* constants) {
  Module module{.source = std::string(source)};
  Parser parser(text, module, constants);
  SLUICE_RETURN_IF_ERROR(parser.Parse(/*needs_function=*/true));
  SLUICE_RETURN_IF_ERROR(Verify(module));
  SLUICE_RETURN_IF_ERROR(parser.CheckVersion(VersionNeededBy(module)));
  return module;
}

absl::StatusOr<std::vector<Extern>> ParseExterns(std::string_view text, std::string_view source,
                                                 NamedConstants* constants) {
  Module module{.source = std::string(source)};
  SLUICE_RETURN_IF_ERROR(Parser(text, module, constants).Parse(/*needs_function=*/false));
  if (module.function.name.empty()) module.function.name = "none";
  SLUICE_RETURN_IF_ERROR(Verify(module));
  return std::move(module.externs);
}

}  // namespace sluice
