#include "tools/driver/lower.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/tiling.h"
#include "tools/driver/lockstep.h"
#include "tools/driver/order.h"

namespace sluice {
namespace {

// The parts of the fast pool that successive attempts may plan to fill.
constexpr std::array kBudgetPercents = {100, 94, 85, 70, 50, 25};

struct Contents {
  bool tensor_ops = false;
  bool foreign_ops = false;
  bool tileable_calls = false;
  bool parallel_loops = false;
};

Contents ContentsOf(const Module& module) {
  Contents contents;
  Walk(module.function.body, [&](const Op& op) {
    if (op.kind == OpKind::kOther) {
      (op.name.starts_with("tensor.") ? contents.tensor_ops : contents.foreign_ops) = true;
    }
    contents.tileable_calls |= op.attributes.Has(attr::kAxes);
    contents.parallel_loops |= op.kind == OpKind::kParallel;
  });
  return contents;
}

bool Applies(const Step& step, const Module& module, const Target& target,
             const LowerOptions& options, const Goals& goals, bool& selected) {
  const Contents contents = ContentsOf(module);
  if (options.plain && (step.name == "fuse" || (step.inserted && !contents.foreign_ops))) {
    return false;
  }
  const bool tileable = selected || contents.tileable_calls;
  switch (step.when) {
    case When::kAlways:
      return true;
    case When::kTensorOps:
      selected |= contents.tensor_ops || contents.foreign_ops;
      return selected;
    case When::kTileable:
      return tileable;
    case When::kSavingMemory:
      return tileable && goals.optimize_memory;
    case When::kPipelining:
      return goals.pipeline;
    case When::kChecking:
      return options.check;
    case When::kDevice:
      return target.HasDevice();
  }
  return true;
}

bool CoreCanDoAllCopies(const Target& target) {
  return !target.HasDevice() && std::ranges::all_of(target.pools, [](const Pool& pool) {
    return (pool.core.read || !pool.dma.read) && (pool.core.write || !pool.dma.write);
  });
}

// With the passes that plugins have replaced back in their places.
Registry WithoutReplacements(const Registry& registry) {
  Registry original = registry;
  for (RegisteredPass& pass : original.passes) {
    if (IsBuiltIn(pass.replaces) ||
        std::ranges::count(registry.passes, pass.replaces, &RegisteredPass::name) > 0) {
      pass.replaces.clear();
    }
  }
  return original;
}

// Returns false if Sluice's backend offers no such choice, if the user has made it, or if some pool
// is too slow for those kernels.
bool ChoosePortableKernels(const Registry& registry, const Target& target, PassManager& manager) {
  const absl::StatusOr<RegisteredPass> select = ResolvePass("select", registry, target);
  const auto is_slow = [](const Pool& pool) { return pool.scalar_access_cycles > 0; };
  return select.ok() && select->origin.shipped && select->options.contains("kernels") &&
         std::ranges::none_of(target.pools, is_slow) &&
         manager.SetDefaultOption(select->name, "kernels", "portable");
}

// One try at the steps, so far.
struct Attempt : Lowered {
  ValueProof values;
  bool checked = false;  // It has been found free of hazards.
};

class Lowerer {
 public:
  Lowerer(const Registry& registry, const Target& target, const LowerOptions& options,
          PassManager& manager)
      : registry_(registry), target_(target), options_(options), manager_(manager) {}

  absl::Status RunSteps(std::span<const Step> steps, Attempt& attempt) {
    for (const Step& step : steps) {
      if (step.name == "pipeline") attempt.scheduled = attempt.module;
      if (step.name == "check") attempt.planned = attempt.module;
      if (step.name == "insert-barriers" && options_.plain && target_.HasDevice()) {
        RunInLockstep(attempt.module.function);
      }
      if (!Applies(step, attempt.module, target_, options_, attempt.goals, selected_)) continue;
      if (step.name == "lower-dma" && options_.plain && CoreCanDoAllCopies(target_)) continue;
      SLUICE_ASSIGN_OR_RETURN(const RegisteredPass pass,
                              ResolvePass(step.name, registry_, target_));
      SLUICE_RETURN_IF_ERROR(step.name == "check" ? RunCheck(pass, attempt)
                                                  : RunPass(step, pass, attempt));
    }
    return absl::OkStatus();
  }

