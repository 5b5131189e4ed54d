#include "core/check/replay.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/check/bytes.h"
#include "core/check/effort.h"
#include "core/check/findings.h"
#include "core/check/running.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

constexpr int64_t kOpSteps = 5;
constexpr int64_t kViewSteps = 30;
constexpr int64_t kScratchOwner = 0;

using Numbers = absl::InlinedVector<int64_t, 6>;
using Scalars = absl::InlinedVector<std::optional<int64_t>, 4>;

// One byte of one lifetime of a buffer.
struct Byte {
  ValueId space = -1;
  int64_t at = 0;
  int64_t owner = 0;
};

// Ends a replay that has no verdict.
absl::Status Stop() { return absl::CancelledError(); }

class Replayer {
 public:
  // Only owners are recorded, so explaining a bad read takes a second run that watches its byte.
  Replayer(const Places& places, int64_t steps, Byte watched)
      : places_(places),
        function_(places.module().function),
        findings_(places, /*certain=*/true),
        effort_(steps),
        scalars_(function_.values.size()),
        lifetimes_(function_.values.size()),
        watched_(watched) {}

  absl::Status Run();
  bool out_of_steps() const { return effort_.exhausted(); }
  const std::optional<Byte>& bad_read() const { return bad_read_; }

 private:
  absl::Status RunRegion(const Region& region);
  absl::Status RunOp(const Op& op);
  absl::Status RunLoop(const Op& loop);
  absl::Status RunAccess(const Op& op);

  void Begin(ValueId buffer);

  absl::Status Resolve(const Op* op, const View& view, ByteSet& bytes);
  absl::Status CheckOperands(const Op& op, std::span<const ByteSet> footprints);
  absl::Status CheckKernelOperand(const Op& op, const View& view, const ExternParam& param,
                                  const ByteSet& bytes) const;
  absl::Status CheckRead(const Op* op, const View& view, const ByteSet& bytes);
  void Write(const Op& op, const View& view, const ByteSet& bytes);
  absl::Status CheckReturn(const Op* op);

  std::optional<int64_t> Eval(const Expr& expr);
  Scalars Eval(std::span<const Expr> exprs);
  // For what must be known: otherwise it gives 0 and sets `stuck_`.
  int64_t Need(const Expr& expr);
  void Assign(std::span<const ValueId> values, const Scalars& numbers);
  Site At(const Op* op, const View* view) const { return {op, view, indices_}; }

  const Places& places_;
  const Function& function_;
  const Findings findings_;
  Effort effort_;
  std::vector<std::optional<int64_t>> scalars_;
  std::vector<Binding> indices_;
  bool stuck_ = false;
  bool returned_ = false;
  absl::node_hash_map<const View*, ViewLayout> layouts_;
  RunningCopies running_{places_, effort_};

  std::vector<int64_t> lifetimes_;  // For each buffer, the owner that its writes record.
  int64_t last_lifetime_ = kScratchOwner;
  absl::node_hash_map<ValueId, Owners> spaces_;
  Byte watched_;
  bool watched_was_written_ = false;
  Site watched_overwrite_;
  std::optional<Byte> bad_read_;
};

absl::Status Replayer::Run() {
  for (const Param& param : function_.params) {
    if (function_.IsBuffer(param.value)) Begin(param.value);
  }
  SLUICE_RETURN_IF_ERROR(RunRegion(function_.body));
  if (returned_) return absl::OkStatus();
  SLUICE_RETURN_IF_ERROR(CheckReturn(nullptr));
  for (const View& output : places_.shared_outputs()) {
    ByteSet bytes;
    SLUICE_RETURN_IF_ERROR(Resolve(nullptr, output, bytes));
    SLUICE_RETURN_IF_ERROR(CheckRead(nullptr, output, bytes));
  }
  return absl::OkStatus();
}

absl::Status Replayer::RunRegion(const Region& region) {
  for (const Op& op : region.ops) {
    if (!effort_.Spend(kOpSteps)) return Stop();
    SLUICE_RETURN_IF_ERROR(RunOp(op));
    if (returned_) return absl::OkStatus();
  }
  if (&region == &function_.body) return absl::OkStatus();
  for (const Op& op : region.ops) {
    if (op.kind != OpKind::kAlloc) continue;
    if (const auto copy = running_.Using(op.results[0])) return findings_.EndOfBlock(*copy);
  }
  return absl::OkStatus();
}

absl::Status Replayer::RunOp(const Op& op) {
  switch (op.kind) {
    case OpKind::kLet:
      scalars_[op.results[0]] = Eval(op.scalars[0]);
      return absl::OkStatus();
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
    case OpKind::kWait:
      running_.Wait(op);
      return absl::OkStatus();
    case OpKind::kFor:
      return RunLoop(op);
    case OpKind::kIf: {
      const Region& branch = op.regions[Need(op.scalars[0]) != 0 ? 0 : 1];
      if (stuck_) return Stop();
      SLUICE_RETURN_IF_ERROR(RunRegion(branch));
      Assign(op.results, Eval(branch.yields));
      return absl::OkStatus();
    }
    case OpKind::kAbortIf: {
      const std::optional<int64_t> status = Eval(op.scalars[0]);
      if (status == 0) return absl::OkStatus();
      returned_ = status.has_value();
      return CheckReturn(&op);
    }
    default:
      return RunAccess(op);
  }
}

