#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/ir/limits.h"
#include "plugins/codec/module.h"

namespace sluice::codec {
namespace {

// Ranges may overlap, so small tables could stand for a huge program, or for an endless one.
constexpr size_t kMaxUsesOfARow = 64;

// After a fault it reads no more rows, and what it returns is thrown away.
class Decoder {
 public:
  explicit Decoder(const sluice_module& tables) : tables_(tables) {
    const auto total = [](const auto&... table) { return (Rows(table).size() + ...); };
    budget_ = kMaxUsesOfARow * total(tables.ops, tables.regions, tables.views, tables.subscripts,
                                     tables.exprs, tables.extern_params, tables.attributes,
                                     tables.integers, tables.floats, tables.strings, tables.values);
  }

  absl::StatusOr<Module> Decode(std::span<const Blob> lasting) {
    Module module;
    Function& function = module.function;
    module.source = Text(tables_.source);
    function.name = Text(tables_.function_name);
    function.attributes = ReadAttributes(tables_.function_attributes);
    function.location = DecodeLocation(tables_.function_location);
    function.params = ReadAll(Rows(tables_.params));
    function.values = ReadAll(Rows(tables_.values));
    module.externs = ReadAll(Rows(tables_.externs));
    module.layers = ReadAll(Rows(tables_.layers));
    for (const sluice_region& body : Slice("regions", tables_.regions, {tables_.body, 1})) {
      function.body = Read(body);
    }
    const BlobIndex index(lasting);
    for (const sluice_bytes& bytes : Rows(tables_.blobs)) {
      if (const Blob* known = index.Find(View(bytes))) {
        module.blobs.push_back(*known);
      } else {
        const auto owner = std::make_shared<const std::string>(Read(bytes));
        module.blobs.push_back({*owner, owner});
      }
    }
    if (!fault_.empty()) return absl::InvalidArgumentError(fault_);
    return module;
  }

 private:
  void Fail(std::string fault) {
    if (fault_.empty()) fault_ = std::move(fault);
  }

  template <typename Table>
  auto Slice(const char* name, const Table& table, sluice_range range) -> decltype(Rows(table)) {
    if (range.count == 0 || !fault_.empty()) return {};
    const auto rows = Rows(table);
    if (size_t{range.first} + range.count > rows.size()) {
      Fail(absl::StrCat("a range of ", range.count, " from row ", range.first,
                        " passes the end of `", name, "`, which has ", rows.size(), " rows"));
      return {};
    }
    if (range.count > budget_) {
      Fail(absl::StrCat("rows are used more than ", kMaxUsesOfARow, " times over; a range of `",
                        name, "` may contain itself"));
      return {};
    }
    budget_ -= range.count;
    return rows.subspan(range.first, range.count);
  }

  template <typename Enum>
  Enum ReadEnum(const char* name, int32_t number, Enum last) {
    if (number >= 0 && number <= static_cast<int32_t>(last)) return static_cast<Enum>(number);
    Fail(absl::StrCat("there is no ", name, " ", number));
    return Enum{};
  }
  Mode ReadMode(int32_t mode) { return ReadEnum("mode", mode, Mode::kScratch); }
  ElementType ReadElement(int32_t type) { return ReadEnum("element type", type, kLastElementType); }

  ValueId ReadId(int64_t id) {
    if (id >= 0 && static_cast<size_t>(id) < Rows(tables_.values).size()) return id;
    Fail(absl::StrCat("there is no value ", id));
    return 0;
  }
  std::vector<ValueId> ReadIds(sluice_range range) {
    std::vector<ValueId> ids;
    for (const int64_t id : Slice("integers", tables_.integers, range)) ids.push_back(ReadId(id));
    return ids;
  }

  // From a table that stands beside another, and may be shorter.
  static int64_t Beside(const auto& table, size_t row) {
    return row < Rows(table).size() ? table.rows[row] : 0;
  }

  static int64_t Read(int64_t number) { return number; }
  static double Read(double number) { return number; }
  std::string Read(sluice_bytes bytes) {
    if (bytes.size <= kMaxFileBytes && (bytes.data != nullptr || bytes.size == 0)) {
      return Text(bytes);
    }
    Fail(absl::StrCat("a string or blob of ", bytes.size, " bytes is null or too long"));
    return "";
  }
  Layer Read(const sluice_layer& row) { return {Read(row.name), row.macs}; }

  Expr Read(const sluice_expr& row) {
    if (expr_depth_ == 0) expr_nodes_ = 0;
    if (++expr_nodes_ > kMaxExprNodes) {
      Fail(absl::StrCat("an expression has more than ", kMaxExprNodes, " nodes"));
    }
    const Expr::Kind kind = ReadEnum("kind of expression", row.kind, Expr::Kind::kSelect);
    if (kind == Expr::Kind::kConstant) return row.number;
    if (kind == Expr::Kind::kValue) return Expr::Value(ReadId(row.number));
    ++expr_depth_;
    std::vector<Expr> operands = ReadExprs(row.operands);
    --expr_depth_;
    if (operands.size() != (kind == Expr::Kind::kSelect ? 3 : 2)) {
      Fail(absl::StrCat("an expression of kind ", row.kind, " has ", operands.size(), " operands"));
    } else if ((kind == Expr::Kind::kDiv || kind == Expr::Kind::kMod) &&
               (!operands[1].IsConstant() || operands[1].constant() <= 0)) {
      Fail("a divisor is not a positive constant");
    }
    return fault_.empty() ? Expr::Make(kind, std::move(operands)) : Expr();
  }

