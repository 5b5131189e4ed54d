#include "passes/pipeline/expand.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/analysis/walk.h"
#include "core/ir/build.h"
#include "core/ir/ops.h"
#include "passes/pipeline/marks.h"

namespace sluice {
namespace {

using Part = ExpandedOp::Part;

// What one stage does in one step.
struct StageRun {
  Expr iteration;
  Expr runs = 1;
  ValueMap lets;
};

// At step t, stage s works on iteration t - s. For three stages and n trips:
//
//   stage        0       1       2
//   prologue     0
//                1       0
//   steady       i + 2   i + 1   i       for i from 0 to n - 2
//   epilogue             n - 1   n - 2
//                                n - 1
class Expander {
 public:
  Expander(const Op& loop, const StepPlan& plan, Function& function)
      : loop_(loop), plan_(plan), function_(function), last_(plan.stages - 1) {
    for (const auto& [scalar, source] : plan.registers) {
      history_[scalar].assign(source.age + 1, source.initial);
    }
  }

  std::vector<ExpandedOp> Run() {
    const Expr& trips = loop_.scalars[1];
    for (int64_t step = 0; step < last_; ++step) {
      EmitStep(Part::kPrologue, step, [&](int64_t stage) {
        return StageRun{step - stage, stage <= step ? Less(step - stage, trips) : 0};
      });
    }
    // With fewer trips than the prologue has steps, the steady loop is skipped. Either way, the
    // epilogue's iteration `done + ahead` exists just if `ahead < trips`.
    // Clamping before subtracting keeps a very negative count from wrapping.
    const Expr done = Max(trips, last_) - last_;
    EmitSteady(done);
    for (int64_t step = 0; step < last_; ++step) {
      EmitStep(Part::kEpilogue, step, [&](int64_t stage) {
        const int64_t ahead = step + last_ - stage;
        return StageRun{done + ahead, stage > step ? Less(ahead, trips) : 0};
      });
    }
    for (size_t i = 0; i < loop_.results.size(); ++i) {
      pieces_.push_back(
          {MakeLet(loop_.results[i], history_[CarriedValues(loop_)[i]][0], loop_.location),
           Part::kEpilogue, last_ * static_cast<int64_t>(plan_.items.size())});
    }
    return std::move(pieces_);
  }

 private:
  void EmitSteady(const Expr& bound) {
    const auto emit_step = [&](const Expr& oldest) {
      EmitStep(Part::kSteady, 0, [&](int64_t stage) { return StageRun{oldest + (last_ - stage)}; });
    };
    if (bound.IsConstant() && bound.constant() <= 1) {
      if (bound.Is(1)) emit_step(0);
      return;
    }
    const ValueId index = FreshScalar(loop_.regions[0].args[0]);
    Op steady = MakeFor(index, 0, bound, 1, {}, loop_.location);
    Region& body = steady.regions[0];
    ForEachLiveRegister([&](ValueId scalar, Expr& value) {
      steady.scalars.push_back(value);
      value = Expr::Value(body.args.emplace_back(FreshScalar(scalar)));
    });
    std::vector<ExpandedOp> before = std::exchange(pieces_, {});
    emit_step(Expr::Value(index));
    for (ExpandedOp& piece : pieces_) body.ops.push_back(std::move(piece.op));
    ForEachLiveRegister([&](ValueId scalar, Expr& value) {
      body.yields.push_back(value);
      value = Expr::Value(steady.results.emplace_back(FreshScalar(scalar)));
    });
    steady.attributes = loop_.attributes;
    steady.attributes.Erase(attr::kNumStages);
    pieces_ = std::move(before);
    pieces_.push_back({std::move(steady)});
  }

  // Visits the values that a later step will read.
  void ForEachLiveRegister(absl::FunctionRef<void(ValueId, Expr&)> visit) {
    for (auto& [scalar, values] : history_) {
      for (size_t age = 0; age + 1 < values.size(); ++age) visit(scalar, values[age]);
    }
  }

