#include "tools/driver/loader.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "core/pass/activity.h"
#include "core/support/system.h"
#include "plugins/codec/arena.h"
#include "plugins/codec/module.h"
#include "tools/driver/plugin_calls.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using codec::Rows;
using codec::Text;
using codec::Widen;

absl::Status Refuse(const Origin& origin, const std::string& text) {
  return ErrorIn({origin.path}, text);
}

class Registrar {
 public:
  Registrar(const Origin& origin, Registry& registry, uint32_t abi_minor = SLUICE_ABI_MINOR)
      : origin_(origin), registry_(registry), abi_minor_(abi_minor) {}

  absl::Status Add(const sluice_pass& given) {
    const std::string name = Text(given.name);
    const auto other = std::ranges::find(registry_.passes, name, &RegisteredPass::name);
    SLUICE_RETURN_IF_ERROR(
        CheckName("pass", name, other == registry_.passes.end() ? nullptr : &other->origin.path));
    RegisteredPass pass = Wrap(name, given.run, given.user);
    pass.help = Text(given.help);
    pass.options = codec::DecodeSettings(Rows(given.options));
    pass.before = Text(given.before);
    pass.after = Text(given.after);
    pass.replaces = Text(given.replaces);
    if (given.values < SLUICE_VALUES_UNSTATED || given.values > SLUICE_VALUES_CHANGED) {
      return Refuse(origin_, absl::StrCat("the pass '", name, "' sets `values` to ", given.values));
    }
    if (given.values != SLUICE_VALUES_UNSTATED)
      pass.values = static_cast<ValueEffect>(given.values);
    if (!pass.run) return Refuse(origin_, absl::StrCat("the pass '", name, "' has no function"));
    if (!pass.before.empty() + !pass.after.empty() + !pass.replaces.empty() > 1) {
      return Refuse(origin_, absl::StrCat("the pass '", name,
                                          "' sets more than one of before, after and replaces"));
    }
    const RegisteredPass* rival = registry_.FindPass(pass.replaces);
    if (rival != nullptr && rival->replaces == pass.replaces) {
      return Refuse(origin_,
                    absl::StrCat("the pass '", name, "' replaces '", pass.replaces,
                                 "', and so does '", rival->name, "' of ", rival->origin.path));
    }
    registry_.passes.push_back(std::move(pass));
    return absl::OkStatus();
  }

  absl::Status Add(const sluice_packer& given) {
    const std::string name = Text(given.name);
    SLUICE_RETURN_IF_ERROR(CheckName("packing algorithm", name, Owner(registry_.packers, name)));
    const std::string title = absl::StrCat("the packing algorithm '", name, "'");
    if (given.run == nullptr) return Refuse(origin_, title + " has no function");
    registry_.packers[name] = {
        .help = Text(given.help),
        .origin = origin_,
        .run = std::bind_front(CallPacker, CalleeOf(given.run, given.user, title))};
    return absl::OkStatus();
  }

  absl::Status Add(const sluice_backend& given) {
    const std::string name = Text(given.name);
    if (YieldsToThisPlugin(name)) registry_.backends.erase(name);
    SLUICE_RETURN_IF_ERROR(CheckName("backend", name, Owner(registry_.backends, name)));
    RegisteredBackend& backend = registry_.backends[name];
    backend.origin = origin_;
    backend.select = Wrap("select", given.select, given.user);
    backend.lower_dma = Wrap("lower-dma", given.lower_dma, given.user);
    backend.select.options = backend.lower_dma.options = codec::DecodeSettings(Rows(given.options));
    backend.backend_options = codec::DecodeSettings(Rows(given.backend_options));
    for (const sluice_bytes& bytes : Rows(given.bitcode)) {
      backend.bitcode.push_back(codec::View(bytes));
    }
    backend.times_runs = given.times_runs != 0;
    backend.prelude = Text(given.prelude);
    if (given.has_device != nullptr)
      backend.has_device = std::bind_front(given.has_device, given.user);
    if (given.run != nullptr) {
      backend.run =
          std::bind_front(CallRun, CalleeOf(given.run, given.user, "the backend '" + name + "'"));
    }
    return absl::OkStatus();
  }

  absl::Status AddTarget(const std::string& name, Description description) {
    if (YieldsToThisPlugin(name)) registry_.targets.erase(name);
    const auto other = registry_.targets.find(name);
    SLUICE_RETURN_IF_ERROR(CheckName(
        "target", name, other == registry_.targets.end() ? nullptr : &other->second.source));
    registry_.targets[name] = std::move(description);
    return absl::OkStatus();
  }

 private:
  // A plugin for ABI 1.0 keeps a name for a backend or a target that was free when it was built.
  bool YieldsToThisPlugin(std::string_view name) const {
    constexpr std::string_view kShippedLater[] = {
        "aarch64-dotprod", "cortex-m33-ch1", "cortex-m55", "cpu",       "cuda",
        "cuda-sm80",       "hexagon-v79",    "native",     "x86-64-v3", "x86-64-vnni"};
    return abi_minor_ == 0 && std::ranges::count(kShippedLater, name) > 0;
  }

  template <typename Map>
  static const std::string* Owner(const Map& map, const std::string& name) {
    const auto found = map.find(name);
    return found == map.end() ? nullptr : &found->second.origin.path;
  }

