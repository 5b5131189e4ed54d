#include "passes/planner/bundle.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/ir/build.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "passes/planner/buffers.h"

namespace sluice::planner {
namespace {

// A bundle takes at most this many times as long to copy as to start, so its first user hardly
// waits for the rest, and at most this part of the fast pool.
constexpr int64_t kBundleStarts = 4;
constexpr int64_t kPoolDivisor = 16;

// Constants are stacked along their first dimension, so the others must be equal.
struct Bundle {
  ArrayType row;
  int64_t row_bytes = 0;
  int64_t align = 1;
  std::string bytes;
  std::vector<std::pair<ValueId, int64_t>> first_rows;  // Of each member.
};

// Which buffers are only ever used whole, in their own shape.
std::vector<bool> FindWholeBuffers(const Function& function) {
  std::vector<bool> is_whole(function.values.size(), true);
  Walk(function.body, [&](const Op& op) {
    for (const View& view : op.views) {
      if (view.as || !SelectsAll(function, view)) is_whole[view.buffer] = false;
    }
  });
  return is_whole;
}

// Those that are defined near each other go together, since a bundle lives until its last use.
std::vector<Bundle> ChooseBundles(const Module& module, const PassContext& context) {
  const Function& function = module.function;
  const DmaEngine& engine = context.target.dma_engines[0];
  const int64_t start_bytes = engine.descriptor_cycles * engine.bytes_per_cycle;
  const int64_t most =
      std::min(kBundleStarts * start_bytes, context.FastPoolBudget() / kPoolDivisor);
  const std::vector<Buffer> buffers = SurveyBuffers(module, context.target);
  const std::vector<PlacementNeeds> needs = PlacementNeedsOf(module);
  const std::vector<bool> is_whole = FindWholeBuffers(function);

  std::vector<Bundle> bundles;
  std::map<std::tuple<ElementType, std::vector<int64_t>, bool>, size_t> open;
  for (const Op& op : function.body.ops) {
    if (op.kind != OpKind::kConstant) continue;
    const ValueId id = op.results[0];
    const Buffer& buffer = buffers[id];
    const BufferType& type = function.TypeOf(id);
    const std::string_view bytes = module.blobs[*op.attributes.Int(attr::kBlob)].bytes;
    const bool is_plain = op.attributes.entries().size() == 1 && type.pool.empty();
    if (!buffer.may_reside || !is_whole[id] || !is_plain || bytes.empty() ||
        type.array.shape.empty() || buffer.fast_bytes > std::min(start_bytes, most / 2)) {
      continue;
    }
    std::vector<int64_t> row = *StaticShape(type.array.shape);
    const int64_t row_bytes = std::ssize(bytes) / row[0];
    row.erase(row.begin());
    const int64_t unit = std::lcm(row_bytes, needs[id].align);
    if (unit > buffer.fast_bytes) continue;  // The padding could outweigh it.

    const bool is_shared = buffer.first_use != buffer.last_use;
    const auto [slot, is_new] = open.try_emplace({type.array.element, row, is_shared});
    if (is_new ||
        RoundUp(std::ssize(bundles[slot->second].bytes), unit) + std::ssize(bytes) > most) {
      slot->second = bundles.size();
      bundles.push_back({StaticArray(type.array.element, row), row_bytes});
    }
    Bundle& bundle = bundles[slot->second];
    bundle.bytes.resize(RoundUp(std::ssize(bundle.bytes), unit));
    bundle.first_rows.emplace_back(id, std::ssize(bundle.bytes) / row_bytes);
    bundle.bytes += bytes;
    bundle.align = std::max(bundle.align, needs[id].align);
  }
  std::erase_if(bundles, [](const Bundle& bundle) { return bundle.first_rows.size() < 2; });
  return bundles;
}

}  // namespace

void BundleSmallConstants(Module& module, const PassContext& context) {
  Function& function = module.function;
  struct Place {
    ValueId bundle;
    int64_t first_row;
    std::optional<int64_t> blob;  // For the first member, whose definition the bundle takes.
  };
  std::map<ValueId, Place> places;
  for (Bundle& bundle : ChooseBundles(module, context)) {
    ArrayType array = bundle.row;
    array.shape.insert(array.shape.begin(), std::ssize(bundle.bytes) / bundle.row_bytes);
    const ValueId id = function.AddBuffer("constants", {.array = array, .align = bundle.align});
    for (const auto& [member, first_row] : bundle.first_rows) places[member] = {id, first_row};
    places[bundle.first_rows[0].first].blob = module.AddBlob(std::move(bundle.bytes));
  }
  std::vector<Op> ops;
  for (Op& op : function.body.ops) {
    if (op.kind == OpKind::kConstant && places.contains(op.results[0])) {
      const Place& place = places[op.results[0]];
      if (place.blob) ops.push_back(MakeConstant(place.bundle, *place.blob, op.location));
      continue;
    }
    for (View& view : op.views) {
      const auto place = places.find(view.buffer);
      if (place == places.end()) continue;
      view.buffer = place->second.bundle;
      view.subscripts[0].start = place->second.first_row;
    }
    ops.push_back(std::move(op));
  }
  function.body.ops = std::move(ops);
}

}  // namespace sluice::planner
