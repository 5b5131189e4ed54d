// Plays a plugin that makes any edits to its tables, short of a wild pointer. The host must refuse
// the result, or else be able to print it and parse it back.

#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <type_traits>

#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/verifier.h"
#include "plugins/codec/every_form.h"
#include "plugins/codec/module.h"

namespace sluice::codec {
namespace {

constexpr std::array kNames = {
    "",           "let",      "load",    "store",  "fill",  "alloc",      "free",     "copy",
    "copy.async", "commit",   "wait",    "call",   "for",   "if",         "constant", "a.b",
    "a b.\n",     "abort_if", "blob",    "layer",  "stage", "offset",     "pools",    "axes",
    "tie",        "scale",    "window0", "cycles", "align", "num_stages", "parallel", "tasks"};

class Editor {
 public:
  explicit Editor(FuzzedDataProvider& data) : data_(data) {}

  void Edit(sluice_module& m) {
    OneOf(m.function_name, m.function_attributes, m.body, m.params, m.values, m.externs, m.blobs,
          m.layers, m.ops, m.regions, m.views, m.subscripts, m.exprs, m.extern_params, m.attributes,
          m.integers, m.floats, m.strings);
  }

 private:
  void OneOf(auto&... fields) {
    int chosen = data_.ConsumeIntegralInRange<int>(0, sizeof...(fields) - 1);
    ((chosen-- == 0 ? Edit(fields) : void()), ...);
  }

  template <typename Field>
  void Edit(Field& field) {
    if constexpr (std::is_integral_v<Field>) {
      field =
          data_.ConsumeBool() ? data_.ConsumeIntegral<int8_t>() : data_.ConsumeIntegral<Field>();
    } else if (field.count > 0) {
      const auto pick = [&] { return data_.ConsumeIntegralInRange<size_t>(0, field.count - 1); };
      auto& row = field.rows[pick()];
      const uint8_t action = data_.ConsumeIntegral<uint8_t>();
      if (action < 4) --field.count;
      if (action >= 4 && action < 40) row = field.rows[pick()];
      if (action >= 40) Edit(row);
    }
  }

  void Edit(const char*& name) {
    name = data_.ConsumeBool() ? data_.PickValueInArray(kNames) : nullptr;
  }
  void Edit(double& number) { data_.ConsumeData(&number, sizeof(number)); }
  void Edit(sluice_bytes& bytes) {
    bytes.size = data_.ConsumeIntegralInRange<size_t>(0, bytes.size);
  }
  void Edit(sluice_range& r) { OneOf(r.first, r.count); }
  void Edit(sluice_location& l) { OneOf(l.line, l.column, l.model_operator); }
  void Edit(sluice_expr& e) { OneOf(e.kind, e.operands, e.number); }
  void Edit(sluice_attribute& a) { OneOf(a.name, a.table, a.is_list, a.items); }
  void Edit(sluice_subscript& s) { OneOf(s.bounds, s.step); }
  void Edit(sluice_region& r) { OneOf(r.args, r.ops, r.yields); }
  void Edit(sluice_extern& e) { OneOf(e.name, e.params, e.attributes, e.returns_scalar); }
  void Edit(sluice_param& p) { OneOf(p.value, p.mode, p.attributes); }
  void Edit(sluice_layer& l) { OneOf(l.name, l.macs); }
  void Edit(sluice_value& v) {
    OneOf(v.name, v.is_buffer, v.element, v.shape, v.pool, v.align, v.slots);
  }
  void Edit(sluice_view& v) {
    OneOf(v.buffer, v.mode, v.has_as, v.as_element, v.as_shape, v.subscripts);
  }
  void Edit(sluice_op& o) {
    OneOf(o.kind, o.callee, o.scalars, o.views, o.results, o.regions, o.attributes, o.location);
  }
  void Edit(sluice_extern_param& p) {
    OneOf(p.kind, p.mode, p.element, p.strided, p.shape, p.align, p.underread, p.overread,
          p.in_place, p.pools, p.attributes);
  }

  FuzzedDataProvider& data_;
};

void Fuzz(FuzzedDataProvider data) {
  static const Module* const original = new Module(*ParseModule(std::string(EveryForm()), "seed"));
  Arena arena;
  sluice_module tables = {};
  EncodeModule(*original, original->blobs, arena, tables);
  while (data.remaining_bytes() > 0) Editor(data).Edit(tables);

  const absl::StatusOr<Module> module = DecodeModule(tables, original->blobs);
  if (!module.ok() || !Verify(*module).ok()) return;
  const std::string text = Print(*module);
  const absl::Status parsed = ParseModule(text, "printed").status();
  if (parsed.ok()) return;
  std::fprintf(stderr, "%s%s\n", text.c_str(), parsed.ToString().c_str());
  std::abort();
}

}  // namespace
}  // namespace sluice::codec

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::codec::Fuzz({data, size});
  return 0;
}
