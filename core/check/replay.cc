#include "core/check/replay.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "core/check/bytes.h"
#include "core/check/collision_detector.h"
#include "core/check/effort.h"
#include "core/check/findings.h"
#include "core/check/path.h"
#include "core/check/running_copies.h"
#include "core/check/sharing.h"
#include "core/check/unsynchronised.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"

namespace sluice::check {
namespace {

constexpr int64_t kScratchOwner = 0;
constexpr int64_t kIntervalSteps = 20;  // This also bounds the memory that intervals take.

// One byte of one lifetime of a buffer.
struct Byte {
  ValueId space = -1;
  int64_t at = 0;
  int64_t owner = -1;
};

// A parallel loop that is running.
struct ParallelLoop {
  const Op* op;
  CollisionDetector touches;
  // Its first read of the watched byte, and its first write.
  std::optional<Touch> watched[2];
};

// What is known of a run-time scalar.
struct Interval {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
};

class Replayer : PathWalker {
 public:
  // Only owners are recorded, so explaining a bad read or a collision takes a second run that
  // watches its byte.
  Replayer(const Places& places, Effort& effort, Byte watched)
      : PathWalker(places, effort), lifetimes_(function_.values.size()), watched_(watched) {}

  absl::Status Run();
  const std::optional<Byte>& bad_byte() const { return bad_byte_; }
  // False if it over-approximated, so that a fault that it finds may not be real.
  bool is_exact() const { return is_exact_; }

 private:
  absl::Status Visit(const Op& op) override;
  // If a copy would be left running, the proof says which.
  absl::Status VisitAbortAfterWaits(const Region& waits, const Op& abort) override {
    is_exact_ = false;  // The status may be one that is never 0.
    return running_.WouldAllEnd(waits.ops) ? absl::OkStatus() : absl::CancelledError();
  }
  absl::Status EndBlock(const Region& block) override;
  absl::Status Fork(const Op& loop) override;
  absl::Status EndIteration(const Op& loop) override;
  absl::Status Join(const Op& loop) override;
  Scalar Derive(const Expr& expr) override;
  absl::Status RunAccess(const Op& op);

  Interval IntervalOf(const Expr& expr);
  bool IsClampedRead(const Op& op, const View& view);

  void Begin(ValueId buffer);

  absl::Status CheckOperands(const Op& op, std::span<const ByteSet> footprints);
  absl::Status CheckKernelOperand(const Op& op, const View& view, const ExternParam& param,
                                  const ByteSet& bytes) const;
  absl::Status CheckCollision(const Op& op, const View& view, const ByteSet& bytes);
  absl::Status CheckRead(const Op* op, const View& view, const ByteSet& bytes);
  bool IsWatched(const View& view, const ByteSet& bytes) const {
    return places_[view.buffer].space == watched_.space &&
           bytes.From(watched_.at).begin == watched_.at;
  }
  void Write(const Op& op, const View& view, const ByteSet& bytes);
  absl::Status CheckReturn(const Op* op);

  RunningCopies running_{places_, effort_};
  const Op* block_loop_ = nullptr;  // In a grid whose barriers are checked.
  Unsynchronised unsynchronised_{places_, effort_};
  std::vector<ParallelLoop> parallel_loops_;  // Outermost first.
  absl::node_hash_map<const Op*, absl::flat_hash_set<ValueId>> contested_;

