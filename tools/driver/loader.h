// Opens plugins and registers what they provide. Every error names the plugin's file.

#ifndef TOOLS_DRIVER_LOADER_H_
#define TOOLS_DRIVER_LOADER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/pass/registry.h"
#include "sluice_plugin.h"

namespace sluice {

// Loads `home`/plugins/*.so, `home`/targets/*.textproto and then `plugins`, and nothing else.
absl::StatusOr<Registry> LoadRegistry(const std::string& home,
                                      const std::vector<std::string>& plugins);

// Registers what a sluice_plugin_init returned.
absl::Status AddPlugin(const sluice_plugin* plugin, const Origin& origin, Registry& registry);

}  // namespace sluice

#endif  // TOOLS_DRIVER_LOADER_H_
