#include "passes/memory/plan/pool_candidates.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ir.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "core/target/target.h"
#include "passes/memory/plan/allocations.h"

namespace sluice::memory {
namespace {

// Why a buffer cannot be in a pool.
struct Objection {
  Location location;
  std::string text;
};

bool Allows(const Access& access, Mode mode) {
  // A kernel reads back its scratch.
  const bool reads = Reads(mode) || mode == Mode::kScratch;
  return (access.read || !reads) && (access.write || !Writes(mode));
}

// Whether `unit`, the core or the DMA engine, can do a copy if `buffer` is in `pool`. An end that
// has no pool yet is no obstacle.
bool CanCopy(const Function& function, const Target& target, const Op& copy, Access Pool::* unit,
             ValueId buffer, const Pool* pool) {
  if (unit == &Pool::dma && target.dma_engines.empty()) return false;
  return std::ranges::all_of(copy.views, [&](const View& view) {
    const Pool* end =
        view.buffer == buffer ? pool : target.FindPool(function.TypeOf(view.buffer).pool);
    return end == nullptr || Allows(end->*unit, view.mode);
  });
}

std::optional<Objection> WhyNotInScope(const Function& function, const Allocation& allocation,
                                       const Pool& pool) {
  if (function.TypeOf(allocation.value).pool == pool.name)
    return std::nullopt;  // That is verified.
  if (pool.scope == Pool::Scope::kThread) {
    return Objection{allocation.location, "the buffer's type must name it"};
  }
  if ((allocation.parallel_loop != nullptr) == (pool.scope == Pool::Scope::kBlock))
    return std::nullopt;
  return Objection{allocation.location, allocation.parallel_loop == nullptr
                                            ? "it exists only inside a grid"
                                            : "the buffer is one block's own"};
}

std::optional<Objection> WhyNotIn(const Function& function, const Target& target,
                                  const Allocation& allocation, const Pool& pool) {
  if (allocation.contents && !pool.holds_constants) {
    return Objection{allocation.location, "it holds no constants"};
  }
  if (!allocation.contents && !pool.HasWorkspace()) {
    return Objection{allocation.location, "it is read-only"};
  }
  if (target.HasDevice()) {
    if (std::optional<Objection> objection = WhyNotInScope(function, allocation, pool))
      return objection;
  }
  for (const Use& use : allocation.uses) {
    const Op& op = *use.op;
    const Mode mode = op.views[use.view].mode;
    // The buffers in its frames were checked themselves.
    if (op.kind == OpKind::kParallel) continue;
    if (IsCopy(op)) {
      if (CanCopy(function, target, op, &Pool::dma, allocation.value, &pool)) continue;
      if (CanCopy(function, target, op, &Pool::core, allocation.value, &pool)) continue;
      return Objection{op.location, "neither the core nor the DMA engine could do this copy"};
    }
    if (!Allows(pool.core, mode)) {
      const char* verb = Writes(mode) && !pool.core.write ? "write" : "read";
      return Objection{op.location,
                       absl::StrCat("the core may not ", verb, " it, as this op does")};
    }
    if (use.param != nullptr && !use.param->pools.empty() &&
        std::ranges::count(use.param->pools, pool.name) == 0) {
      return Objection{op.location, absl::StrCat("@", op.name, " takes it only in ",
                                                 absl::StrJoin(use.param->pools, " or "))};
    }
  }
  return std::nullopt;
}

// At most; `otherwise` if the expression does not say.
double Estimate(const Expr& extent, double otherwise) {
  if (extent.IsConstant()) return static_cast<double>(extent.constant());
  if (extent.kind() == Expr::Kind::kMin) {
    for (const Expr& operand : extent.operands()) otherwise = Estimate(operand, otherwise);
  }
  return otherwise;
}

double BytesTouched(const Function& function, const Allocation& allocation, const View& view) {
  const auto whole = static_cast<double>(allocation.bytes);
  auto bytes = static_cast<double>(ElementBytes(IndexedArray(function, view).element));
  for (const Subscript& subscript : view.subscripts) {
    if (subscript.extent) bytes *= Estimate(*subscript.extent, whole);
  }
  return std::min(bytes, whole);
}

double CyclesIn(const Function& function, const Target& target, const Allocation& allocation,
                int index) {
  const Pool& pool = target.pools[index];
  // Between pools that state the same cost, the target's order decides.
  constexpr double kTieBreak = 1e-3;
  const double per_byte = (static_cast<double>(pool.cycles_per_kib) + kTieBreak * index) / 1024;
  double cycles = 0;
  for (const Use& use : allocation.uses) {
    const Op& op = *use.op;
    const View& view = op.views[use.view];
    double rate = view.mode == Mode::kInOut ? 2 * per_byte : per_byte;
    if (IsCopy(op)) {
      if (CanCopy(function, target, op, &Pool::dma, allocation.value, &pool)) continue;
      rate += 1;  // The core moves each byte itself.
    } else if (op.kind == OpKind::kLoad || op.kind == OpKind::kStore) {
      cycles += use.runs * static_cast<double>(pool.scalar_access_cycles);
    }
    cycles += use.runs * rate * BytesTouched(function, allocation, view);
  }
  return cycles;
}

// The pools that the program names for the buffer; empty for any.
std::vector<std::string> NamedPools(const Function& function, const Target& target,
                                    const Allocation& allocation) {
  if (const std::string& pool = function.TypeOf(allocation.value).pool; !pool.empty())
    return {pool};
  if (allocation.is_param) return {target.MainPool().name};
  const std::span<const std::string> pools = allocation.attributes->Strings(attr::kPools);
  return {pools.begin(), pools.end()};
}

}  // namespace

absl::StatusOr<std::vector<PoolCandidate>> CandidatePools(const Module& module,
                                                          const Target& target,
                                                          const Allocation& allocation) {
  const Function& function = module.function;
  const std::vector<std::string> named = NamedPools(function, target, allocation);
  for (const std::string& name : named) {
    if (target.FindPool(name) != nullptr) continue;
    const auto name_of = [](std::string* out, const Pool& pool) { out->append(pool.name); };
    return ErrorAt(module, allocation.location,
                   absl::StrCat("the target has no pool '", name, "'; it has ",
                                absl::StrJoin(target.pools, ", ", name_of)));
  }
  std::vector<PoolCandidate> candidates;
  std::vector<Objection> objections;
  for (int i = 0; i < std::ssize(target.pools); ++i) {
    const Pool& pool = target.pools[i];
    if (!named.empty() && std::ranges::count(named, pool.name) == 0) continue;
    if (const std::optional<Objection> objection = WhyNotIn(function, target, allocation, pool)) {
      objections.push_back(
          {objection->location, absl::StrCat("not ", pool.name, ": ", objection->text)});
    } else {
      candidates.push_back({i, CyclesIn(function, target, allocation, i)});
    }
  }
  if (!candidates.empty()) return candidates;
  absl::Status error = ErrorAt(module, allocation.location,
                               absl::StrCat("no pool can hold ", Label(function, allocation)));
  for (const Objection& note : objections)
    error = WithNote(error, module, note.location, note.text);
  return error;
}

absl::Status CheckCopiesArePossible(const Module& module, const Target& target) {
  const Function& function = module.function;
  absl::Status status;
  Walk(function.body, [&](const Op& op) {
    if (!status.ok() || !IsCopy(op)) return;
    for (const auto unit : {&Pool::dma, &Pool::core}) {
      if (CanCopy(function, target, op, unit, -1, nullptr)) return;
    }
    status = ErrorAt(module, op.location,
                     absl::StrCat("neither the core nor the DMA engine can copy from ",
                                  function.TypeOf(op.views[0].buffer).pool, " to ",
                                  function.TypeOf(op.views[1].buffer).pool));
  });
  return status;
}

}  // namespace sluice::memory
