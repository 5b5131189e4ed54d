// Serves the C ABI from what RegisterPlugin declares.

#include <string>
#include <vector>

#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "plugins/codec/module.h"
#include "plugins/codec/packer.h"
#include "plugins/codec/run.h"
#include "plugins/codec/target.h"
#include "plugins/sdk/plugin.h"
#include "sluice_plugin.h"

namespace sluice::sdk {
namespace {

using codec::Arena;
using codec::Rows;

// `source` is the file that the host takes locations to be in.
sluice_status Finish(sluice_host* host, const absl::Status& status, const char* source = nullptr) {
  if (status.ok()) return SLUICE_OK;
  for (const Diagnostic& diagnostic : DiagnosticsOf(status)) {
    if (source == nullptr || diagnostic.at.file != source) {
      host->report(host, SLUICE_VERBATIM, nullptr, ToString(diagnostic).c_str());
      continue;
    }
    const bool is_note = diagnostic.severity == Diagnostic::Severity::kNote;
    const sluice_location location = codec::EncodeLocation(diagnostic.at.location);
    host->report(host, is_note ? SLUICE_NOTE : SLUICE_ERROR, &location, diagnostic.text.c_str());
  }
  if (absl::IsResourceExhausted(status)) return SLUICE_DOES_NOT_FIT;
  return absl::IsInternal(status) ? SLUICE_BUG : SLUICE_FAILED;
}

PassContext ContextOf(const sluice_pass_call& call) {
  PassContext context = {.target = codec::DecodeTarget(*call.target),
                         .goals = {.optimize_memory = call.optimize_memory != 0,
                                   .pipeline = call.pipeline != 0,
                                   .static_pools = call.static_pools != 0,
                                   .io_in_pools = call.io_in_pools != 0,
                                   .external_constants = call.external_constants != 0,
                                   .threads = call.threads,
                                   .fast_pool_budget = call.fast_pool_budget},
                         .options = codec::DecodeSettings(Rows(call.options)),
                         .ir_version = call.ir_version};
  for (const sluice_packer* packer : Rows(call.packers)) {
    context.packers[packer->name] = codec::ImportPacker(*packer, call.host);
  }
  return context;
}

absl::Status RunOnTables(PassFunction pass, sluice_pass_call& call) {
  std::vector<Blob> borrowed;
  for (const sluice_bytes& bytes : Rows(call.module->blobs)) {
    borrowed.push_back({codec::View(bytes)});
  }
  SLUICE_ASSIGN_OR_RETURN(Module module, codec::DecodeModule(*call.module, borrowed));
  PassContext context = ContextOf(call);
  const absl::Status status = pass(module, context);
  for (const Remark& remark : context.remarks) {
    const sluice_location location = codec::EncodeLocation(remark.location);
    call.host->report(call.host, codec::kRemarkKinds[static_cast<size_t>(remark.kind)], &location,
                      remark.text.c_str());
  }
  Arena arena(call.host);
  call.overflowed_pool = arena.Copy(OverflowedPool(status));
  SLUICE_RETURN_IF_ERROR(status);
  codec::EncodeModule(module, borrowed, arena, *call.module);
  return absl::OkStatus();
}

template <typename Owner, PassFunction Owner::* kFunction>
sluice_status ServePass(void* user, sluice_pass_call* call) {
  const absl::Status status = RunOnTables(static_cast<const Owner*>(user)->*kFunction, *call);
  return Finish(call->host, status, call->module->source);
}

sluice_status ServeRun(void* user, sluice_run_call* call) {
  const absl::StatusOr<RunResult> result =
      static_cast<const Backend*>(user)->run(codec::DecodeRunRequest(*call));
  Arena arena(call->host);
  if (result.ok()) codec::EncodeRunResult(*result, arena, *call);
  return Finish(call->host, result.status());
}

const sluice_pass* Export(const Pass& pass, Arena& arena) {
  auto* exported = arena.New<sluice_pass>();
  exported->name = pass.name.c_str();
  exported->help = pass.help.c_str();
  if (pass.run != nullptr) exported->run = ServePass<Pass, &Pass::run>;
  exported->user = const_cast<Pass*>(&pass);
  arena.Fill(exported->options, pass.options, [](const Option& option) {
    return sluice_setting{option.key.c_str(), option.help.c_str()};
  });
  exported->before = pass.before.c_str();
  exported->after = pass.after.c_str();
  exported->replaces = pass.replaces.c_str();
  exported->values = static_cast<int64_t>(pass.values);
  return exported;
}

const sluice_packer* Export(const Packer& packer, Arena& arena) {
  return codec::ExportPacker(packer.name.c_str(), packer.help.c_str(), packer.run, arena);
}

const sluice_backend* Export(const Backend& backend, Arena& arena) {
  auto* exported = arena.New<sluice_backend>();
  exported->name = backend.name.c_str();
  if (backend.select != nullptr) exported->select = ServePass<Backend, &Backend::select>;
  if (backend.lower_dma != nullptr) exported->lower_dma = ServePass<Backend, &Backend::lower_dma>;
  if (backend.run != nullptr) exported->run = ServeRun;
  exported->user = const_cast<Backend*>(&backend);
  arena.Fill(exported->bitcode, backend.bitcode, codec::Borrow);
  arena.Fill(exported->options, backend.options, codec::BorrowSetting);
  arena.Fill(exported->backend_options, backend.backend_options, codec::BorrowSetting);
  exported->times_runs = backend.times_runs;
  exported->prelude = backend.prelude.c_str();
  if (backend.has_device != nullptr) {
    exported->has_device = [](void* user) -> int32_t {
      return static_cast<const Backend*>(user)->has_device();
    };
  }
  return exported;
}

sluice_setting Export(const TargetDescription& target, Arena&) {
  return {target.name.c_str(), target.textproto.c_str()};
}

struct ExportedPlugin {
  ExportedPlugin() {
    RegisterPlugin(plugin);
    const auto convert = [this](const auto& part) { return Export(part, arena); };
    arena.Fill(exported.passes, plugin.passes, convert);
    arena.Fill(exported.packers, plugin.packers, convert);
    arena.Fill(exported.backends, plugin.backends, convert);
    arena.Fill(exported.targets, plugin.targets, convert);
  }

  Plugin plugin;
  Arena arena;
  sluice_plugin exported = {sizeof(sluice_plugin), SLUICE_ABI_MAJOR, SLUICE_ABI_MINOR};
};

}  // namespace
}  // namespace sluice::sdk

const sluice_plugin* sluice_plugin_init() {
  static const auto* const plugin = new sluice::sdk::ExportedPlugin();
  return &plugin->exported;
}
