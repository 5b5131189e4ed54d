// Follows one byte of a read backwards along every path, until a write covers it.

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "core/check/proof/proof.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"

namespace sluice::check {
namespace {

constexpr size_t kMaxCandidates = 64;
constexpr int kMaxInversionDepth = 4;
// Past this, taking a period's iterations one by one is the last resort.
constexpr int64_t kShortPeriod = 8;
constexpr int64_t kShortcutSteps = 3'000'000;

// Invariant: `uncovered` is the condition under which no write between here and the read has
// covered the byte. Going back past `if %c { fill }` makes it `uncovered && !%c`. The read is
// proved once that is impossible.
class ReadProof {
 public:
  ReadProof(Proof& proof, const Execution& read, const View& view)
      : proof_(proof),
        algebra_(proof.algebra),
        envs_(proof.envs),
        read_(read),
        buffer_(view.buffer),
        point_(proof.geometry.AnyByteOf(proof.geometry.BoxOf(view, read.env()))) {}

  absl::Status Prove();

 private:
  // A loop in which to find the iteration that writes the byte.
  struct Search {
    Var iteration = -1;
    std::vector<Var> inner_iterations;
    std::vector<Term> candidates;
  };

  absl::Status VisitOps(const Region& region, Environment* env, Formula& uncovered);
  absl::Status VisitOp(const Op& op, Environment* env, Formula& uncovered) {
    SLUICE_RETURN_IF_ERROR(Access(op, env, uncovered));
    return op.regions.empty() ? absl::OkStatus() : Enter(op, env, std::nullopt, uncovered);
  }
  // Enters an `if`, or the iterations of a loop before `end`, which is by default all of them.
  absl::Status Enter(const Op& op, Environment* env, const std::optional<Term>& end,
                     Formula& uncovered);
  absl::Status Branch(const Op& op, Environment* env, Formula& uncovered);
  absl::Status Loop(const Op& loop, Environment* parent, Term end, Formula& uncovered);
  // Asks only the iterations that a subscript points to, and the first, whether they cover the
  // byte.
  absl::Status Candidates(const Op& loop, Environment* parent, const Term& end, Formula& uncovered);
  absl::Status Access(const Op& op, Environment* env, Formula& uncovered);
  void FindCandidates(const Region& region, Environment* env, Search& search);
  void Invert(const Term& start, Term index, Search& search, int depth);
  bool Clobbers(const Op& op);
  Site ExampleRead() { return proof_.ExampleSite(read_.op(), point_.view, read_.env()); }