  // Each thread takes room, so fewer may fit. The last try is for one: it is also made if the
  // planner finds no use for threads, since kernels that were chosen to be shared can be slower
  // alone.
  absl::StatusOr<Lowered> FitWithThreads(std::span<const Step> steps, Attempt start) {
    const size_t kept = manager_.records().size();
    const bool is_planned = std::ranges::count(steps, "tile", &Step::name) > 0;
    std::string shortfall;
    const auto finish = [&](absl::StatusOr<Lowered> lowered) {
      if (lowered.ok()) lowered->threads_shortfall = shortfall;
      return lowered;
    };
    for (int64_t& threads = start.goals.threads; threads > 1; manager_.Retract(kept)) {
      absl::StatusOr<Lowered> lowered = Fit(steps, start);
      if (absl::IsResourceExhausted(lowered.status())) {
        if (shortfall.empty()) shortfall = DiagnosticsOf(lowered.status())[0].text;
        threads = threads * 3 / 4;
      } else if (lowered.ok() && is_planned && selected_ &&
                 !ContentsOf(lowered->module).parallel_loops) {
        threads = 1;
      } else {
        return finish(std::move(lowered));
      }
    }
    return finish(FitOrShrink(steps, std::move(start)));
  }

 private:
  absl::StatusOr<Lowered> FitOrShrink(std::span<const Step> steps, Attempt start) {
    const size_t kept = manager_.records().size();
    absl::StatusOr<Lowered> lowered = Fit(steps, start);
    if (!absl::IsResourceExhausted(lowered.status()) || start.goals.optimize_memory) return lowered;
    manager_.Retract(kept);
    start.goals.optimize_memory = true;
    absl::StatusOr<Lowered> shrunk = Fit(steps, start);
    // Without tiles, tensors may leave the fast pool, and overflow another than the one at fault.
    const bool overflows_another_pool =
        absl::IsResourceExhausted(shrunk.status()) &&
        OverflowedPool(shrunk.status()) != OverflowedPool(lowered.status());
    return overflows_another_pool ? lowered : shrunk;
  }

  // Tries ever smaller budgets for as long as the fast pool may be what overflows; they would only
  // push more into another. The error is the first attempt's, which speaks of the whole capacity.
  absl::StatusOr<Lowered> Fit(std::span<const Step> steps, const Attempt& start) {
    const Pool& fast = target_.FastPool();
    const size_t kept = manager_.records().size();
    absl::Status first_error;
    for (const int percent : kBudgetPercents) {
      manager_.Retract(kept);
      Attempt attempt = start;
      if (percent < 100) {
        attempt.goals.fast_pool_budget = std::max<int64_t>(1, fast.size * percent / 100);
      }
      absl::Status status = RunSteps(steps, attempt);
      if (status.ok()) return static_cast<Lowered&&>(attempt);
      first_error.Update(status);
      if (!absl::IsResourceExhausted(status)) return status;
      const std::string pool = OverflowedPool(status);
      if (&fast == &target_.MainPool() || (!pool.empty() && pool != fast.name)) break;
    }
    return first_error;
  }

  absl::Status RunPass(const Step& step, const RegisteredPass& pass, Attempt& attempt) {
    const bool is_foreign = !pass.origin.shipped && options_.check;
    Module before = is_foreign ? attempt.module : Module();
    SLUICE_RETURN_IF_ERROR(manager_.Run(pass, attempt.goals, attempt.module));
    if (step.name == "select") {
      attempt.values.StartFrom(attempt.module);
    } else if (is_foreign && !attempt.checked) {
      attempt.values.AddPass(pass, std::move(before), attempt.module);
    } else if (is_foreign && (step.inserted || !pass.replaces.empty())) {
      attempt.proof.left_out.push_back(pass.name);
    }
    return absl::OkStatus();
  }

