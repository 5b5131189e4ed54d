#include "core/target/description.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"
#include "core/support/system.h"
#include "core/target/machine_text.h"
#include "core/target/validate.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxExtensions = 16;

absl::StatusOr<Description> Find(const std::string& name, const fs::path& folder,
                                 const Catalog& catalog) {
  if (const auto found = catalog.find(name); found != catalog.end()) return found->second;
  const std::string path = folder / name;
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos && !fs::is_regular_file(path, ignored)) {
    return absl::NotFoundError(UnknownName("target", name, NamesOf(catalog)));
  }
  SLUICE_ASSIGN_OR_RETURN(std::string text, os::ReadFile(path));
  return Description{path, std::move(text)};
}

absl::StatusOr<LocatedMachine> Resolve(const Description& description, const Catalog& catalog,
                                       int depth) {
  SLUICE_ASSIGN_OR_RETURN(LocatedMachine located, ParseMachine(description));
  if (!located.machine.has_extends()) return located;
  if (depth == kMaxExtensions) {
    return located.ErrorAt(
        "extends", absl::StrCat("descriptions extend each other in a circle, or ", "more than ",
                                kMaxExtensions, " deep"));
  }
  const std::string& name = located.machine.extends();
  const absl::StatusOr<Description> base =
      Find(name, fs::path(description.source).parent_path(), catalog);
  if (absl::IsNotFound(base.status())) {
    return located.ErrorAt("extends", std::string(base.status().message()));
  }
  if (!base.ok()) {
    return WithNote(base.status(), located.places["extends"], "it is extended here");
  }
  SLUICE_ASSIGN_OR_RETURN(LocatedMachine resolved, Resolve(*base, catalog, depth + 1));
  return Extend(std::move(resolved), located);
}

Access ToAccess(machine::Access access) {
  return {.read = (access & machine::READ) != 0, .write = (access & machine::WRITE) != 0};
}

Target ToTarget(const machine::Machine& machine) {
  Target target;
  target.backend = machine.backend();
  target.triple = machine.triple();
  target.cpu = machine.cpu();
  target.features = machine.features();
  target.float_abi = machine.float_abi();
  target.position_independent = machine.position_independent();
  target.macs_per_cycle = machine.macs_per_cycle();
  target.threads = machine.threads();
  target.fork_cycles = machine.fork_cycles();
  target.device_triple = machine.device_triple();
  target.device_cpu = machine.device_cpu();
  target.device_features = machine.device_features();
  for (const machine::Pool& pool : machine.pool()) {
    target.pools.push_back({.name = pool.name(),
                            .size = pool.size(),
                            .align = pool.align(),
                            .core = ToAccess(pool.core()),
                            .dma = ToAccess(pool.dma()),
                            .holds_constants = pool.holds_constants(),
                            .application_only = pool.application_only(),
                            .section = pool.section(),
                            .cycles_per_kib = pool.cycles_per_kib(),
                            .scalar_access_cycles = pool.scalar_access_cycles(),
                            .constants_apart = pool.constants_apart(),
                            .scope = static_cast<Pool::Scope>(pool.scope())});
  }
  for (const machine::DmaEngine& engine : machine.dma_engine()) {
    target.dma_engines.push_back({.name = engine.name(),
                                  .state_pool = engine.state_pool(),
                                  .state_bytes = engine.state_bytes(),
                                  .state_align = engine.state_align(),
                                  .ring_descriptors = engine.ring_descriptors(),
                                  .max_length = engine.max_length(),
                                  .max_width = engine.max_width(),
                                  .max_rows = engine.max_rows(),
                                  .max_stride = engine.max_stride(),
                                  .descriptor_cycles = engine.descriptor_cycles(),
                                  .row_cycles = engine.row_cycles(),
                                  .bytes_per_cycle = engine.bytes_per_cycle(),
                                  .issue_cycles = engine.issue_cycles(),
                                  .base_address = engine.base_address(),
                                  .channel = engine.channel(),
                                  .queues = engine.queues()});
  }
  for (const machine::BackendOption& option : machine.backend_option()) {
    target.backend_options[option.name()] = option.value();
  }
  return target;
}

}  // namespace

absl::StatusOr<DescribedTarget> LoadTarget(const std::string& name, const Catalog& catalog) {
  SLUICE_ASSIGN_OR_RETURN(const Description description, Find(name, "", catalog));
  SLUICE_ASSIGN_OR_RETURN(const LocatedMachine located, Resolve(description, catalog, 0));
  SLUICE_RETURN_IF_ERROR(ValidateMachine(located));
  DescribedTarget described = {ToTarget(located.machine), located.machine.description()};
  described.target.name = catalog.contains(name) ? name : fs::path(name).stem().string();
  return described;
}

}  // namespace sluice
