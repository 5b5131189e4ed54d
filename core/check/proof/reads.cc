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

// Invariant: `open` is the condition under which no write between here and the read has covered the
// byte. Going back past `if %c { fill }` makes it `open && !%c`. The read is proved once that is
// impossible.
class ReadProof {
 public:
  ReadProof(Proof& proof, const Execution& read, const View& view)
      : proof_(proof),
        algebra_(proof.algebra),
        frames_(proof.frames),
        read_(read),
        buffer_(view.buffer),
        point_(proof.geometry.AnyByteOf(proof.geometry.BoxOf(view, read.frame()))) {}

  absl::Status Prove();

 private:
  // A loop in which to find the iteration that writes the byte.
  struct Search {
    Var iteration = -1;
    std::vector<Var> inner_iterations;
    std::vector<Term> candidates;
  };

  absl::Status Ops(const Region& region, Frame* frame, Formula& open);
  absl::Status Step(const Op& op, Frame* frame, Formula& open) {
    SLUICE_RETURN_IF_ERROR(Access(op, frame, open));
    return op.regions.empty() ? absl::OkStatus() : Enter(op, frame, std::nullopt, open);
  }
  // Enters an `if`, or the iterations of a loop before `end`, which is by default all of them.
  absl::Status Enter(const Op& op, Frame* frame, const std::optional<Term>& end, Formula& open);
  absl::Status Branch(const Op& op, Frame* frame, Formula& open);
  absl::Status Loop(const Op& loop, Frame* parent, Term end, Formula& open);
  // Asks only the iterations that a subscript points to, and the first, whether they cover the
  // byte.
  absl::Status Candidates(const Op& loop, Frame* parent, const Term& end, Formula& open);
  absl::Status Access(const Op& op, Frame* frame, Formula& open);
  void FindCandidates(const Region& region, Frame* frame, Search& search);
  void Invert(const Term& start, Term index, Search& search, int depth);
  bool Spoils(const Op& op);
  Site ExampleRead() { return proof_.ExampleSite(read_.op(), point_.view, read_.frame()); }

  Proof& proof_;
  Algebra& algebra_;
  Frames& frames_;
  const Execution& read_;
  ValueId buffer_;
  Point point_;
  // While this is set, the walk only asks which writes cover the byte, not what clobbers it.
  bool covers_only_ = false;
  // What has been factored out of `open` inside the current blocks.
  Formula context_ = Formula::True();
  const Op* covering_loop_ = nullptr;  // The nearest that writes the buffer.
};

absl::Status ReadProof::Prove() {
  const Place& place = proof_.places[buffer_];
  Formula open = algebra_.And(read_.facts, point_.inside);
  for (size_t depth = read_.levels.size(); depth-- > 0;) {
    const Execution::Level& level = read_.levels[depth];
    const bool begins_here =
        place.op == nullptr ? depth == 0 : proof_.outline[buffer_].region == level.region;
    for (size_t i = level.index; i-- > 0 && &level.region->ops[i] != place.op;) {
      if (!proof_.effort.Spend(1)) return absl::OkStatus();
      const Formula before = open;
      SLUICE_RETURN_IF_ERROR(Step(level.region->ops[i], level.frame, open));
      if (open != before && proof_.RuledOut(open)) return absl::OkStatus();
    }
    if (begins_here) break;
    const Execution::Level& outer = read_.levels[depth - 1];
    // Other iterations of a parallel loop are proved not to write the byte.
    if (outer.op().kind != OpKind::kFor) continue;
    SLUICE_RETURN_IF_ERROR(Enter(outer.op(), outer.frame, level.frame->iteration, open));
  }
  if (place.starts_written || !proof_.Possible(open)) return absl::OkStatus();
  absl::Status error = proof_.findings.Unwritten(ExampleRead());
  if (covering_loop_ == nullptr) return error;
  return WithNote(error, proof_.places.module(), covering_loop_->location,
                  "the proof follows only some iterations of this loop; if others write those "
                  "bytes, `fill` the buffer before it");
}

absl::Status ReadProof::Ops(const Region& region, Frame* frame, Formula& open) {
  for (size_t i = region.ops.size(); i-- > 0 && !open.IsFalse() && proof_.effort.Spend(1);) {
    SLUICE_RETURN_IF_ERROR(Step(region.ops[i], frame, open));
  }
  return absl::OkStatus();
}

absl::Status ReadProof::Enter(const Op& op, Frame* frame, const std::optional<Term>& end,
                              Formula& open) {
  const bool covers = proof_.outline.Inside(op).covered.contains(buffer_);
  if (!covers && !Spoils(op)) return absl::OkStatus();
  const Formula outer_context = std::exchange(context_, algebra_.And(context_, open));
  Formula inside = Formula::True();
  SLUICE_RETURN_IF_ERROR(op.kind == OpKind::kIf
                             ? Branch(op, frame, inside)
                             : Loop(op, frame, end ? *end : frames_.Trips(frame, op), inside));
  context_ = outer_context;
  if (covers) open = algebra_.And(open, inside);
  return absl::OkStatus();
}

absl::Status ReadProof::Branch(const Op& op, Frame* frame, Formula& open) {
  Formula then = frames_.Holds(op.scalars[0], frame);
  Formula otherwise = !then;
  SLUICE_RETURN_IF_ERROR(Ops(op.regions[0], frame, then));
  SLUICE_RETURN_IF_ERROR(Ops(op.regions[1], frame, otherwise));
  open = algebra_.Or(then, otherwise);
  return absl::OkStatus();
}

