// The C++ SDK. A plugin defines one function:
//
//   void sluice::sdk::RegisterPlugin(Plugin& plugin) {
//     plugin.passes.push_back({.name = "unroll", .help = "Unrolls short loops.",
//                              .run = Unroll, .before = "schedule"});
//   }

#ifndef PLUGINS_SDK_PLUGIN_H_
#define PLUGINS_SDK_PLUGIN_H_

#include <string>
#include <vector>

#include "core/pass/backend.h"
#include "core/pass/packing.h"
#include "core/pass/pass.h"

namespace sluice::sdk {

// What `--option=PASS.KEY=VALUE` may set. The host refuses other keys.
struct Option {
  std::string key;
  std::string help;
};

struct Pass {
  std::string name;
  std::string help;
  PassFunction run = nullptr;
  std::vector<Option> options;
  // At most one of these names a step of the default order. With none, the
  // pass runs where the default order or `--passes` names it.
  std::string before;
  std::string after;
  std::string replaces;
  ValueEffect values = ValueEffect::kUnstated;
};

struct Packer {
  std::string name;
  std::string help;
  pack::Algorithm run;
};

struct TargetDescription {
  std::string name;
  std::string textproto;
};

struct Plugin {
  std::vector<Pass> passes;
  std::vector<Packer> packers;
  // One without `select` borrows it, and its kernels, from the backend
  // "portable".
  std::vector<Backend> backends;
  std::vector<TargetDescription> targets;
};

// Defined by the plugin, and called once.
void RegisterPlugin(Plugin& plugin);

}  // namespace sluice::sdk

#endif  // PLUGINS_SDK_PLUGIN_H_
