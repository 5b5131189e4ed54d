#include "core/check/proof/prove.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "core/check/proof/invariants.h"
#include "core/check/proof/proof.h"
#include "core/check/sharing.h"
#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"

namespace sluice::check {
namespace {

constexpr int64_t kMaxUnrolledTrips = 1024;
constexpr int64_t kAccessSteps = 50;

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
    // The others rely on every view being in bounds, and reads on there being no collision.
    absl::Status status = Visit(Question::kOperands);
    if (status.ok() && proof_.outline.HasParallelLoop()) status = Visit(Question::kCollisions);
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
  enum class Question : uint8_t { kOperands, kCollisions, kRaces, kReads };

  // The accesses to contested buffers in an iteration of a parallel loop.
  struct Collection {
    const absl::flat_hash_set<ValueId>& contested;
    Term iteration;
    std::vector<ViewAccess>& accesses;
  };

  absl::Status Visit(Question question) {
    question_ = question;
    Environment* root = proof_.envs.Root();
    here_ = {};
    for (const Param& param : proof_.function.params) {
      if (!proof_.function.IsBuffer(param.value)) continue;
      for (const Expr& extent : proof_.function.TypeOf(param.value).array.shape) {
        Assume(algebra_.LessEqual(0, proof_.envs.Eval(extent, root)));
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

  absl::Status VisitRegion(const Region& region, Environment* env) {
    here_.levels.push_back({&region, 0, env});
    for (size_t i = 0; i < region.ops.size() && !here_.facts.IsFalse() && proof_.effort.Spend(1);
         ++i) {
      here_.levels.back().index = i;
      location_ = region.ops[i].location;
      SLUICE_RETURN_IF_ERROR(VisitOp(region.ops[i], env));
    }
    here_.levels.pop_back();
    return absl::OkStatus();
  }

  absl::Status VisitOp(const Op& op, Environment* env) {
    switch (op.kind) {
      case OpKind::kLet:
        // In program order, so that a long chain of them is never evaluated all at once.
        if (question_ == Question::kOperands) proof_.envs.Eval(Expr::Value(op.results[0]), env);
        return absl::OkStatus();
      case OpKind::kAbortIf:
        Assume(!proof_.envs.Holds(op.scalars[0], env));
        return absl::OkStatus();
      case OpKind::kFor:
        return VisitLoop(op, env);
      case OpKind::kParallel:
        SLUICE_RETURN_IF_ERROR(Ask(op));
        return VisitLoop(op, env);
      case OpKind::kIf: {
        const Formula before = here_.facts;
        const Formula condition = proof_.envs.Holds(op.scalars[0], env);
        Formula after = Formula::False();
        for (const int branch : {0, 1}) {
          here_.facts = algebra_.And(before, branch == 0 ? condition : !condition);
          SLUICE_RETURN_IF_ERROR(VisitRegion(op.regions[branch], env));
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

  absl::Status VisitLoop(const Op& loop, Environment* parent) {
    for (Environment* env : IterationsOf(loop, parent)) {
      SLUICE_RETURN_IF_ERROR(VisitIteration(env));
    }
    return absl::OkStatus();
  }

  // Each of them if the loop is unrolled, and otherwise an arbitrary one.
  const std::vector<Environment*>& IterationsOf(const Op& loop, Environment* parent) {
    const auto [entry, is_new] = iterations_.try_emplace({parent, &loop});
    std::vector<Environment*>& all = entry->second;
    if (!is_new) return all;
    if (strategy_.finds_invariants) FindInvariants(proof_, loop, parent, here_.facts);
    const std::optional<int64_t> trips = proof_.envs.UnrolledTrips(parent, loop);
    if (!trips) all.push_back(proof_.envs.AnyIteration(parent, loop));
    for (int64_t trip = 0; trip < trips.value_or(0); ++trip) {
      all.push_back(proof_.envs.Iteration(parent, loop, trip));
    }
    return all;
  }

  // What an `abort_if` shows holds for the rest of its own iteration only.
  absl::Status VisitIteration(Environment* env) {
    if (proof_.effort.exhausted()) return absl::OkStatus();
    const Formula before = here_.facts;
    Assume(proof_.envs.Runs(env));
    SLUICE_RETURN_IF_ERROR(VisitRegion(env->loop->regions[0], env));
    here_.facts = before;
    return absl::OkStatus();
  }

  // An arbitrary iteration is compared with a second one, in which all that it loads and all the
  // loops inside it have variables of their own.
  absl::Status AskAboutCollisions(const Op& loop, Environment* parent) {
    const absl::flat_hash_set<ValueId> contested = ContestedBuffers(proof_.places, loop);
    const auto collect = [&](Environment* env, std::vector<ViewAccess>& accesses) {
      collection_.emplace(Collection{contested, env->iteration, accesses});
      const absl::Status status = VisitIteration(env);
      collection_.reset();
      return status;
    };
    std::vector<ViewAccess> earlier;
    for (Environment* env : IterationsOf(loop, parent))
      SLUICE_RETURN_IF_ERROR(collect(env, earlier));
    const bool is_unrolled = proof_.envs.UnrolledTrips(parent, loop).has_value();
    std::vector<ViewAccess> later;
    if (!is_unrolled)
      SLUICE_RETURN_IF_ERROR(collect(proof_.envs.AnyIteration(parent, loop), later));
    location_ = loop.location;
    return ProveIndependent(proof_, loop, earlier, is_unrolled ? earlier : later);
  }

  void Collect(const Op& op) {
    for (const View& view : op.views) {
      if (!collection_->contested.contains(view.buffer)) continue;
      proof_.effort.Spend(kAccessSteps);
      collection_->accesses.push_back(
          {&op, &view, here_.env(), here_.facts, collection_->iteration});
    }
  }

  absl::Status Ask(const Op& op) {
    if (collection_) {
      Collect(op);
      return absl::OkStatus();
    }
    if (question_ == Question::kCollisions) {
      return op.kind == OpKind::kParallel ? AskAboutCollisions(op, here_.env()) : absl::OkStatus();
    }
    if (question_ == Question::kOperands) return ProveOperands(proof_, here_);
    if (question_ == Question::kRaces) return ProveNoRace(proof_, here_);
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
  absl::node_hash_map<std::pair<Environment*, const Op*>, std::vector<Environment*>> iterations_;
  std::optional<Collection> collection_;  // While it is set, a visit asks nothing.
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
  const auto [unrolled, gave_up_again] = attempt(steps / 4, {.unrolled_trips = kMaxUnrolledTrips});
  return unrolled.ok() || (gave_up && !gave_up_again) ? unrolled : verdict;
}

}  // namespace sluice::check
