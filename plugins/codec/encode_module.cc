#include <map>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "plugins/codec/module.h"

namespace sluice::codec {
namespace {

static_assert(static_cast<int>(Expr::Kind::kSelect) == SLUICE_EXPR_SELECT);
static_assert(static_cast<int>(ElementType::kF32) == SLUICE_F32);
static_assert(static_cast<int>(kLastElementType) == SLUICE_BF16);
static_assert(static_cast<int>(Mode::kScratch) == SLUICE_SCRATCH);
static_assert(static_cast<int>(ExternParam::Kind::kAddress) == SLUICE_PARAM_ADDRESS);

class Encoder {
 public:
  explicit Encoder(Arena& arena) : arena_(arena) {}

  void Encode(const Module& module, sluice_module& tables) {
    const Function& function = module.function;
    const auto row = [&](const auto& item) { return Row(item); };
    tables.source = Name(module.source);
    tables.function_name = Name(function.name);
    tables.function_attributes = Add(attributes_, function.attributes.entries());
    tables.function_location = EncodeLocation(function.location);
    tables.body = Add(regions_, std::span(&function.body, 1)).first;
    arena_.Fill(tables.params, function.params, row);
    arena_.Fill(tables.values, function.values, row);
    arena_.Fill(tables.externs, module.externs, row);
    arena_.Fill(tables.layers, module.layers, row);

    arena_.Fill(tables.ops, ops_);
    arena_.Fill(tables.regions, regions_);
    arena_.Fill(tables.views, views_);
    arena_.Fill(tables.subscripts, subscripts_);
    arena_.Fill(tables.exprs, exprs_);
    arena_.Fill(tables.extern_params, extern_params_);
    arena_.Fill(tables.attributes, attributes_);
    arena_.Fill(tables.integers, integers_);
    arena_.Fill(tables.floats, floats_);
    arena_.Fill(tables.strings, strings_);

    arena_.Fill(tables.value_swizzles, function.values,
                [](const Value& value) { return value.buffer ? value.buffer->swizzle : 0; });
    std::vector<int64_t> swizzles;
    for (const Extern& declaration : module.externs) {
      for (const ExternParam& param : declaration.params) swizzles.push_back(param.swizzle);
    }
    arena_.Fill(tables.extern_param_swizzles, swizzles);
  }

 private:
  // The rows are reserved first, as making one may add more to the same table.
  template <typename Table, typename Items>
  sluice_range Add(Table& table, const Items& items) {
    const sluice_range range = {static_cast<uint32_t>(table.size()),
                                static_cast<uint32_t>(items.size())};
    table.resize(table.size() + items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      const auto row = Row(items[i]);
      table[range.first + i] = row;
    }
    return range;
  }

  const char* Name(std::string_view name) {
    const char*& copy = names_[name];
    if (copy == nullptr) copy = arena_.Copy(name);
    return copy;
  }

  static int64_t Row(int64_t number) { return number; }
  static int64_t Row(ValueId id) { return id; }
  static double Row(double number) { return number; }
  sluice_bytes Row(const std::string& text) { return arena_.CopyBytes(text); }
  sluice_layer Row(const Layer& layer) { return {Row(layer.name), layer.macs}; }

  sluice_expr Row(const Expr& expr) {
    sluice_expr row = {.kind = static_cast<int32_t>(expr.kind())};
    if (expr.IsConstant()) {
      row.number = expr.constant();
    } else if (expr.kind() == Expr::Kind::kValue) {
      row.number = expr.value();
    } else {
      row.operands = Add(exprs_, expr.operands());
    }
    return row;
  }

  template <typename Item>
  sluice_attribute Items(std::span<const Item> items, bool is_list) {
    if constexpr (std::is_same_v<Item, int64_t>) {
      return {nullptr, SLUICE_INTEGERS, is_list, Add(integers_, items)};
    } else if constexpr (std::is_same_v<Item, double>) {
      return {nullptr, SLUICE_FLOATS, is_list, Add(floats_, items)};
    } else {
      return {nullptr, SLUICE_STRINGS, is_list, Add(strings_, items)};
    }
  }
  template <typename Item>
  sluice_attribute Items(const Item& item) {
    return Items(std::span(&item, 1), false);
  }
  template <typename Item>
  sluice_attribute Items(const std::vector<Item>& items) {
    return Items(std::span(items), true);
  }