  Value Read(const sluice_value& row) {
    Value value = {.name = Text(row.name)};
    if (row.is_buffer != 0) {
      value.buffer = {.array = {ReadElement(row.element), ReadExprs(row.shape)},
                      .pool = Text(row.pool),
                      .align = row.align,
                      .slots = row.slots != 0,
                      .swizzle = Beside(tables_.value_swizzles, &row - tables_.values.rows)};
    }
    return value;
  }

  Subscript Read(const sluice_subscript& row) {
    const std::vector<Expr> bounds = ReadExprs(row.bounds);
    if (bounds.size() == 1) return {.start = bounds[0], .step = row.step};
    if (bounds.size() == 2) return {bounds[0], bounds[1], row.step};
    Fail(absl::StrCat("a subscript has ", bounds.size(), " bounds"));
    return {};
  }

  sluice::View Read(const sluice_view& row) {
    sluice::View view = {
        .buffer = ReadId(row.buffer),
        .subscripts = ReadAll(Slice("subscripts", tables_.subscripts, row.subscripts)),
        .mode = ReadMode(row.mode)};
    if (row.has_as != 0) view.as = {ReadElement(row.as_element), ReadExprs(row.as_shape)};
    return view;
  }

  Op Read(const sluice_op& row) {
    const auto kind =
        static_cast<OpKind>(std::ranges::find(kOpKinds, View(row.kind)) - kOpKinds.begin());
    return {.kind = kind,
            .name = Text(kind == OpKind::kOther ? row.kind : row.callee),
            .scalars = ReadExprs(row.scalars),
            .views = ReadAll(Slice("views", tables_.views, row.views)),
            .results = ReadIds(row.results),
            .regions = ReadAll(Slice("regions", tables_.regions, row.regions)),
            .attributes = ReadAttributes(row.attributes),
            .location = DecodeLocation(row.location)};
  }

  Region Read(const sluice_region& row) {
    if (nesting_ > kMaxNesting) Fail(absl::StrCat("blocks nest deeper than ", kMaxNesting));
    ++nesting_;
    Region region = {ReadIds(row.args), ReadAll(Slice("ops", tables_.ops, row.ops)),
                     ReadExprs(row.yields)};
    --nesting_;
    return region;
  }

  ExternParam Read(const sluice_extern_param& row) {
    return {.kind = ReadEnum("kind of parameter", row.kind, ExternParam::Kind::kAddress),
            .mode = ReadMode(row.mode),
            .element = ReadElement(row.element),
            .shape = ReadAll(Slice("integers", tables_.integers, row.shape)),
            .align = row.align,
            .underread = row.underread,
            .overread = row.overread,
            .strided = row.strided != 0,
            .in_place = ReadAll(Slice("integers", tables_.integers, row.in_place)),
            .pools = ReadAll(Slice("strings", tables_.strings, row.pools)),
            .attributes = ReadAttributes(row.attributes),
            .swizzle = Beside(tables_.extern_param_swizzles, &row - tables_.extern_params.rows)};
  }

  Extern Read(const sluice_extern& row) {
    return {.name = Text(row.name),
            .params = ReadAll(Slice("extern_params", tables_.extern_params, row.params)),
            .returns_scalar = row.returns_scalar != 0,
            .attributes = ReadAttributes(row.attributes),
            .location = DecodeLocation(row.location)};
  }

  Param Read(const sluice_param& row) {
    return {ReadId(row.value), ReadMode(row.mode), ReadAttributes(row.attributes),
            DecodeLocation(row.location)};
  }

  template <typename Row>
  auto ReadAll(std::span<Row> rows) -> std::vector<decltype(Read(rows[0]))> {
    std::vector<decltype(Read(rows[0]))> items;
    items.reserve(rows.size());
    for (const Row& row : rows) items.push_back(Read(row));
    return items;
  }

  std::vector<Expr> ReadExprs(sluice_range range) {
    return ReadAll(Slice("exprs", tables_.exprs, range));
  }

  template <typename Table>
  Attribute ReadItems(const char* name, const Table& table, const sluice_attribute& row) {
    auto items = ReadAll(Slice(name, table, row.items));
    if (row.is_list != 0) return items;
    if (items.size() == 1) return std::move(items[0]);
    Fail(absl::StrCat("the attribute '", Text(row.name), "' is no list, but has ", items.size(),
                      " items"));
    return {};
  }

  Attributes ReadAttributes(sluice_range range) {
    Attributes attributes;
    for (const sluice_attribute& row : Slice("attributes", tables_.attributes, range)) {
      if (row.table == SLUICE_INTEGERS) {
        attributes.Set(View(row.name), ReadItems("integers", tables_.integers, row));
      } else if (row.table == SLUICE_FLOATS) {
        attributes.Set(View(row.name), ReadItems("floats", tables_.floats, row));
      } else if (row.table == SLUICE_STRINGS) {
        attributes.Set(View(row.name), ReadItems("strings", tables_.strings, row));
      } else {
        Fail(absl::StrCat("the attribute '", Text(row.name), "' names no table"));
      }
    }
    return attributes;
  }

  const sluice_module& tables_;
  std::string fault_;
  size_t budget_ = 0;
  int64_t nesting_ = 0;
  int64_t expr_depth_ = 0;
  int64_t expr_nodes_ = 0;
};

}  // namespace

absl::StatusOr<Module> DecodeModule(const sluice_module& tables, std::span<const Blob> lasting) {
  return Decoder(tables).Decode(lasting);
}

}  // namespace sluice::codec
