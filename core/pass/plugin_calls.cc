#include "core/pass/plugin_calls.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"
#include "core/pass/activity.h"
#include "plugins/codec/module.h"
#include "plugins/codec/packer.h"
#include "plugins/codec/run.h"
#include "plugins/codec/target.h"

namespace sluice {
namespace {

// The host's side of one call.
class Host : public sluice_host {
 public:
  explicit Host(const Module* module)
      : sluice_host{sizeof(sluice_host), Allocate, Report}, module_(module) {}

  codec::Arena& arena() { return arena_; }
  const std::vector<Remark>& remarks() const { return remarks_; }

  template <typename Function, typename Call>
  absl::Status Invoke(const Callee<Function>& callee, Call& call) {
    call.host = this;
    const Activity activity(absl::StrCat(callee.title, " of ", callee.origin.path),
                            callee.origin.shipped);
    const sluice_status status = callee.function(callee.user, &call);
    if (status == SLUICE_OK && errors_.empty()) return absl::OkStatus();
    if (errors_.empty()) {
      return callee.origin.Fault(
          absl::StrCat(callee.title, " failed with status ", status, " and did not say why"));
    }
    if (!callee.origin.shipped) {
      errors_.push_back(absl::StrCat(callee.origin.path, ": note: from ", callee.title));
    }
    const std::string message = absl::StrJoin(errors_, "\n");
    if (status == SLUICE_DOES_NOT_FIT) return absl::ResourceExhaustedError(message);
    if (status == SLUICE_BUG && callee.origin.shipped) return absl::InternalError(message);
    return absl::InvalidArgumentError(message);
  }

 private:
  static void* Allocate(sluice_host* host, size_t bytes) {
    return static_cast<Host*>(host)->arena_.Allocate(bytes);
  }

  static void Report(sluice_host* host, int32_t kind, const sluice_location* at, const char* text) {
    Host& self = *static_cast<Host*>(host);
    const Location location = at == nullptr ? Location() : codec::DecodeLocation(*at);
    if (kind == SLUICE_REMARK) {
      self.remarks_.push_back({location, codec::Text(text)});
    } else if (kind == SLUICE_VERBATIM || self.module_ == nullptr) {
      self.errors_.push_back(codec::Text(text));
    } else {
      self.errors_.push_back(
          absl::StrCat(Describe(*self.module_, location),
                       kind == SLUICE_NOTE ? ": note: " : ": error: ", codec::Text(text)));
    }
  }

  const Module* module_;  // Null outside a pass.
  codec::Arena arena_;
  std::vector<Remark> remarks_;
  std::vector<std::string> errors_;
};

}  // namespace

absl::Status CallPass(const Callee<sluice_pass_function>& callee, Module& module,
                      PassContext& context) {
  Host host(&module);
  codec::Arena& arena = host.arena();
  sluice_module tables = {.struct_size = sizeof(tables)};
  codec::EncodeModule(module, module.blobs, arena, tables);
  const Goals& goals = context.goals;
  sluice_pass_call call = {.struct_size = sizeof(call),
                           .module = &tables,
                           .target = codec::EncodeTarget(context.target, arena),
                           .fast_pool_budget = goals.fast_pool_budget,
                           .optimize_memory = goals.optimize_memory,
                           .pipeline = goals.pipeline,
                           .static_pools = goals.static_pools,
                           .io_in_pools = goals.io_in_pools,
                           .external_constants = goals.external_constants};
  arena.Fill(call.options, context.options, codec::BorrowSetting);
  arena.Fill(call.packers, context.packers, [&](const auto& packer) {
    return codec::ExportPacker(packer.first.c_str(), "", packer.second, arena);
  });

  const absl::Status status = host.Invoke(callee, call);
  context.remarks.insert(context.remarks.end(), host.remarks().begin(), host.remarks().end());
  SLUICE_RETURN_IF_ERROR(status);
  absl::StatusOr<Module> result = codec::DecodeModule(tables, module.blobs);
  if (!result.ok()) {
    return callee.origin.Fault(
        absl::StrCat(callee.title, " returned invalid IR: ", result.status().message()));
  }
  result->source = module.source;
  module = *std::move(result);
  return absl::OkStatus();
}

absl::StatusOr<pack::Solution> CallPacker(const Callee<decltype(sluice_packer::run)>& callee,
                                          const pack::Problem& problem, const pack::Goal& goal) {
  Host host(nullptr);
  sluice_pack_call& call = codec::EncodePackCall(problem, goal, host.arena());
  SLUICE_RETURN_IF_ERROR(host.Invoke(callee, call));
  return codec::DecodeSolution(call);
}

absl::StatusOr<RunResult> CallRun(const Callee<decltype(sluice_backend::run)>& callee,
                                  const RunRequest& request) {
  Host host(nullptr);
  sluice_run_call call = {.struct_size = sizeof(call)};
  codec::EncodeRunRequest(request, host.arena(), call);
  SLUICE_RETURN_IF_ERROR(host.Invoke(callee, call));
  RunResult result = codec::DecodeRunResult(call);
  if (result.status != 0) return result;
  for (size_t i = 0; i < request.outputs.size(); ++i) {
    const RunField& field = request.outputs[i];
    if (i >= result.outputs.size() || std::ssize(result.outputs[i]) != field.bytes) {
      return callee.origin.Fault(absl::StrCat(callee.title, " did not return the ", field.bytes,
                                              " bytes of the output '", field.name, "'"));
    }
  }
  return result;
}

}  // namespace sluice