  sluice_attribute Row(const Attributes::Entry& entry) {
    sluice_attribute row =
        std::visit([this](const auto& value) { return Items(value); }, entry.second);
    row.name = Name(entry.first);
    return row;
  }

  sluice_value Row(const Value& value) {
    if (!value.buffer) return {.name = Name(value.name), .pool = ""};
    const BufferType& type = *value.buffer;
    return {.name = Name(value.name),
            .is_buffer = 1,
            .element = static_cast<int32_t>(type.array.element),
            .shape = Add(exprs_, type.array.shape),
            .pool = Name(type.pool),
            .align = type.align,
            .slots = type.slots};
  }

  sluice_subscript Row(const Subscript& subscript) {
    const std::array<Expr, 2> bounds = {subscript.start, subscript.extent.value_or(0)};
    return {Add(exprs_, std::span(bounds).first(subscript.extent ? 2 : 1)), subscript.step};
  }

  sluice_view Row(const sluice::View& view) {
    sluice_view row = {.buffer = view.buffer,
                       .mode = static_cast<int32_t>(view.mode),
                       .subscripts = Add(subscripts_, view.subscripts)};
    if (view.as) {
      row.has_as = 1;
      row.as_element = static_cast<int32_t>(view.as->element);
      row.as_shape = Add(exprs_, view.as->shape);
    }
    return row;
  }

  sluice_op Row(const Op& op) {
    const bool other = op.kind == OpKind::kOther;
    return {.kind = other ? Name(op.name) : Name(kOpKinds[static_cast<size_t>(op.kind)]),
            .callee = other ? "" : Name(op.name),
            .scalars = Add(exprs_, op.scalars),
            .views = Add(views_, op.views),
            .results = Add(integers_, op.results),
            .regions = Add(regions_, op.regions),
            .attributes = Add(attributes_, op.attributes.entries()),
            .location = EncodeLocation(op.location)};
  }

  sluice_region Row(const Region& region) {
    return {Add(integers_, region.args), Add(ops_, region.ops), Add(exprs_, region.yields)};
  }

  sluice_extern_param Row(const ExternParam& param) {
    return {.kind = static_cast<int32_t>(param.kind),
            .mode = static_cast<int32_t>(param.mode),
            .element = static_cast<int32_t>(param.element),
            .strided = param.strided,
            .shape = Add(integers_, param.shape),
            .align = param.align,
            .underread = param.underread,
            .overread = param.overread,
            .in_place = Add(integers_, param.in_place),
            .pools = Add(strings_, param.pools),
            .attributes = Add(attributes_, param.attributes.entries())};
  }

  sluice_extern Row(const Extern& declaration) {
    return {.name = Name(declaration.name),
            .params = Add(extern_params_, declaration.params),
            .attributes = Add(attributes_, declaration.attributes.entries()),
            .returns_scalar = declaration.returns_scalar,
            .location = EncodeLocation(declaration.location)};
  }

  sluice_param Row(const Param& param) {
    return {.value = param.value,
            .mode = static_cast<int32_t>(param.mode),
            .attributes = Add(attributes_, param.attributes.entries()),
            .location = EncodeLocation(param.location)};
  }

  Arena& arena_;
  std::map<std::string_view, const char*> names_;  // The keys view the module.
  std::vector<sluice_op> ops_;
  std::vector<sluice_region> regions_;
  std::vector<sluice_view> views_;
  std::vector<sluice_subscript> subscripts_;
  std::vector<sluice_expr> exprs_;
  std::vector<sluice_extern_param> extern_params_;
  std::vector<sluice_attribute> attributes_;
  std::vector<int64_t> integers_;
  std::vector<double> floats_;
  std::vector<sluice_bytes> strings_;
};

}  // namespace

void EncodeModule(const Module& module, std::span<const Blob> lasting, Arena& arena,
                  sluice_module& tables) {
  Encoder(arena).Encode(module, tables);
  const BlobIndex index(lasting);
  arena.Fill(tables.blobs, module.blobs, [&](const Blob& blob) {
    return index.Find(blob.bytes) != nullptr ? Borrow(blob.bytes) : arena.CopyBytes(blob.bytes);
  });
}

}  // namespace sluice::codec
