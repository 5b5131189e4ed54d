#include "core/ir/printer.h"

#include <charconv>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/ir/ops.h"
#include "core/ir/version.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

using absl::StrAppend;
using absl::StrCat;

template <typename Range, typename Format>
std::string Join(const Range& items, Format format) {
  return absl::StrJoin(items, ", ",
                       [&](std::string* out, const auto& item) { out->append(format(item)); });
}

std::string Literal(int64_t value) { return StrCat(value); }

std::string Literal(double value) {
  char digits[32];
  const std::string text(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string Literal(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += absl::ascii_isprint(c) ? std::string(1, c) : absl::StrFormat("\\x%02x", c);
  }
  return quoted + "\"";
}

template <typename T>
std::string Literal(const std::vector<T>& list) {
  return "[" + Join(list, [](const T& item) { return Literal(item); }) + "]";
}

std::string Suffix(const Attributes& attributes) {
  if (attributes.entries().empty()) return "";
  const auto entry = [](const Attributes::Entry& e) {
    return e.first + " = " + std::visit([](const auto& value) { return Literal(value); }, e.second);
  };
  return " {" + Join(attributes.entries(), entry) + "}";
}

std::string Declaration(const ExternParam& param) {
  if (param.kind == ExternParam::Kind::kScalar) return "index" + Suffix(param.attributes);
  std::string text = std::string(ModeName(param.mode)) + " ";
  if (param.kind == ExternParam::Kind::kAddress) {
    text += "address";
  } else {
    const auto extent = [](int64_t e) { return e == kDynamic ? "?" : StrCat(e); };
    StrAppend(&text, std::string(ElementName(param.element)), "[", Join(param.shape, extent), "]");
  }
  if (param.align != 1) StrAppend(&text, " align ", param.align);
  if (param.underread != 0) StrAppend(&text, " underread ", param.underread);
  if (param.overread != 0) StrAppend(&text, " overread ", param.overread);
  if (param.strided) text += " strided";
  if (param.swizzle != 0) StrAppend(&text, " swizzle ", param.swizzle);
  if (!param.in_place.empty()) {
    StrAppend(&text, " inplace(", absl::StrJoin(param.in_place, ", "), ")");
  }
  if (!param.pools.empty()) StrAppend(&text, " pools(", absl::StrJoin(param.pools, ", "), ")");
  return text + Suffix(param.attributes);
}

std::string ValidName(std::string hint) {
  for (char& c : hint) {
    if (!absl::ascii_isalnum(c)) c = '_';
  }
  return hint.empty() ? "%v" : "%" + hint;
}

struct Infix {
  const char* spelling;
  int binding;
};

// Indexed by Expr::Kind, from kAdd. Those that bind at 0 are written as functions.
constexpr Infix kInfix[] = {{"+", 4},   {"-", 4},   {"*", 5},  {"/", 5},     {"mod", 5},
                            {"min", 0}, {"max", 0}, {"<", 3},  {"<=", 3},    {"==", 3},
                            {"!=", 3},  {"&&", 2},  {"||", 1}, {"select", 0}};

class Printer {
 public:
  explicit Printer(const Function& function) : function_(function) {}

  // `context` is how tightly its surroundings bind.
  std::string Text(const Expr& expr, int context = 0) const {
    if (expr.IsConstant()) return StrCat(expr.constant());
    if (expr.kind() == Expr::Kind::kValue) return Name(expr.value());
    const Infix infix = kInfix[static_cast<int>(expr.kind()) - static_cast<int>(Expr::Kind::kAdd)];
    if (infix.binding == 0) return StrCat(infix.spelling, "(", List(expr.operands()), ")");
    const std::string text = StrCat(Text(expr.operands()[0], infix.binding), " ", infix.spelling,
                                    " ", Text(expr.operands()[1], infix.binding + 1));
    return infix.binding < context ? "(" + text + ")" : text;
  }

  std::string Text(const ArrayType& type) const {
    return StrCat(std::string(ElementName(type.element)), "[", List(type.shape), "]");
  }

  std::string Text(const View& view) const {
    std::string base =
        view.as ? StrCat("(", Name(view.buffer), " as ", Text(*view.as), ")") : Name(view.buffer);
    if (SelectsAll(function_, view)) return base;
    const std::vector<Expr>& shape = IndexedArray(function_, view).shape;
    std::vector<std::string> parts;
    size_t needed = 0;
    for (const Subscript& subscript : view.subscripts) {
      const bool all =
          parts.size() < shape.size() && subscript == Subscript{.extent = shape[parts.size()]};
      parts.push_back(all ? ":" : Text(subscript.start));
      if (all) continue;
      needed = parts.size();
      if (subscript.extent) StrAppend(&parts.back(), " +: ", Text(*subscript.extent));
      if (subscript.step != 1) StrAppend(&parts.back(), " by ", subscript.step);
    }
    parts.resize(needed);
    return StrCat(base, "[", absl::StrJoin(parts, ", "), "]");
  }

  std::string FunctionText(const Module& module) {
    for (const Extern& callee : module.externs) externs_.emplace(callee.name, &callee);
    const auto param = [&](const Param& p) {
      const std::string name = Define(p.value);
      return (function_.IsBuffer(p.value)
                  ? StrCat(std::string(ModeName(p.mode)), " ", name, ": ", TypeText(p.value))
                  : name + ": index") +
             Suffix(p.attributes);
    };
    out_ = StrCat("func @", function_.name, "(", Join(function_.params, param), ")",
                  Suffix(function_.attributes), " {\n");
    AppendRegion(function_.body, "");
    return out_ + "}\n";
  }

 private:
  std::string Name(ValueId id) const {
    const auto found = names_.find(id);
    return found != names_.end() ? found->second : NameOf(function_, id);
  }

  // Names are unique among those in scope.
  std::string Define(ValueId id) {
    const std::string hint = NameOf(function_, id);
    std::string name = hint;
    while (!taken_.insert(name).second) name = StrCat(hint, "_", ++suffixes_[hint]);
    scope_.push_back(name);
    return names_[id] = name;
  }

  void LeaveScope(size_t size) {
    for (; scope_.size() > size; scope_.pop_back()) taken_.erase(scope_.back());
  }

  std::string List(std::span<const Expr> exprs) const {
    return Join(exprs, [&](const Expr& expr) { return Text(expr); });
  }

  std::string TypeText(ValueId buffer) const {
    const BufferType& type = function_.TypeOf(buffer);
    std::string text = Text(type.array);
    if (!type.pool.empty()) StrAppend(&text, " ", type.pool);
    if (type.align != 1) StrAppend(&text, " align ", type.align);
    if (type.swizzle != 0) StrAppend(&text, " swizzle ", type.swizzle);
    return type.slots ? text + " slots" : text;
  }

  std::string CallText(const Op& op) const {
    std::vector<std::string> arguments;
    auto view = op.views.begin();
    auto scalar = op.scalars.begin();
    for (const ExternParam& param : externs_.at(op.name)->params) {
      arguments.push_back(param.kind == ExternParam::Kind::kScalar ? Text(*scalar++)
                                                                   : Text(*view++));
    }
    return StrCat(" @", op.name, "(", absl::StrJoin(arguments, ", "), ")");
  }

  std::string OtherText(const Op& op) const {
    const auto operand = [&](const View& view) {
      return std::string(ModeName(view.mode)) + " " + Text(view);
    };
    return StrCat("(", Join(op.views, operand), op.views.empty() || op.scalars.empty() ? "" : ", ",
                  List(op.scalars), ")");
  }

  std::string LoopText(const Op& op) {
    const std::vector<ValueId>& args = op.regions[0].args;
    std::string text =
        StrCat(" ", Define(args[0]), " = ", Text(op.scalars[0]), " to ", Text(op.scalars[1]));
    if (LoopStep(op) != 1) StrAppend(&text, " step ", LoopStep(op));
    for (size_t i = 1; i < args.size(); ++i) {
      StrAppend(&text, i == 1 ? " carry(" : ", ", Define(args[i]), " = ",
                Text(op.scalars[kLoopBounds + i - 1]));
    }
    if (args.size() > 1) text += ")";
    if (op.views.empty()) return text;
    return StrCat(text, " frames(", Join(op.views, [&](const View& v) { return Text(v); }), ")");
  }

  // What follows the op's keyword.
  std::string OperandText(const Op& op) {
    switch (op.kind) {
      case OpKind::kLet:
      case OpKind::kIf:
      case OpKind::kAbortIf:
        return " " + Text(op.scalars[0]);
      case OpKind::kLoad:
      case OpKind::kFree:
        return " " + Text(op.views[0]);
      case OpKind::kStore:
      case OpKind::kFill:
        return StrCat(" ", Text(op.scalars[0]), " -> ", Text(op.views[0]));
      case OpKind::kAlloc:
      case OpKind::kConstant:
        return " " + TypeText(op.results[0]);
      case OpKind::kCopy:
        return StrCat(" ", Text(op.views[0]), " -> ", Text(op.views[1]));
      case OpKind::kCopyAsync:
        return StrCat(" q", QueueOf(op), " ", Text(op.views[0]), " -> ", Text(op.views[1]));
      case OpKind::kCommit:
        return StrCat(" q", QueueOf(op));
      case OpKind::kWait:
        return StrCat(" q", QueueOf(op), ", ", WaitCount(op));
      case OpKind::kCall:
        return CallText(op);
      case OpKind::kFor:
      case OpKind::kParallel:
        return LoopText(op);
      case OpKind::kOther:
        return OtherText(op);
      case OpKind::kBarrier:
        break;
    }
    return "";
  }

  void AppendOp(const Op& op, const std::string& indent) {
    out_ += indent;
    if (!op.results.empty()) {
      out_ += Join(op.results, [&](ValueId id) { return Define(id); }) + " = ";
    }
    const size_t outer = scope_.size();
    StrAppend(&out_, std::string(OpName(op)), OperandText(op), Suffix(op.attributes));
    for (const Region& region : op.regions) {
      const bool is_else = &region != op.regions.data();
      if (is_else && region.ops.empty() && region.yields.empty()) continue;
      out_ += is_else ? " else {\n" : " {\n";
      AppendRegion(region, indent);
      LeaveScope(outer);
      StrAppend(&out_, indent, "}");
    }
    out_ += "\n";
  }

  void AppendRegion(const Region& region, const std::string& indent) {
    for (const Op& op : region.ops) AppendOp(op, indent + "  ");
    if (!region.yields.empty()) StrAppend(&out_, indent, "  yield ", List(region.yields), "\n");
  }

  const Function& function_;
  std::map<std::string, const Extern*> externs_;
  std::map<ValueId, std::string> names_;
  std::map<std::string, int64_t> suffixes_;
  std::set<std::string> taken_;
  std::vector<std::string> scope_;
  std::string out_;
};

}  // namespace