  // Hazards, then values, as one step.
  absl::Status RunCheck(const RegisteredPass& hazards, Attempt& attempt) {
    RegisteredPass both = hazards;
    both.run = [&](Module& module, PassContext& context) -> absl::Status {
      SLUICE_RETURN_IF_ERROR(hazards.run(module, context));
      attempt.checked = true;
      SLUICE_ASSIGN_OR_RETURN(attempt.proof, attempt.values.Prove(module, context.remarks));
      return absl::OkStatus();
    };
    const absl::Status status = manager_.Run(both, attempt.goals, attempt.module);
    return attempt.checked ? status : ExplainRejection(hazards, status, attempt);
  }

  // A fault is clearer in the loop as written than in its pipelined form.
  absl::Status ExplainRejection(const RegisteredPass& check, const absl::Status& rejection,
                                Lowered& lowered) {
    bool pipelined = false;
    Walk(lowered.scheduled.function.body,
         [&](const Op& op) { pipelined |= op.attributes.Int(attr::kStage) > 0; });
    if (!pipelined || !lowered.goals.pipeline) return rejection;
    SLUICE_RETURN_IF_ERROR(manager_.Run(check, lowered.goals, lowered.scheduled));
    return WithNote(rejection, lowered.module, {},
                    "this is after pipelining, and the program passed before it; num_stages = 1 "
                    "leaves a loop as written");
  }

  const Registry& registry_;
  const Target& target_;
  const LowerOptions& options_;
  PassManager& manager_;
  bool selected_ = false;
};

// From select on. If the tuned kernels do not fit, it may take the portable ones.
absl::StatusOr<Lowered> FitWithTunedOrPortableKernels(std::span<const Step> steps,
                                                      const Attempt& start, Lowerer& lowerer,
                                                      const Registry& passes, const Target& target,
                                                      PassManager& manager) {
  const size_t kept = manager.records().size();
  absl::StatusOr<Lowered> tuned = lowerer.FitWithThreads(steps, start);
  if (!absl::IsResourceExhausted(tuned.status()) || !ContentsOf(start.module).tensor_ops ||
      !ChoosePortableKernels(passes, target, manager)) {
    return tuned;
  }
  manager.Retract(kept);
  SLUICE_ASSIGN_OR_RETURN(Lowered portable, lowerer.FitWithThreads(steps, start));
  portable.tuned_shortfall = DiagnosticsOf(tuned.status())[0].text;
  return portable;
}

}  // namespace

absl::StatusOr<Lowered> Lower(Module module, const Registry& registry, const Target& target,
                              const LowerOptions& options, PassManager& manager) {
  if (options.stop_after == kImportStep) return Lowered{.module = std::move(module)};
  SLUICE_ASSIGN_OR_RETURN(std::vector<Step> steps, OrderOfSteps(registry));
  const auto after = [&](std::string_view name) {
    const auto step = std::ranges::find(steps, name, &Step::name);
    return step == steps.end() ? step : step + 1;
  };
  const auto end = after(options.stop_after);
  const auto select = std::min(after("select") - 1, end);

  const Registry passes =
      options.plain && !ContentsOf(module).foreign_ops ? WithoutReplacements(registry) : registry;
  Lowerer lowerer(passes, target, options, manager);
  Attempt start = {{.module = module, .goals = options.goals}, ValueProof(module)};
  SLUICE_RETURN_IF_ERROR(lowerer.RunSteps({steps.begin(), select}, start));
  // A dump must be of the program that a whole compile makes, and only planning the memory settles
  // how many threads that takes.
  if (start.goals.threads > 1 && select < end && end < after("plan-memory")) {
    PassManager quiet = manager.Quiet();
    const absl::StatusOr<Lowered> rehearsal =
        Lowerer(passes, target, options, quiet)
            .FitWithThreads({select, after("plan-memory")}, start);
    if (rehearsal.ok()) start.goals.threads = rehearsal->goals.threads;
  }
  SLUICE_ASSIGN_OR_RETURN(
      Lowered lowered,
      FitWithTunedOrPortableKernels({select, end}, start, lowerer, passes, target, manager));
  lowered.goals.threads = options.goals.threads;
  return lowered;
}

}  // namespace sluice
