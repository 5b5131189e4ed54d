#include "core/pass/verify_grids.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
#include "core/ir/grid.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

using absl::StrCat;

bool RunsOnHost(const Op& op) {
  using enum OpKind;
  constexpr OpKind kKinds[] = {kLet, kAlloc,   kFree,     kConstant, kFor,
                               kIf,  kAbortIf, kParallel, kOther};
  return std::ranges::count(kKinds, op.kind) > 0;
}

// All of a buffer, or of one of its slots.
bool IsWholeArray(const Function& function, const View& view) {
  View whole = WholeView(function, view.buffer, view.mode);
  if (function.TypeOf(view.buffer).slots) whole.subscripts[0] = {.start = view.subscripts[0].start};
  return view == whole;
}

class GridVerifier {
 public:
  GridVerifier(const Module& module, const Target& target)
      : module_(module), function_(module.function), target_(target) {
    Walk(function_.body, [&](const Op& op) {
      if (op.kind != OpKind::kParallel) return;
      for (const View& frames : op.views) frames_.insert(frames.buffer);
    });
  }

  absl::Status Run() {
    for (const Param& param : function_.params) {
      if (!function_.IsBuffer(param.value)) continue;
      SLUICE_RETURN_IF_ERROR(VerifyPlace(param.value, nullptr, param.location));
    }
    return Visit(function_.body, nullptr);
  }

 private:
  // `grid` is the one around the region, if any.
  absl::Status Visit(const Region& region, const Op* grid) {
    for (const Op& op : region.ops) {
      SLUICE_RETURN_IF_ERROR(VerifyOp(op, grid));
      const bool is_grid = grid == nullptr && op.kind == OpKind::kParallel;
      for (const Region& inner : op.regions)
        SLUICE_RETURN_IF_ERROR(Visit(inner, is_grid ? &op : grid));
    }
    return absl::OkStatus();
  }

  absl::Status VerifyOp(const Op& op, const Op* grid) const {
    if (grid == nullptr && !RunsOnHost(op)) {
      return ErrorAt(module_, op.location,
                     StrCat("on ", target_.name, " this `", std::string(OpName(op)),
                            "` must be inside a `parallel` loop, as all outside one runs on the "
                            "host; a loop of one iteration runs on one block"));
    }
    if (grid != nullptr && op.kind == OpKind::kAbortIf) {
      return ErrorAt(module_, op.location,
                     "a grid cannot return a status, as its caller does not wait for it; put the "
                     "`abort_if` before the `parallel` loop, or skip the work with `if`");
    }
    if (op.kind == OpKind::kParallel && TasksOf(op) > 1) {
      return ErrorAt(
          module_, op.location,
          "a grid has a block for each iteration, and no `tasks`; `threads` sets those of a block");
    }
    if (op.kind == OpKind::kFree || op.kind == OpKind::kParallel) return absl::OkStatus();
    if (op.kind == OpKind::kAlloc && !frames_.contains(op.results[0])) {
      return VerifyPlace(op.results[0], grid, op.location);
    }
    for (size_t i = 0; i < op.views.size(); ++i) SLUICE_RETURN_IF_ERROR(VerifyOperand(op, i));
    return absl::OkStatus();
  }

  absl::Status VerifyPlace(ValueId buffer, const Op* grid, Location location) const {
    const BufferType& type = function_.TypeOf(buffer);
    if (type.pool.empty()) return absl::OkStatus();
    const auto error = [&](const auto&... text) {
      return ErrorAt(module_, location, StrCat(NameOf(function_, buffer), text...));
    };
    const Pool::Scope scope = target_.ScopeOf(type.pool);
    if (grid == nullptr && scope != Pool::Scope::kProgram) {
      return error(" is in ", type.pool, ", which exists only inside a `parallel` loop");
    }
    if (grid != nullptr && scope == Pool::Scope::kProgram) {
      return error(" is one block's own, so it cannot be in ", type.pool, "; put it in ",
                   target_.FastPool().name, ", or allocate a part for each block before the loop");
    }
    if (scope != Pool::Scope::kThread) return absl::OkStatus();
    const int64_t elements = ElementsToDivide(type);
    if (elements % BlockThreads(*grid) == 0) return absl::OkStatus();
    return error(" is in ", type.pool, ", but its ", elements, " elements do not divide among ",
                 BlockThreads(*grid), " threads");
  }

  // A kernel gets only its thread's part of a buffer of scope THREAD, so it must expect that.
  absl::Status VerifyOperand(const Op& op, size_t index) const {
    const View& view = op.views[index];
    const std::string& pool = function_.TypeOf(view.buffer).pool;
    const auto error = [&](const auto&... text) {
      return ErrorAt(module_, op.location, StrCat(NameOf(function_, view.buffer), text...));
    };
    if (frames_.contains(view.buffer)) return error(" holds frames, which no op may use");
    if (target_.ScopeOf(pool) != Pool::Scope::kThread) return absl::OkStatus();
    if (op.kind != OpKind::kCall) {
      return error(" is in ", pool, ", where only kernels know which thread holds an element");
    }
    if (!IsWholeArray(function_, view))
      return error(" is in ", pool, ", so a kernel takes all of it");
    const ExternParam& param = *ViewParams(*module_.FindExtern(op.name))[index];
    if (param.pools == std::vector{pool} && !param.strided &&
        std::ranges::count(param.shape, kDynamic) == 0) {
      return absl::OkStatus();
    }
    return error(" is in ", pool, ", so @", op.name, " must declare it with `pools(", pool,
                 ")`, a constant shape and no `strided`");
  }

  const Module& module_;
  const Function& function_;
  const Target& target_;
  std::set<ValueId> frames_;
};

}  // namespace

absl::Status VerifyGrids(const Module& module, const Target& target) {
  return GridVerifier(module, target).Run();
}

}  // namespace sluice