  void EmitStep(Part part, int64_t step, absl::FunctionRef<StageRun(int64_t)> run_of) {
    // A register that no item sets in this step keeps its value.
    for (auto& [scalar, values] : history_) {
      std::copy_backward(values.begin(), values.end() - 1, values.end());
    }
    std::vector<StageRun> stage_runs;
    for (int64_t stage = 0; stage <= last_; ++stage) stage_runs.push_back(run_of(stage));
    int64_t order = step * plan_.items.size();
    for (const StepPlan::Item& item : plan_.items) {
      StageRun& stage_run = stage_runs[item.stage];
      if (!stage_run.runs.Is(0)) {
        if (std::optional<Op> op = Instantiate(item, stage_run))
          pieces_.push_back({*std::move(op), part, order});
      }
      ++order;
    }
  }

  std::optional<Op> Instantiate(const StepPlan::Item& item, StageRun& stage_run) {
    ValueMap map = {{loop_.regions[0].args[0], stage_run.iteration}};
    ForEachScalarUse(item.op, [&](ValueId scalar) {
      if (const auto let = stage_run.lets.find(scalar); let != stage_run.lets.end()) {
        map.insert(*let);
      } else if (const auto values = history_.find(scalar); values != history_.end()) {
        map.emplace(scalar, values->second[plan_.AgeAt(scalar, item.stage)]);
      }
    });
    if (item.op.kind == OpKind::kLet) {
      const ValueId scalar = item.op.results[0];
      Expr& value = item.is_yield ? history_[scalar][0] : stage_run.lets[scalar];
      const Expr next = Remap(item.op.scalars[0], map);
      value = item.is_yield ? Select(stage_run.runs, next, value) : next;
      if (value.operands().empty()) return std::nullopt;
      const ValueId name = FreshScalar(scalar);
      return MakeLet(name, std::exchange(value, Expr::Value(name)), item.op.location);
    }
    Op op = Clone(item.op, function_, map);
    op.attributes.Erase(attr::kStage);
    op.attributes.Erase(attr::kCluster);
    // Outside the steady loop, a condition on the index is known. Prefetch moves only bare copies.
    if (op.kind == OpKind::kIf && op.scalars[0].IsConstant() && op.results.empty()) {
      std::vector<Op>& taken = op.regions[op.scalars[0].Is(0) ? 1 : 0].ops;
      if (taken.empty()) return std::nullopt;
      if (taken.size() == 1 && IsCopy(taken[0])) op = Op(std::move(taken[0]));
    }
    // A skipped copy still commits its group, so that waits count the same groups either way.
    if (!stage_run.runs.IsConstant() && op.kind != OpKind::kCommit)
      op = Guard(std::move(op), stage_run.runs);
    for (size_t i = 0; i < op.results.size(); ++i) {
      history_[item.op.results[i]][0] = Expr::Value(op.results[i]);
    }
    return op;
  }

  Op Guard(Op op, const Expr& condition) {
    if (op.attributes.Has(attr::kGuard)) {
      op.scalars[0] = And(condition, op.scalars[0]);
      return op;
    }
    Op guard = MakeIf(condition, {}, {}, op.location);
    guard.attributes.Set(attr::kGuard, int64_t{1});
    for (const ValueId result : op.results) {
      guard.regions[0].yields.push_back(Expr::Value(result));
      guard.regions[1].yields.emplace_back(0);
      guard.results.push_back(FreshScalar(result));
    }
    guard.regions[0].ops.push_back(std::move(op));
    return guard;
  }

  ValueId FreshScalar(ValueId scalar) { return function_.AddScalar(function_.values[scalar].name); }

  const Op& loop_;
  const StepPlan& plan_;
  Function& function_;
  const int64_t last_;                            // The last stage.
  std::map<ValueId, std::vector<Expr>> history_;  // Each register, newest first.
  std::vector<ExpandedOp> pieces_;
};

}  // namespace

std::vector<ExpandedOp> Expand(const Op& loop, const StepPlan& plan, Function& function) {
  return Expander(loop, plan, function).Run();
}

}  // namespace sluice