// The latest iterations are taken one by one. Of the others, any may clobber the byte, but only those
// that a subscript points to, and the first, are asked whether they cover it.
absl::Status ReadProof::Loop(const Op& loop, Frame* parent, Term end, Formula& open) {
  const Region& body = loop.regions[0];
  const Outline::Contents& contents = proof_.outline.Inside(loop);
  const bool covers = contents.covered.contains(buffer_);
  if (covers && covering_loop_ == nullptr) covering_loop_ = &loop;
  if (covers && contents.period > kShortPeriod && !covers_only_ && !Spoils(loop)) {
    Formula left = open;
    SLUICE_RETURN_IF_ERROR(Candidates(loop, parent, end, left));
    if (proof_.RuledOut(algebra_.And(context_, left), kShortcutSteps)) open = Formula::False();
  }
  Formula before = Formula::False();
  const int64_t latest =
      frames_.UnrolledTrips(parent, loop).value_or(covers ? contents.period : -1) + 1;
  for (int64_t count = 0; count < latest && !open.IsFalse() && !proof_.effort.exhausted();
       ++count) {
    const Formula is_start = algebra_.LessEqual(end, 0);
    before = algebra_.Or(before, algebra_.And(open, is_start));
    end = end - 1;
    Frame* frame = frames_.Iteration(parent, loop, end);
    open = algebra_.And(algebra_.And(open, !is_start), frames_.Runs(frame));
    const Formula at_end = open;
    SLUICE_RETURN_IF_ERROR(Ops(body, frame, open));
    if (open != at_end && !covers_only_ && proof_.RuledOut(algebra_.And(context_, open))) {
      open = Formula::False();
    }
  }
  if (!open.IsFalse() && Spoils(loop)) {
    Frame* frame = frames_.AnyIteration(parent, loop);
    Formula inside = algebra_.And(open, frames_.Runs(frame));
    inside = algebra_.And(inside, algebra_.Less(frame->iteration, end));
    SLUICE_RETURN_IF_ERROR(Ops(body, frame, inside));
  }
  if (!open.IsFalse() && covers) SLUICE_RETURN_IF_ERROR(Candidates(loop, parent, end, open));
  open = algebra_.Or(before, open);
  return absl::OkStatus();
}

absl::Status ReadProof::Candidates(const Op& loop, Frame* parent, const Term& end, Formula& open) {
  const Region& body = loop.regions[0];
  Frame* any = frames_.AnyIteration(parent, loop);
  Search search{.candidates = {0}};
  if (!any->iteration.IsConstant()) {
    search.iteration = any->iteration.parts()[0].var;
    FindCandidates(body, any, search);
  }
  const bool was_covers_only = std::exchange(covers_only_, true);
  for (const Term& candidate : search.candidates) {
    Formula misses = Formula::True();
    SLUICE_RETURN_IF_ERROR(Ops(body, frames_.Iteration(parent, loop, candidate), misses));
    const Formula is_earlier = algebra_.LessEqual(0, candidate);
    const Formula ran = algebra_.And(is_earlier, algebra_.Less(candidate, end));
    open = algebra_.And(open, algebra_.Or(!ran, misses));
  }
  covers_only_ = was_covers_only;
  return absl::OkStatus();
}

absl::Status ReadProof::Access(const Op& op, Frame* frame, Formula& open) {
  if (op.kind == OpKind::kFree) return absl::OkStatus();
  for (const View& view : op.views) {
    if (!Writes(view.mode) || !proof_.places.ShareBytes(view.buffer, buffer_)) continue;
    const bool spoils = view.buffer != buffer_ || view.mode == Mode::kScratch;
    if (spoils ? covers_only_ : view.mode != Mode::kOut) continue;
    const Formula hits = proof_.geometry.Contains(proof_.geometry.BoxOf(view, frame), point_);
    if (!spoils) {
      open = algebra_.And(open, !hits);
    } else if (proof_.Possible(algebra_.And(context_, open), hits)) {
      const Site read = ExampleRead();
      return proof_.findings.Overwritten(
          read, proof_.ExampleSite(&op, &view, frame, /*with_parameters=*/false));
    }
  }
  return absl::OkStatus();
}

void ReadProof::FindCandidates(const Region& region, Frame* frame, Search& search) {
  for (const Op& op : region.ops) {
    if (!proof_.effort.Spend(1)) return;
    for (const View& view : op.views) {
      if (view.buffer != buffer_ || view.mode != Mode::kOut) continue;
      const std::vector<Term> indices = proof_.geometry.IndicesIn(view, point_);
      const Box& box = proof_.geometry.BoxOf(view, frame);
      for (size_t d = 0; d < box.sides.size(); ++d) {
        Invert(box.sides[d].start, indices[d], search, 0);
      }
    }
    if (op.regions.empty() || !proof_.outline.Inside(op).covered.contains(buffer_)) continue;
    Frame* inner = IsLoop(op) ? frames_.AnyIteration(frame, op) : frame;
    if (inner != frame && !inner->iteration.IsConstant()) {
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

bool ReadProof::Spoils(const Op& op) {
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
