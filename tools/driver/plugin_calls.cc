#include "tools/driver/plugin_calls.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/ir/diagnostic.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "core/ir/version.h"
#include "core/pass/activity.h"
#include "plugins/codec/module.h"
#include "plugins/codec/packer.h"
#include "plugins/codec/run.h"
#include "plugins/codec/target.h"
#include "re2/re2.h"

namespace sluice {
namespace {

using Severity = Diagnostic::Severity;

// SLUICE_VERBATIM text holds its own locations. It is how a 1.0 plugin in C++ reports every error.
void AppendVerbatim(const std::string& text, std::vector<Diagnostic>& diagnostics) {
  static const RE2 located(
      R"((.+?)(?::(\d{1,9})(?::(\d{1,9}))?|: operator (\d{1,9}))?: (error|note): (.*))",
      RE2::Latin1);
  const size_t first = diagnostics.size();
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(text, '\n'))) {
    std::string file;
    std::array<std::string, 3> numbers;
    std::string severity;
    std::string rest;
    if (RE2::FullMatch(line, located, &file, &numbers[0], &numbers[1], &numbers[2], &severity,
                       &rest)) {
      const auto number = [&](int i, int absent) {
        return numbers[i].empty() ? absent : std::stoi(numbers[i]);
      };
      diagnostics.push_back({severity == "note" ? Severity::kNote : Severity::kError,
                             {file, {number(0, 0), number(1, 0), number(2, -1)}},
                             rest});
    } else if (diagnostics.size() == first) {
      diagnostics.push_back({.text = line});
    } else {
      absl::StrAppend(&diagnostics.back().text, "\n", line);
    }
  }
}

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
      errors_.push_back({Severity::kNote, {callee.origin.path}, "from " + callee.title});
    }
    const bool is_our_bug = status == SLUICE_BUG && callee.origin.shipped;
    return ToStatus(status == SLUICE_DOES_NOT_FIT ? absl::StatusCode::kResourceExhausted
                    : is_our_bug                  ? absl::StatusCode::kInternal
                                                  : absl::StatusCode::kInvalidArgument,
                    errors_);
  }

 private:
  static void* Allocate(sluice_host* host, size_t bytes) {
    return static_cast<Host*>(host)->arena_.Allocate(bytes);
  }

  static void Report(sluice_host* host, int32_t kind, const sluice_location* at, const char* text) {
    Host& self = *static_cast<Host*>(host);
    const Location location = at == nullptr ? Location() : codec::DecodeLocation(*at);
    if (const auto* remark = std::ranges::find(codec::kRemarkKinds, kind);
        remark != codec::kRemarkKinds.end()) {
      self.remarks_.push_back({location, codec::Text(text),
                               static_cast<Remark::Kind>(remark - codec::kRemarkKinds.begin())});
    } else if (kind == SLUICE_VERBATIM || self.module_ == nullptr) {
      AppendVerbatim(codec::Text(text), self.errors_);
    } else {
      self.errors_.push_back({kind == SLUICE_NOTE ? Severity::kNote : Severity::kError,
                              {self.module_->source, location},
                              codec::Text(text)});
    }
  }

  const Module* module_;  // Null outside a pass.
  codec::Arena arena_;
  std::vector<Remark> remarks_;
  std::vector<Diagnostic> errors_;
};

absl::Status CheckVersion(const Callee<sluice_pass_function>& callee, const Module& module) {
  const VersionNeed need = VersionNeededBy(module);
  const int64_t minor =
      std::ranges::lower_bound(codec::kIrVersions, need.version) - codec::kIrVersions.begin();
  if (minor <= callee.abi_minor) return absl::OkStatus();
  const auto abi = [](int64_t minor) { return absl::StrCat("ABI ", SLUICE_ABI_MAJOR, ".", minor); };
  return WithNote(ErrorAt(module, need.location,
                          absl::StrCat(need.feature, " needs plugin ", abi(minor), ", and ",
                                       callee.title, " does not know it")),
                  {callee.origin.path},
                  absl::StrCat("this plugin is built for ", abi(callee.abi_minor),
                               "; build it again with this Sluice, or leave it out"));
}

}  // namespace

absl::Status CallPass(const Callee<sluice_pass_function>& callee, Module& module,
                      PassContext& context) {
  SLUICE_RETURN_IF_ERROR(CheckVersion(callee, module));
  Host host(&module);
  codec::Arena& arena = host.arena();
  sluice_module tables = {.struct_size = sizeof(tables)};
  codec::EncodeModule(module, module.blobs, arena, tables);
  // A value that nothing defines any more may still have a newer type.
  for (sluice_value& value : codec::Rows(tables.values)) {
    if (VersionOf(static_cast<ElementType>(value.element)) > codec::kIrVersions[callee.abi_minor])
      value.element = SLUICE_I8;
  }
  if (callee.abi_minor == 0) tables.value_swizzles = {};
  const Goals& goals = context.goals;
  sluice_pass_call call = {.struct_size = sizeof(call),
                           .module = &tables,
                           .target = codec::EncodeTarget(context.target, arena),
                           .fast_pool_budget = goals.fast_pool_budget,
                           .optimize_memory = goals.optimize_memory,
                           .pipeline = goals.pipeline,
                           .static_pools = goals.static_pools,
                           .io_in_pools = goals.io_in_pools,
                           .external_constants = goals.external_constants,
                           .ir_version = context.ir_version,
                           .threads = goals.threads};
  arena.Fill(call.options, context.options, codec::BorrowSetting);
  arena.Fill(call.packers, context.packers, [&](const auto& packer) {
    return codec::ExportPacker(packer.first.c_str(), "", packer.second, arena);
  });

  const absl::Status status = host.Invoke(callee, call);
  context.remarks.insert(context.remarks.end(), host.remarks().begin(), host.remarks().end());
  if (absl::IsResourceExhausted(status))
    return DoesNotFit(status, codec::Text(call.overflowed_pool));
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