std::string Print(const Module& module, PrintOptions options) {
  std::string text;
  if (const int64_t version = VersionNeededBy(module).version; version > 1) {
    StrAppend(&text, "version ", version, "\n");
  }
  for (const Extern& callee : module.externs) {
    StrAppend(&text, "extern @", callee.name, "(", Join(callee.params, Declaration), ")",
              callee.returns_scalar ? " -> index" : "", Suffix(callee.attributes), "\n");
  }
  for (size_t i = 0; i < module.layers.size(); ++i) {
    const Layer& layer = module.layers[i];
    StrAppend(&text, "layer ", i, " = ", Literal(layer.name), " macs ", layer.macs, "\n");
  }
  if (!text.empty()) text += "\n";
  text += Printer(module.function).FunctionText(module);

  std::set<int64_t> blobs;
  Walk(module.function.body, [&](const Op& op) {
    if (options.blobs && op.kind == OpKind::kConstant) {
      blobs.insert(*op.attributes.Int(attr::kBlob));
    }
  });
  if (!blobs.empty()) text += "\n";
  for (const int64_t id : blobs) {
    const std::string_view bytes = module.blobs[id].bytes;
    StrAppend(&text, "blob ", id, " = \"", absl::Base64Escape({bytes.data(), bytes.size()}),
              "\"\n");
  }
  return text;
}

std::string NameOf(const Function& function, ValueId value) {
  return ValidName(function.values[value].name);
}

std::string Print(const Function& function, const Expr& expr) {
  return Printer(function).Text(expr);
}
std::string Print(const Function& function, const View& view) {
  return Printer(function).Text(view);
}
std::string Print(const Function& function, const ArrayType& type) {
  return Printer(function).Text(type);
}

}  // namespace sluice