  Proof& proof_;
  Algebra& algebra_;
  Environments& envs_;
  const Execution& read_;
  ValueId buffer_;
  Point point_;
  // While this is set, the walk only asks which writes cover the byte, not what clobbers it.
  bool covers_only_ = false;
  // What has been factored out of `uncovered` inside the current blocks.
  Formula context_ = Formula::True();
  const Op* covering_loop_ = nullptr;  // The nearest that writes the buffer.
};

absl::Status ReadProof::Prove() {
  const Place& place = proof_.places[buffer_];
  Formula uncovered = algebra_.And(read_.facts, point_.inside);
  for (size_t depth = read_.levels.size(); depth-- > 0;) {
    const Execution::Level& level = read_.levels[depth];
    const bool begins_here =
        place.op == nullptr ? depth == 0 : proof_.outline[buffer_].region == level.region;
    for (size_t i = level.index; i-- > 0 && &level.region->ops[i] != place.op;) {
      if (!proof_.effort.Spend(1)) return absl::OkStatus();
      const Formula before = uncovered;
      SLUICE_RETURN_IF_ERROR(VisitOp(level.region->ops[i], level.env, uncovered));
      if (uncovered != before && proof_.RuledOut(uncovered)) return absl::OkStatus();
    }
    if (begins_here) break;
    const Execution::Level& outer = read_.levels[depth - 1];
    // Other iterations of a parallel loop are proved not to write the byte.
    if (outer.op().kind != OpKind::kFor) continue;
    SLUICE_RETURN_IF_ERROR(Enter(outer.op(), outer.env, level.env->iteration, uncovered));
  }
  if (place.starts_written || !proof_.Possible(uncovered)) return absl::OkStatus();
  absl::Status error = proof_.findings.Unwritten(ExampleRead());
  if (covering_loop_ == nullptr) return error;
  return WithNote(error, proof_.places.module(), covering_loop_->location,
                  "the proof follows only some iterations of this loop; if others write those "
                  "bytes, `fill` the buffer before it");
}

absl::Status ReadProof::VisitOps(const Region& region, Environment* env, Formula& uncovered) {
  for (size_t i = region.ops.size(); i-- > 0 && !uncovered.IsFalse() && proof_.effort.Spend(1);) {
    SLUICE_RETURN_IF_ERROR(VisitOp(region.ops[i], env, uncovered));
  }
  return absl::OkStatus();
}

absl::Status ReadProof::Enter(const Op& op, Environment* env, const std::optional<Term>& end,
                              Formula& uncovered) {
  const bool covers = proof_.outline.Inside(op).covered.contains(buffer_);
  if (!covers && !Clobbers(op)) return absl::OkStatus();
  const Formula outer_context = std::exchange(context_, algebra_.And(context_, uncovered));
  Formula inside = Formula::True();
  SLUICE_RETURN_IF_ERROR(op.kind == OpKind::kIf
                             ? Branch(op, env, inside)
                             : Loop(op, env, end ? *end : envs_.Trips(env, op), inside));
  context_ = outer_context;
  if (covers) uncovered = algebra_.And(uncovered, inside);
  return absl::OkStatus();
}

absl::Status ReadProof::Branch(const Op& op, Environment* env, Formula& uncovered) {
  Formula then = envs_.Holds(op.scalars[0], env);
  Formula otherwise = !then;
  SLUICE_RETURN_IF_ERROR(VisitOps(op.regions[0], env, then));
  SLUICE_RETURN_IF_ERROR(VisitOps(op.regions[1], env, otherwise));
  uncovered = algebra_.Or(then, otherwise);
  return absl::OkStatus();
}

// The latest iterations are taken one by one. Of the others, any may clobber the byte, but only
// those that a subscript points to, and the first, are asked whether they cover it.
absl::Status ReadProof::Loop(const Op& loop, Environment* parent, Term end, Formula& uncovered) {
  const Region& body = loop.regions[0];
  const Outline::Contents& contents = proof_.outline.Inside(loop);
  const bool covers = contents.covered.contains(buffer_);
  if (covers && covering_loop_ == nullptr) covering_loop_ = &loop;
  if (covers && contents.period > kShortPeriod && !covers_only_ && !Clobbers(loop)) {
    Formula left = uncovered;
    SLUICE_RETURN_IF_ERROR(Candidates(loop, parent, end, left));
    if (proof_.RuledOut(algebra_.And(context_, left), kShortcutSteps)) uncovered = Formula::False();
  }
  Formula before = Formula::False();
  const int64_t latest =
      envs_.UnrolledTrips(parent, loop).value_or(covers ? contents.period : -1) + 1;
  for (int64_t count = 0; count < latest && !uncovered.IsFalse() && !proof_.effort.exhausted();
       ++count) {
    const Formula is_start = algebra_.LessEqual(end, 0);
    before = algebra_.Or(before, algebra_.And(uncovered, is_start));
    end = end - 1;
    Environment* env = envs_.Iteration(parent, loop, end);
    uncovered = algebra_.And(algebra_.And(uncovered, !is_start), envs_.Runs(env));
    const Formula at_end = uncovered;
    SLUICE_RETURN_IF_ERROR(VisitOps(body, env, uncovered));
    if (uncovered != at_end && !covers_only_ &&
        proof_.RuledOut(algebra_.And(context_, uncovered))) {
      uncovered = Formula::False();
    }
  }
  if (!uncovered.IsFalse() && Clobbers(loop)) {
    Environment* env = envs_.AnyIteration(parent, loop);
    Formula inside = algebra_.And(uncovered, envs_.Runs(env));
    inside = algebra_.And(inside, algebra_.Less(env->iteration, end));
    SLUICE_RETURN_IF_ERROR(VisitOps(body, env, inside));
  }
  if (!uncovered.IsFalse() && covers)
    SLUICE_RETURN_IF_ERROR(Candidates(loop, parent, end, uncovered));
  uncovered = algebra_.Or(before, uncovered);
  return absl::OkStatus();
}

absl::Status ReadProof::Candidates(const Op& loop, Environment* parent, const Term& end,
                                   Formula& uncovered) {
  const Region& body = loop.regions[0];
  Environment* any = envs_.AnyIteration(parent, loop);
  Search search{.candidates = {0}};
  if (!any->iteration.IsConstant()) {
    search.iteration = any->iteration.parts()[0].var;
    FindCandidates(body, any, search);
  }
  const bool was_covers_only = std::exchange(covers_only_, true);
  for (const Term& candidate : search.candidates) {
    Formula misses = Formula::True();
    SLUICE_RETURN_IF_ERROR(VisitOps(body, envs_.Iteration(parent, loop, candidate), misses));
    const Formula is_earlier = algebra_.LessEqual(0, candidate);
    const Formula ran = algebra_.And(is_earlier, algebra_.Less(candidate, end));
    uncovered = algebra_.And(uncovered, algebra_.Or(!ran, misses));
  }
  covers_only_ = was_covers_only;
  return absl::OkStatus();
}

absl::Status ReadProof::Access(const Op& op, Environment* env, Formula& uncovered) {
  if (op.kind == OpKind::kFree) return absl::OkStatus();
  for (const View& view : op.views) {
    if (!Writes(view.mode) || !proof_.places.ShareBytes(view.buffer, buffer_)) continue;
    const bool spoils = view.buffer != buffer_ || view.mode == Mode::kScratch;
    if (spoils ? covers_only_ : view.mode != Mode::kOut) continue;
    const Formula hits = proof_.geometry.Contains(proof_.geometry.BoxOf(view, env), point_);
    if (!spoils) {
      uncovered = algebra_.And(uncovered, !hits);
    } else if (proof_.Possible(algebra_.And(context_, uncovered), hits)) {
      const Site read = ExampleRead();
      return proof_.findings.Overwritten(
          read, proof_.ExampleSite(&op, &view, env, /*with_parameters=*/false));
    }
  }
  return absl::OkStatus();
}

void ReadProof::FindCandidates(const Region& region, Environment* env, Search& search) {
  for (const Op& op : region.ops) {
    if (!proof_.effort.Spend(1)) return;
    for (const View& view : op.views) {
      if (view.buffer != buffer_ || view.mode != Mode::kOut) continue;
      const std::vector<Term> indices = proof_.geometry.IndicesIn(view, point_);
      const Box& box = proof_.geometry.BoxOf(view, env);
      for (size_t d = 0; d < box.sides.size(); ++d) {
        Invert(box.sides[d].start, indices[d], search, 0);
      }
    }
    if (op.regions.empty() || !proof_.outline.Inside(op).covered.contains(buffer_)) continue;
    Environment* inner = IsLoop(op) ? envs_.AnyIteration(env, op) : env;
    if (inner != env && !inner->iteration.IsConstant()) {
      search.inner_iterations.push_back(inner->iteration.parts()[0].var);
    }
    for (const Region& body : op.regions) FindCandidates(body, inner, search);
  }
}

// Guesses the last iteration at which `start` has not passed `index`. A wrong guess does no harm.
void ReadProof::Invert(const Term& start, Term index, Search& search, int depth) {
  if (depth > kMaxInversionDepth || search.candidates.size() >= kMaxCandidates) return;
  const int64_t factor = start.FactorOf(search.iteration);
  if (factor == 0) {
    for (const Term::Part& part : start.parts()) {
      const Algebra::Variable& variable = algebra_[part.var];
      if (variable.kind == Algebra::Variable::Kind::kMod && variable.b.constant() > kShortPeriod &&
          start == Term::Of(part.var)) {
        // A ring's slot is reached in its first turn, or else in its second.
        for (const Term& turn : {index, index + variable.b})
          Invert(variable.a, turn, search, depth + 1);
      }
      if (variable.kind != Algebra::Variable::Kind::kMin &&
          variable.kind != Algebra::Variable::Kind::kSelect) {
        continue;
      }
      for (const Term& arm : {variable.a, variable.b}) {
        Invert(start + (arm - Term::Of(part.var)) * part.factor, index, search, depth + 1);
      }
    }
    return;
  }
  const int64_t size = std::abs(factor);
  int64_t wrap = 0;
  index = index - start.constant();
  for (const Term::Part& part : start.parts()) {
    if (std::ranges::count(search.inner_iterations, part.var) > 0) {
      if (factor > 0 && part.factor > size && (wrap == 0 || part.factor < wrap)) wrap = part.factor;
    } else if (part.var != search.iteration) {
      index = index - Term::Of(part.var) * part.factor;
    }
  }
  if (wrap > 0) index = algebra_.Mod(index, wrap);
  const Term candidate = algebra_.Div(index, size) * (factor > 0 ? 1 : -1);
  if (std::ranges::count(search.candidates, candidate) == 0) search.candidates.push_back(candidate);
}

bool ReadProof::Clobbers(const Op& op) {
  if (covers_only_) return false;
  const Outline::Contents& contents = proof_.outline.Inside(op);
  if (contents.scratch.contains(buffer_)) return true;
  if (proof_.places[buffer_].is_alone) return false;
  proof_.effort.Spend(contents.written.size());
  return std::ranges::any_of(contents.written, [&](ValueId other) {
    return other != buffer_ && proof_.places.ShareBytes(other, buffer_);
  });
}

}  // namespace

absl::Status ProveWritten(Proof& proof, const Execution& read, const View& view) {
  const Place& place = proof.places[view.buffer];
  if (place.starts_written && place.is_alone && !proof.outline.IsEverScratch(view.buffer)) {
    return absl::OkStatus();
  }
  return ReadProof(proof, read, view).Prove();
}

}  // namespace sluice::check