  std::vector<int64_t> lifetimes_;  // For each buffer, the owner that its writes record.
  int64_t last_lifetime_ = kScratchOwner;
  absl::node_hash_map<ValueId, Owners> spaces_;
  Byte watched_;
  bool watched_was_written_ = false;
  Site watched_overwrite_;
  std::optional<Byte> bad_byte_;
  std::vector<Interval> intervals_ = {Interval()};  // By an unknown scalar's label.
  bool is_exact_ = true;
};

absl::Status Replayer::Run() {
  for (const Param& param : function_.params) {
    if (function_.IsBuffer(param.value)) Begin(param.value);
  }
  SLUICE_RETURN_IF_ERROR(WalkBody());
  if (returned_) return absl::OkStatus();
  SLUICE_RETURN_IF_ERROR(CheckReturn(nullptr));
  for (const View& output : places_.shared_outputs()) {
    Footprint footprint;
    SLUICE_RETURN_IF_ERROR(Resolve(nullptr, output, footprint));
    SLUICE_RETURN_IF_ERROR(CheckRead(nullptr, output, footprint.bytes));
  }
  return absl::OkStatus();
}

absl::Status Replayer::EndBlock(const Region& block) {
  for (const Op& op : block.ops) {
    if (op.kind != OpKind::kAlloc) continue;
    if (const auto copy = running_.Using(op.results[0])) return findings_.EndOfBlock(*copy);
  }
  return absl::OkStatus();
}

absl::Status Replayer::Fork(const Op& loop) {
  if (const auto copy = running_.Any()) return findings_.StartOfLoop(At(&loop, nullptr), *copy);
  SLUICE_RETURN_IF_ERROR(RunAccess(loop));
  if (parallel_loops_.empty()) block_loop_ = places_.BlockLoopOf(loop);
  const auto [contested, is_new] = contested_.try_emplace(&loop);
  if (is_new) contested->second = ContestedBuffers(places_, loop);
  parallel_loops_.push_back({&loop, CollisionDetector(places_, contested->second, effort_)});
  return absl::OkStatus();
}

absl::Status Replayer::EndIteration(const Op& loop) {
  parallel_loops_.back().touches.NextIteration();
  if (&loop == block_loop_) unsynchronised_.Clear();
  const auto copy = running_.Any();
  return copy ? findings_.EndOfIteration(At(&loop, nullptr), *copy) : absl::OkStatus();
}

absl::Status Replayer::Join(const Op& loop) {
  parallel_loops_.pop_back();
  if (parallel_loops_.empty()) block_loop_ = nullptr;
  return absl::OkStatus();
}

absl::Status Replayer::Visit(const Op& op) {
  switch (op.kind) {
    case OpKind::kAlloc:
    case OpKind::kConstant:
      Begin(op.results[0]);
      return absl::OkStatus();
    case OpKind::kFree: {
      const auto copy = running_.Using(op.views[0].buffer);
      return copy ? findings_.Race(At(&op, op.views.data()), *copy) : absl::OkStatus();
    }
    case OpKind::kCommit:
      running_.Commit(op);
      return absl::OkStatus();
    case OpKind::kWait: {
      std::vector<Touch> retired;
      running_.Wait(op, block_loop_ != nullptr ? &retired : nullptr);
      for (Touch& touch : retired) unsynchronised_.Add(std::move(touch));
      return absl::OkStatus();
    }
    case OpKind::kBarrier:
      unsynchronised_.Clear();
      return absl::OkStatus();
    case OpKind::kAbortIf: {
      const Scalar status = Eval(op.scalars[0]);
      if (status == Scalar{0}) return absl::OkStatus();
      returned_ = status.known;
      return CheckReturn(&op);
    }
    default:
      return RunAccess(op);
  }
}

Scalar Replayer::Derive(const Expr& expr) {
  const Interval interval = IntervalOf(expr);
  if (interval.low == INT64_MIN && interval.high == INT64_MAX) return Scalar::Unknown();
  effort_.Spend(kIntervalSteps);
  intervals_.push_back(interval);
  return Scalar::Unknown(std::ssize(intervals_) - 1);
}

// It follows only the operations that clamp, none of which can overflow.
Interval Replayer::IntervalOf(const Expr& expr) {
  effort_.Spend(1);
  switch (expr.kind()) {
    case Expr::Kind::kConstant:
      return {expr.constant(), expr.constant()};
    case Expr::Kind::kValue: {
      const Scalar& scalar = scalars_[expr.value()];
      return scalar.known ? Interval{scalar.number, scalar.number} : intervals_[scalar.number];
    }
    case Expr::Kind::kMin:
    case Expr::Kind::kMax: {
      const Interval a = IntervalOf(expr.operands()[0]);
      const Interval b = IntervalOf(expr.operands()[1]);
      return expr.kind() == Expr::Kind::kMin
                 ? Interval{std::min(a.low, b.low), std::min(a.high, b.high)}
                 : Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
    }
    default:
      return {};
  }
}

// Whether a copy or a load reads the view at a run-time index, and within bounds whatever that is.
bool Replayer::IsClampedRead(const Op& op, const View& view) {
  if (view.mode != Mode::kIn || !(IsCopy(op) || op.kind == OpKind::kLoad)) return false;
  const auto is_known = [&](const Subscript& subscript) { return Eval(subscript.start).known; };
  if (!places_[view.buffer].bytes || std::ranges::all_of(view.subscripts, is_known)) return false;
  const std::vector<Expr>& shape = IndexedArray(function_, view).shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    const Subscript& subscript = view.subscripts[d];
    const Scalar start = Eval(subscript.start);
    const Scalar extent = Eval(subscript.extent.value_or(1));
    if (!extent.known || extent.number < 1 || !shape[d].IsConstant()) return false;
    const auto [low, high] =
        start.known ? Interval{start.number, start.number} : intervals_[start.number];
    if (low < 0 || high + __int128{subscript.step} * (extent.number - 1) >= shape[d].constant())
      return false;
  }
  return true;
}

absl::Status Replayer::RunAccess(const Op& op) {
  absl::InlinedVector<ByteSet, 4> footprints(op.views.size());
  for (size_t i = 0; i < op.views.size(); ++i) {
    if (IsClampedRead(op, op.views[i])) {  // It counts as a read of the whole buffer.
      const Place& place = places_[op.views[i].buffer];
      footprints[i] = ByteSet(place.offset, *place.bytes, {}, {});
      is_exact_ = false;
      continue;
    }
    Footprint footprint;
    SLUICE_RETURN_IF_ERROR(Resolve(&op, op.views[i], footprint));
    footprints[i] = std::move(footprint.bytes);
  }
  SLUICE_RETURN_IF_ERROR(CheckOperands(op, footprints));
  for (size_t i = 0; i < op.views.size(); ++i) {
    const View& view = op.views[i];
    const auto copy = running_.Against(view, footprints[i]);
    if (copy) return findings_.Race(At(&op, &view), *copy);
    const Site* unfinished = unsynchronised_.Against(view, footprints[i]);
    if (unfinished != nullptr) return findings_.MissingBarrier(*unfinished, At(&op, &view));
    SLUICE_RETURN_IF_ERROR(CheckCollision(op, view, footprints[i]));
    if (Reads(view.mode)) SLUICE_RETURN_IF_ERROR(CheckRead(&op, view, footprints[i]));
  }
  for (size_t i = 0; i < op.views.size(); ++i) {
    if (Writes(op.views[i].mode)) Write(op, op.views[i], footprints[i]);
    if (block_loop_ != nullptr && op.kind != OpKind::kCopyAsync) {
      unsynchronised_.Add({At(&op, &op.views[i]), footprints[i]});
    }
  }
  if (op.kind == OpKind::kCopyAsync) running_.Start(op, footprints, indices_);
  return absl::OkStatus();
}

void Replayer::Begin(ValueId buffer) {
  const Place& place = places_[buffer];
  lifetimes_[buffer] = ++last_lifetime_;
  if (!place.starts_written) return;
  // A parameter of run-time size stops the replay before any access to it is judged.
  const ByteSet all(place.offset, place.bytes.value_or(0), {}, {});
  spaces_[place.space].Assign(all, lifetimes_[buffer], effort_);
  watched_was_written_ |= lifetimes_[buffer] == watched_.owner;
}

absl::Status Replayer::CheckOperands(const Op& op, std::span<const ByteSet> footprints) {
  const auto params = places_.ParamsOf(op);
  for (size_t i = 0; i < footprints.size(); ++i) {
    const View& view = op.views[i];
    if (!params.empty()) {
      SLUICE_RETURN_IF_ERROR(CheckKernelOperand(op, view, *params[i], footprints[i]));
    }
    for (size_t j = 0; j < i && effort_.Spend(1); ++j) {
      const ByteSet& bytes = footprints[i];
      if (places_[view.buffer].space == places_[op.views[j].buffer].space &&
          Places::MustBeDisjoint(op, i, j) && bytes.Overlaps(footprints[j], effort_) &&
          !(bytes == footprints[j] && places_.MayBeInPlace(op, i, j))) {
        return findings_.Overlap(At(&op, &view), op.views[j]);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Replayer::CheckKernelOperand(const Op& op, const View& view, const ExternParam& param,
                                          const ByteSet& bytes) const {
  const Place& place = places_[view.buffer];
  if (bytes.empty()) return absl::OkStatus();
  if (const int64_t align = AlignOf(param);
      bytes.begin() % align != 0 || place.space_align < align) {
    return findings_.Misaligned(At(&op, &view), align);
  }
  if (!place.callers && !place.planned) return absl::OkStatus();
  if (param.underread > bytes.begin()) {
    return findings_.SlackOutside(At(&op, &view), /*before=*/true, param.underread);
  }
  if (param.overread > (place.callers ? *place.bytes : place.pool_end) - bytes.end()) {
    return findings_.SlackOutside(At(&op, &view), /*before=*/false, param.overread);
  }
  return absl::OkStatus();
}

absl::Status Replayer::CheckCollision(const Op& op, const View& view, const ByteSet& bytes) {
  for (ParallelLoop& loop : parallel_loops_) {
    if (const auto collision = loop.touches.Add(view, bytes)) {
      bad_byte_ = {places_[view.buffer].space, collision->at};
      const std::optional<Touch>& earlier = loop.watched[collision->was_written ? 1 : 0];
      if (!earlier) return absl::UnknownError("the second run explains it");
      return findings_.Collision(*loop.op, *earlier, {At(&op, &view), bytes});
    }
    std::optional<Touch>& first = loop.watched[Writes(view.mode) ? 1 : 0];
    if (!first && IsWatched(view, bytes)) first = {At(&op, &view), bytes};
  }
  return absl::OkStatus();
}

absl::Status Replayer::CheckRead(const Op* op, const View& view, const ByteSet& bytes) {
  const ValueId space = places_[view.buffer].space;
  const auto at = spaces_[space].FirstNotOwned(bytes, lifetimes_[view.buffer], effort_);
  if (!at) return absl::OkStatus();
  bad_byte_ = {space, *at, lifetimes_[view.buffer]};
  if (watched_overwrite_.op == nullptr) return findings_.Unwritten(At(op, &view));
  return findings_.Overwritten(At(op, &view), watched_overwrite_);
}

void Replayer::Write(const Op& op, const View& view, const ByteSet& bytes) {
  const ValueId space = places_[view.buffer].space;
  const int64_t owner = view.mode == Mode::kScratch ? kScratchOwner : lifetimes_[view.buffer];
  spaces_[space].Assign(bytes, owner, effort_);
  if (!IsWatched(view, bytes)) return;
  if (owner == watched_.owner) {
    watched_was_written_ = true;
    watched_overwrite_ = {};
  } else if (watched_was_written_ && watched_overwrite_.op == nullptr) {
    watched_overwrite_ = At(&op, &view);
  }
}

absl::Status Replayer::CheckReturn(const Op* op) {
  const auto copy = running_.Any();
  return copy ? findings_.Return(At(op, nullptr), *copy) : absl::OkStatus();
}

}  // namespace

ReplayResult Replay(const Places& places, int64_t steps) {
  Effort effort(steps);
  Replayer replayer(places, effort, {});
  const absl::Status status = replayer.Run();
  if (effort.exhausted()) return {.out_of_steps = true};
  if (absl::IsCancelled(status) || !(status.ok() || replayer.is_exact())) return {};
  if (!replayer.bad_byte()) return {status};
  Effort again(steps);
  return {Replayer(places, again, *replayer.bad_byte()).Run()};
}

}  // namespace sluice::check
