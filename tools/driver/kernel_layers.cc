#include "tools/driver/kernel_layers.h"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/ir/ops.h"

namespace sluice {

void AddKernelLayers(Lowered& lowered) {
  if (!lowered.module.layers.empty()) return;
  std::set<std::string> called;
  Walk(lowered.planned.function.body, [&](const Op& op) {
    if (op.kind == OpKind::kCall) called.insert(op.name);
  });
  std::vector<Layer> layers;
  std::map<std::string, int64_t> numbers;
  for (const Extern& declaration : lowered.planned.externs) {
    if (!called.contains(declaration.name)) continue;
    numbers[declaration.name] = std::ssize(layers);
    layers.push_back({declaration.name});
  }
  for (Module* module : {&lowered.scheduled, &lowered.planned, &lowered.module}) {
    module->layers = layers;
    // Marks in the code can cost cycles, and a lone kernel needs none.
    if (module == &lowered.module && layers.size() == 1) continue;
    WalkMutable(module->function.body, [&](Op& op) {
      if (op.kind == OpKind::kCall && numbers.contains(op.name))
        op.attributes.Set(attr::kLayer, numbers[op.name]);
    });
  }
}

}  // namespace sluice