  absl::Status CheckName(const char* kind, const std::string& name,
                         const std::string* owner) const {
    const auto is_valid = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, is_valid)) {
      return Refuse(origin_, absl::StrCat("'", name, "' cannot name a ", kind,
                                          ": use letters, digits, - and _"));
    }
    if (owner == nullptr) return absl::OkStatus();
    return Refuse(origin_, absl::StrCat("it registers the ", kind, " '", name,
                                        "', but that name is taken by ", *owner));
  }

  template <typename Function>
  Callee<Function> CalleeOf(Function function, void* user, std::string title) const {
    return {function, user, std::move(title), origin_, abi_minor_};
  }

  RegisteredPass Wrap(const std::string& name, sluice_pass_function function, void* user) {
    RegisteredPass pass = {.name = name,
                           .origin = origin_,
                           .values = origin_.shipped ? ValueEffect::kKept : ValueEffect::kUnstated};
    if (function == nullptr) return pass;
    pass.run = std::bind_front(CallPass, CalleeOf(function, user, "the pass '" + name + "'"));
    registry_.ir_version = std::min(registry_.ir_version, codec::kIrVersions[abi_minor_]);
    return pass;
  }

  const Origin& origin_;
  Registry& registry_;
  uint32_t abi_minor_;
};

absl::Status Open(const Origin& origin, std::set<void*>& opened, Registry& registry) {
  std::error_code error;
  // With a folder in it, dlopen searches nowhere else.
  const std::string path = fs::absolute(origin.path, error);
  if (!fs::is_regular_file(path, error)) {
    return Refuse(origin, "cannot load the plugin: " + (error ? error.message() : "it is no file"));
  }
  const Activity activity("loading " + origin.path, origin.shipped);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return Refuse(origin, absl::StrCat("cannot load it as a plugin: ",
                                       absl::StripPrefix(dlerror(), path + ": ")));
  }
  if (!opened.insert(library).second) return absl::OkStatus();
  const auto init =
      reinterpret_cast<decltype(&sluice_plugin_init)>(dlsym(library, "sluice_plugin_init"));
  if (init == nullptr) {
    return Refuse(origin, "it is not a Sluice plugin: it does not export sluice_plugin_init");
  }
  return AddPlugin(init(), origin, registry);
}

std::set<fs::path> FilesIn(const fs::path& folder, std::string_view extension) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().extension() == extension) files.insert(entry->path());
  }
  return files;
}

}  // namespace

absl::Status AddPlugin(const sluice_plugin* given, const Origin& origin, Registry& registry) {
  if (given == nullptr) return Refuse(origin, "the plugin could not start");
  if (given->struct_size < offsetof(sluice_plugin, passes)) {
    return Refuse(origin, "its sluice_plugin does not set struct_size");
  }
  const sluice_plugin plugin = Widen(given);
  if (plugin.abi_major != SLUICE_ABI_MAJOR || plugin.abi_minor > SLUICE_ABI_MINOR) {
    return Refuse(origin, absl::StrCat("the plugin is built for ABI ", plugin.abi_major, ".",
                                       plugin.abi_minor, ", but this Sluice has ABI ",
                                       SLUICE_ABI_MAJOR, ".", SLUICE_ABI_MINOR));
  }
  Registrar registrar(origin, registry, plugin.abi_minor);
  const auto add_all = [&](const auto& parts) -> absl::Status {
    for (const auto* part : Rows(parts)) {
      if (part == nullptr || part->struct_size == 0) {
        return Refuse(origin, "something that it registers is null, or does not set struct_size");
      }
      SLUICE_RETURN_IF_ERROR(registrar.Add(Widen(part)));
    }
    return absl::OkStatus();
  };
  SLUICE_RETURN_IF_ERROR(add_all(plugin.passes));
  SLUICE_RETURN_IF_ERROR(add_all(plugin.packers));
  SLUICE_RETURN_IF_ERROR(add_all(plugin.backends));
  for (const sluice_setting& target : Rows(plugin.targets)) {
    const std::string name = Text(target.key);
    SLUICE_RETURN_IF_ERROR(
        registrar.AddTarget(name, {absl::StrCat(origin.path, "(", name, ")"), Text(target.value)}));
  }
  return absl::OkStatus();
}

absl::StatusOr<Registry> LoadRegistry(const std::string& home,
                                      const std::vector<std::string>& plugins) {
  Registry registry = {.shipped_folder = fs::path(home) / "plugins"};
  std::set<void*> opened;
  for (const fs::path& file : FilesIn(registry.shipped_folder, ".so")) {
    SLUICE_RETURN_IF_ERROR(Open({file}, opened, registry));
  }
  for (const fs::path& file : FilesIn(fs::path(home) / "targets", ".textproto")) {
    SLUICE_ASSIGN_OR_RETURN(std::string text, os::ReadFile(file));
    SLUICE_RETURN_IF_ERROR(
        Registrar({file}, registry).AddTarget(file.stem(), {file, std::move(text)}));
  }
  for (const std::string& file : plugins) {
    SLUICE_RETURN_IF_ERROR(Open({.path = file, .shipped = false}, opened, registry));
  }
  return registry;
}

}  // namespace sluice
