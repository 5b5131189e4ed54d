#include "codegen/profile.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "codegen/interface.h"
#include "core/analysis/walk.h"
#include "core/ir/ops.h"

namespace sluice {
namespace {

// Of the calls in `op`, in the order of the text.
std::vector<int32_t> LayersIn(const Op& op) {
  std::vector<int32_t> layers;
  WalkOp(op, [&](const Op& inner) {
    const std::optional<int64_t> layer = inner.attributes.Int(attr::kLayer);
    if (inner.kind == OpKind::kCall && layer) layers.push_back(static_cast<int32_t>(*layer));
  });
  return layers;
}

// Whether a branch decides which of the layers in `op` comes first.
bool StartsWithBranch(const Op& op) {
  if (!IsLoop(op) || Forks(op)) return op.kind == OpKind::kIf;
  return StartsWithBranch(*std::ranges::find_if(
      op.regions[0].ops, [](const Op& inner) { return !LayersIn(inner).empty(); }));
}

void FindStarts(const Region& region, LayerStarts& starts) {
  std::optional<int32_t> running;  // If it is known.
  const Op* after_kernel = nullptr;
  for (const Op& op : region.ops) {
    if (after_kernel == nullptr) after_kernel = &op;
    const std::vector<int32_t> layers = LayersIn(op);
    if (layers.empty()) continue;
    const bool is_one_layer = std::ranges::count(layers, layers[0]) == std::ssize(layers);
    const bool may_be_skipped = op.kind == OpKind::kIf || (!is_one_layer && StartsWithBranch(op));
    if (running != layers[0] && !may_be_skipped) running = starts[after_kernel] = layers[0];
    if (!Forks(op) && (running != layers[0] || !is_one_layer)) {
      for (const Region& inner : op.regions) FindStarts(inner, starts);
      running.reset();
    }
    after_kernel = nullptr;
  }
}

}  // namespace

LayerStarts FindLayerStarts(const Module& module) {
  const Region& body = module.function.body;
  LayerStarts starts;
  FindStarts(body, starts);
  if (starts.empty() && !body.ops.empty()) starts[&body.ops.front()] = 0;
  return starts;
}

std::vector<ProfiledLayer> ProfiledLayers(const Module& module) {
  std::vector<ProfiledLayer> layers;
  for (const Layer& layer : module.layers) {
    layers.push_back(
        {std::string(absl::StripPrefix(layer.name, absl::StrCat(layers.size(), " ")))});
  }
  if (layers.empty()) layers.push_back({module.function.name});
  for (const auto& [op, layer] : FindLayerStarts(module)) layers[layer].starts = true;
  return layers;
}

}  // namespace sluice
