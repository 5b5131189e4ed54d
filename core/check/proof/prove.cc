#include "core/check/proof/prove.h"

#include <optional>
#include <utility>

#include "core/check/proof/invariants.h"
#include "core/check/proof/proof.h"
#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"

namespace sluice::check {
namespace {

constexpr int64_t kMaxUnrolledTrips = 1024;

struct Strategy {
  int64_t unrolled_trips = 0;
  bool finds_invariants = false;
};

class Prover {
 public:
  Prover(const Places& places, int64_t steps, Strategy strategy)
      : proof_(places, steps, strategy.unrolled_trips),
        algebra_(proof_.algebra),
        strategy_(strategy) {}

  bool gave_up() const { return proof_.effort.exhausted(); }

  absl::Status Run() {
    // Races and reads rely on every view being in bounds.
    absl::Status status = Visit(Question::kOperands);
    if (status.ok()) status = Visit(Question::kRaces);
    if (status.ok()) status = Visit(Question::kReads);
    if (!proof_.effort.exhausted()) return status;
    const Module& module = proof_.places.module();
    return WithNote(
        ErrorAt(module, location_,
                "the checker gives up here: the program is too intricate to prove, or its "
                "arithmetic overflows"),
        module, location_,
        "products of run-time values, remainders and carried values cost it most; compute "
        "subscripts from loop indices, and `fill` a buffer that a loop writes in parts");
  }

 private:
  enum class Question : uint8_t { kOperands, kRaces, kReads };

  absl::Status Visit(Question question) {
    question_ = question;
    Frame* root = proof_.frames.Root();
    here_ = {};
    for (const Param& param : proof_.function.params) {
      if (!proof_.function.IsBuffer(param.value)) continue;
      for (const Expr& extent : proof_.function.TypeOf(param.value).array.shape) {
        Assume(algebra_.LessEqual(0, proof_.frames.Eval(extent, root)));
      }
    }
    const Region& body = proof_.function.body;
    SLUICE_RETURN_IF_ERROR(VisitRegion(body, root));
    if (question != Question::kReads) return absl::OkStatus();
    here_.levels = {{&body, body.ops.size(), root}};
    for (const View& output : proof_.places.shared_outputs()) {
      SLUICE_RETURN_IF_ERROR(ProveWritten(proof_, here_, output));
    }
    return absl::OkStatus();
  }

  absl::Status VisitRegion(const Region& region, Frame* frame) {
    here_.levels.push_back({&region, 0, frame});
    for (size_t i = 0; i < region.ops.size() && !here_.facts.IsFalse() && proof_.effort.Spend(1);
         ++i) {
      here_.levels.back().index = i;
      location_ = region.ops[i].location;
      SLUICE_RETURN_IF_ERROR(VisitOp(region.ops[i], frame));
    }
    here_.levels.pop_back();
    return absl::OkStatus();
  }

  absl::Status VisitOp(const Op& op, Frame* frame) {
    switch (op.kind) {
      case OpKind::kLet:
        // In program order, so that a long chain of them is never evaluated all at once.
        if (question_ == Question::kOperands) proof_.frames.Eval(Expr::Value(op.results[0]), frame);
        return absl::OkStatus();
      case OpKind::kAbortIf:
        Assume(!proof_.frames.Holds(op.scalars[0], frame));
        return absl::OkStatus();
      case OpKind::kFor:
        return VisitLoop(op, frame);
      case OpKind::kIf: {
        const Formula before = here_.facts;
        const Formula condition = proof_.frames.Holds(op.scalars[0], frame);
        Formula after = Formula::False();
        for (const int branch : {0, 1}) {
          here_.facts = algebra_.And(before, branch == 0 ? condition : !condition);
          SLUICE_RETURN_IF_ERROR(VisitRegion(op.regions[branch], frame));
          if (proof_.outline.Inside(op).aborts) after = algebra_.Or(after, here_.facts);
        }
        here_.facts = proof_.outline.Inside(op).aborts ? after : before;
        return absl::OkStatus();
      }
      case OpKind::kFree:
        return absl::OkStatus();
      default:
        return Ask(op);
    }
  }

  absl::Status VisitLoop(const Op& loop, Frame* parent) {
    Frames& frames = proof_.frames;
    const Formula before = here_.facts;
    if (strategy_.finds_invariants && question_ == Question::kOperands)
      FindInvariants(proof_, loop, parent, before);
    const std::optional<int64_t> trips = frames.UnrolledTrips(parent, loop);
    for (int64_t trip = 0; trip < trips.value_or(1) && !proof_.effort.exhausted(); ++trip) {
      Frame* frame =
          trips ? frames.Iteration(parent, loop, trip) : any_iterations_[{parent, &loop}];
      if (frame == nullptr) {
        frame = any_iterations_[{parent, &loop}] = frames.AnyIteration(parent, loop);
      }
      Assume(frames.Runs(frame));
      SLUICE_RETURN_IF_ERROR(VisitRegion(loop.regions[0], frame));
      here_.facts = before;
    }
    return absl::OkStatus();
  }

  absl::Status Ask(const Op& op) {
    if (question_ == Question::kOperands) return ProveOperands(proof_, here_);
    if (question_ == Question::kRaces) {
      return op.kind == OpKind::kCopyAsync ? ProveNoRace(proof_, here_) : absl::OkStatus();
    }
    for (const View& view : op.views) {
      if (Reads(view.mode)) SLUICE_RETURN_IF_ERROR(ProveWritten(proof_, here_, view));
    }
    return absl::OkStatus();
  }

  void Assume(Formula fact) { here_.facts = algebra_.And(here_.facts, fact); }

  Proof proof_;
  Algebra& algebra_;
  Strategy strategy_;
  Question question_ = Question::kOperands;
  Execution here_;
  Location location_;
  absl::flat_hash_map<std::pair<Frame*, const Op*>, Frame*> any_iterations_;
};

}  // namespace

absl::Status Prove(const Places& places, int64_t steps) {
  const auto attempt = [&](int64_t budget, Strategy strategy) {
    Prover prover(places, budget, strategy);
    absl::Status status = prover.Run();
    return std::pair(std::move(status), prover.gave_up());
  };
  auto [verdict, gave_up] = attempt(steps, {});
  if (verdict.ok()) return verdict;
  // Invariants make every question harder, and few programs need them. They also give truer
  // examples.
  if (!gave_up) {
    const auto [bounded, gave_up_now] = attempt(steps / 4, {.finds_invariants = true});
    if (!gave_up_now) verdict = bounded;
    if (verdict.ok()) return verdict;
  }
  // Trip by trip, the subscripts of a short loop are constants, however they are computed.
  return attempt(steps / 4, {.unrolled_trips = kMaxUnrolledTrips}).first.ok() ? absl::OkStatus()
                                                                              : verdict;
}

}  // namespace sluice::check