absl::Status Replayer::RunLoop(const Op& loop) {
  const Region& body = loop.regions[0];
  const int64_t upper = Need(loop.scalars[1]);
  const int64_t step = LoopStep(loop);
  int64_t index = Need(loop.scalars[0]);
  if (stuck_) return Stop();
  Scalars carried = Eval(std::span(loop.scalars).subspan(kLoopBounds));
  indices_.emplace_back(body.args[0], index);
  while (!returned_ && (step > 0 ? index < upper : index > upper)) {
    if (!effort_.Spend(kOpSteps)) return Stop();
    scalars_[body.args[0]] = indices_.back().second = index;
    Assign(std::span(body.args).subspan(1), carried);
    SLUICE_RETURN_IF_ERROR(RunRegion(body));
    carried = Eval(body.yields);
    if (__builtin_add_overflow(index, step, &index)) break;
  }
  indices_.pop_back();
  Assign(loop.results, carried);
  return absl::OkStatus();
}

absl::Status Replayer::RunAccess(const Op& op) {
  absl::InlinedVector<ByteSet, 4> footprints(op.views.size());
  for (size_t i = 0; i < op.views.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(Resolve(&op, op.views[i], footprints[i]));
  }
  SLUICE_RETURN_IF_ERROR(CheckOperands(op, footprints));
  for (size_t i = 0; i < op.views.size(); ++i) {
    const View& view = op.views[i];
    const auto copy = running_.Against(view, footprints[i]);
    if (copy) return findings_.Race(At(&op, &view), *copy);
    if (Reads(view.mode)) SLUICE_RETURN_IF_ERROR(CheckRead(&op, view, footprints[i]));
  }
  for (size_t i = 0; i < op.views.size(); ++i) {
    if (Writes(op.views[i].mode)) Write(op, op.views[i], footprints[i]);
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

absl::Status Replayer::Resolve(const Op* op, const View& view, ByteSet& bytes) {
  effort_.Spend(kViewSteps);
  auto [entry, is_new] = layouts_.try_emplace(&view);
  if (is_new) entry->second = LayoutOf(function_, view);
  const ViewLayout& layout = entry->second;
  const Place& place = places_[view.buffer];
  Numbers extents;
  for (const Expr& extent : layout.extents) extents.push_back(Need(extent));
  if (stuck_ || !place.bytes) return Stop();
  for (int64_t extent : extents) {
    if (extent < 0) return findings_.NegativeExtent(At(op, &view), extent);
  }
  if (std::ranges::count(extents, 0) > 0) return absl::OkStatus();

  const std::vector<Expr>& shape = IndexedArray(function_, view).shape;
  auto extent = extents.begin();
  for (size_t d = 0; d < shape.size(); ++d) {
    const Subscript& subscript = view.subscripts[d];
    const int64_t size = Need(shape[d]);
    const int64_t first = Need(subscript.start);
    if (stuck_) return Stop();
    const __int128 last = first + __int128{subscript.step} * (subscript.extent ? *extent++ - 1 : 0);
    if (first >= 0 && last < size) continue;
    const int64_t index = first < 0 ? first : std::min<__int128>(last, INT64_MAX);
    return findings_.OutOfBounds(At(op, &view), d, index, size);
  }
  Numbers strides;
  for (const Expr& stride : layout.strides) strides.push_back(Need(stride));
  const int64_t offset = Need(layout.offset);
  if (stuck_) return Stop();
  bytes = ByteSet(place.offset + offset, ElementBytes(layout.element), extents, strides);
  return absl::OkStatus();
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
      bytes.begin() % align != 0 || (place.callers && place.align < align)) {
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

absl::Status Replayer::CheckRead(const Op* op, const View& view, const ByteSet& bytes) {
  const ValueId space = places_[view.buffer].space;
  const auto at = spaces_[space].FirstNotOwned(bytes, lifetimes_[view.buffer], effort_);
  if (!at) return absl::OkStatus();
  bad_read_ = {space, *at, lifetimes_[view.buffer]};
  if (watched_overwrite_.op == nullptr) return findings_.Unwritten(At(op, &view));
  return findings_.Overwritten(At(op, &view), watched_overwrite_);
}

void Replayer::Write(const Op& op, const View& view, const ByteSet& bytes) {
  const ValueId space = places_[view.buffer].space;
  const int64_t owner = view.mode == Mode::kScratch ? kScratchOwner : lifetimes_[view.buffer];
  spaces_[space].Assign(bytes, owner, effort_);
  if (space != watched_.space || bytes.From(watched_.at).begin != watched_.at) return;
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

std::optional<int64_t> Replayer::Eval(const Expr& expr) {
  if (expr.IsConstant()) return expr.constant();
  bool known = true;
  const std::optional<int64_t> value = Evaluate(expr, [&](ValueId id) {
    effort_.Spend(1);
    known &= scalars_[id].has_value();
    return scalars_[id].value_or(0);
  });
  return known ? value : std::nullopt;
}

Scalars Replayer::Eval(std::span<const Expr> exprs) {
  Scalars values;
  for (const Expr& expr : exprs) values.push_back(Eval(expr));
  return values;
}

int64_t Replayer::Need(const Expr& expr) {
  const std::optional<int64_t> value = Eval(expr);
  stuck_ |= !value.has_value();
  return value.value_or(0);
}

void Replayer::Assign(std::span<const ValueId> values, const Scalars& numbers) {
  for (size_t i = 0; i < values.size(); ++i) scalars_[values[i]] = numbers[i];
}

}  // namespace

ReplayResult Replay(const Places& places, int64_t steps) {
  Replayer replayer(places, steps, {});
  const absl::Status status = replayer.Run();
  if (replayer.out_of_steps()) return {.out_of_steps = true};
  if (absl::IsCancelled(status)) return {};
  if (replayer.bad_read()) return {Replayer(places, steps, *replayer.bad_read()).Run()};
  return {status};
}

}  // namespace sluice::check
