#include "core/check/values/trace.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "core/check/places.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

// Steps are charged for what is stored, so that the budget also bounds memory.
constexpr int64_t kNodeSteps = 150;
constexpr int64_t kOperandSteps = 60;
constexpr int64_t kLiteralSteps = 30;

int64_t BytesOf(const Operand& operand) {
  if (std::ranges::count(operand.extents, 0) > 0) return 0;
  int64_t bytes = ElementBytes(operand.element);
  for (const int64_t extent : operand.extents) bytes *= extent;
  return bytes;
}

class Tracer : PathWalker {
 public:
  Tracer(const Places& places, Effort& effort)
      : PathWalker(places, effort), read_only_(function_.values.size()) {
    trace_.module = &places.module();
    for (const Extern& callee : places.module().externs) externs_[callee.name] = &callee;
  }

  absl::StatusOr<Trace> Run() && {
    const std::vector<Param>& params = function_.params;
    for (int32_t i = 0; i < std::ssize(params); ++i) {
      const ValueId id = params[i].value;
      if (!function_.IsBuffer(id)) {
        scalars_[id] = Scalar::Unknown(Add({.kind = Node::Kind::kParameter, .scalars = {{i}}}));
      } else if (!places_[id].bytes) {
        return GiveUp(params[i].location, "the program has run-time sizes");
      } else if (Reads(params[i].mode)) {
        Begin(id, {.kind = Origin::Kind::kParameter, .index = i});
        read_only_[id] = !Writes(params[i].mode);
      }
    }
    const absl::Status status = WalkBody();
    for (const Param& param : params) {
      const bool is_output = function_.IsBuffer(param.value) && Writes(param.mode);
      trace_.outputs.push_back(is_output ? ReadAll(param.value) : Contents());
    }
    if (effort_.exhausted()) return GiveUp(function_.location, kTooLong);
    if (aborted_loop_ != nullptr) {
      return GiveUp(aborted_loop_->location,
                    "an iteration of a parallel loop aborts, so others may or may not run");
    }
    if (absl::IsCancelled(status)) {
      return GiveUp(here_->location,
                    std::string(here_->regions.empty() ? "an address" : "the path") +
                        " depends on run-time values");
    }
    SLUICE_RETURN_IF_ERROR(status);
    return std::move(trace_);
  }

 private:
  Trace GiveUp(Location location, std::string reason) const {
    return {.obstacle =
                Diagnostic{.at = {places_.module().source, location}, .text = std::move(reason)}};
  }

  absl::Status Join(const Op& loop) override {
    if (returned_) aborted_loop_ = &loop;
    return absl::OkStatus();
  }

  absl::Status VisitAbortAfterWaits(const Region& waits, const Op& abort) override {
    return Visit(abort);
  }

  absl::Status Visit(const Op& op) override {
    switch (op.kind) {
      case OpKind::kAlloc:
        memories_.erase(op.results[0]);
        return absl::OkStatus();
      case OpKind::kFree:
        memories_.erase(op.views[0].buffer);
        return absl::OkStatus();
      case OpKind::kConstant:
        Begin(op.results[0],
              Add({.op = &op,
                   .blob = places_.module().blobs[*op.attributes.Int(attr::kBlob)].bytes}));
        read_only_[op.results[0]] = true;
        return absl::OkStatus();
      case OpKind::kCopy:
      case OpKind::kCopyAsync: {
        SLUICE_ASSIGN_OR_RETURN(const Operand source, Read(op, op.views[0]));
        Footprint destination;
        SLUICE_RETURN_IF_ERROR(Resolve(&op, op.views[1], destination));
        memories_[op.views[1].buffer].Write(destination.bytes, source.contents, effort_);
        return absl::OkStatus();
      }
      case OpKind::kAbortIf: {
        const Scalar status = Eval(op.scalars[0]);
        if (status == Scalar{0}) return absl::OkStatus();
        Add({.kind = Node::Kind::kAbort, .op = &op, .scalars = {status}});
        returned_ = status.known;
        return absl::OkStatus();
      }
      case OpKind::kCommit:
      case OpKind::kWait:
      case OpKind::kBarrier:
        return absl::OkStatus();
      default:
        return Compute(op);
    }
  }

  // A call, a load, a store or a fill.
  absl::Status Compute(const Op& op) {
    const bool is_fill = op.kind == OpKind::kStore || op.kind == OpKind::kFill;
    Node node = {.kind = is_fill                    ? Node::Kind::kFill
                         : op.kind == OpKind::kLoad ? Node::Kind::kLoad
                                                    : Node::Kind::kCall,
                 .op = &op,
                 .callee = op.kind == OpKind::kCall ? externs_[op.name] : nullptr};
    for (const Expr& scalar : op.scalars) node.scalars.push_back(Eval(scalar));
    absl::InlinedVector<Footprint, 4> written(op.views.size());
    for (size_t i = 0; i < op.views.size(); ++i) {
      const View& view = op.views[i];
      if (Writes(view.mode)) SLUICE_RETURN_IF_ERROR(Resolve(&op, view, written[i]));
      Operand& operand = node.operands.emplace_back(Operand{ElementOf(view), written[i].extents});
      if (Reads(view.mode)) {
        SLUICE_ASSIGN_OR_RETURN(operand, Read(op, view));
      }
    }
    const auto write = [&](size_t i, Origin first, const Operand& operand) {
      memories_[op.views[i].buffer].Write(written[i].bytes, Contents({first, BytesOf(operand)}),
                                          effort_);
    };
    if (is_fill && node.scalars[0].known) {
      const Operand& filled = node.operands[0];
      write(0,
            Add({.op = &op,
                 .value = node.scalars[0].number,
                 .element_bytes = ElementBytes(filled.element)}),
            filled);
      return absl::OkStatus();
    }
    const int32_t index = Add(std::move(node));
    for (size_t i = 0; i < op.views.size(); ++i) {
      const Mode mode = op.views[i].mode;
      const Origin result = {Origin::Kind::kResult, static_cast<int16_t>(i), index};
      if (Writes(mode))
        write(i, mode == Mode::kScratch ? Origin() : result, trace_.nodes[index].operands[i]);
    }
    if (!op.results.empty()) scalars_[op.results[0]] = Scalar::Unknown(index);
    return absl::OkStatus();
  }

  absl::StatusOr<Operand> Read(const Op& op, const View& view) {
    if (read_only_[view.buffer]) {
      absl::InlinedVector<Scalar, 2> starts;
      for (const Subscript& subscript : view.subscripts) starts.push_back(Eval(subscript.start));
      if (!std::ranges::all_of(starts, &Scalar::known)) return Gather(op, view, std::move(starts));
    }
    Footprint footprint;
    SLUICE_RETURN_IF_ERROR(Resolve(&op, view, footprint));
    return Operand{ElementOf(view), footprint.extents,
                   memories_[view.buffer].Read(footprint.bytes, effort_)};
  }

  // A buffer that never changes gives the same bytes for the same starts, whatever those are. Each
  // byte's offset is its distance from the view's first.
  absl::StatusOr<Operand> Gather(const Op& op, const View& view,
                                 absl::InlinedVector<Scalar, 2> starts) {
    View& at_zero = views_at_zero_.try_emplace(&view, view).first->second;
    for (Subscript& subscript : at_zero.subscripts) subscript.start = 0;
    Footprint footprint;
    SLUICE_RETURN_IF_ERROR(Resolve(&op, at_zero, footprint));
    // Slots put gaps between the rows.
    const View all = ReshapedView(view.buffer, IndexedArray(function_, view), Mode::kIn);
    starts.push_back({LayoutOf(function_, all).strides[0].constant()});
    const std::vector<int64_t> shape = *StaticShape(IndexedArray(function_, view).shape);
    const Origin first = {
        .kind = Origin::Kind::kResult,
        .index = Add(
            {.kind = Node::Kind::kGather,
             .op = &op,
             .scalars = std::move(starts),
             .operands = {{ElementOf(view), {shape.begin(), shape.end()}, ReadAll(view.buffer)}}})};
    Memory shifted;
    shifted.Write(AllOf(view.buffer), Contents({first, *places_[view.buffer].bytes}), effort_);
    return Operand{ElementOf(view), footprint.extents, shifted.Read(footprint.bytes, effort_)};
  }

  // What is known is folded in, and the rest numbered in order, so that forms can be compared.
  Scalar Derive(const Expr& expr) override {
    const Expr folded = Substitute(expr, [&](ValueId id) {
      effort_.Spend(kOperandSteps);
      return scalars_[id].known ? Expr(scalars_[id].number) : Expr::Value(scalars_[id].number);
    });
    if (folded.IsConstant()) return {folded.constant()};
    if (folded.kind() == Expr::Kind::kValue) return Scalar::Unknown(folded.value());
    Node node = {.kind = Node::Kind::kArithmetic, .op = here_};
    node.form = Substitute(folded, [&](ValueId label) {
      const int64_t position =
          std::ranges::find(node.scalars, Scalar::Unknown(label)) - node.scalars.begin();
      if (position == std::ssize(node.scalars)) node.scalars.push_back(Scalar::Unknown(label));
      return Expr::Value(position);
    });
    return Scalar::Unknown(Add(std::move(node)));
  }

  int32_t Add(Node node) {
    effort_.Spend(kNodeSteps + kOperandSteps * (node.operands.size() + node.scalars.size() / 4 +
                                                indices_.size() / 4));
    node.when.assign(indices_.begin(), indices_.end());
    trace_.nodes.push_back(std::move(node));
    return trace_.nodes.size() - 1;
  }

  // Returns the origin of its first byte.
  Origin Add(Literal literal) {
    effort_.Spend(kLiteralSteps);
    trace_.literals.push_back(literal);
    return {.kind = Origin::Kind::kLiteral,
            .index = static_cast<int32_t>(trace_.literals.size() - 1)};
  }

  ByteSet AllOf(ValueId buffer) const { return {0, *places_[buffer].bytes, {}, {}}; }
  Contents ReadAll(ValueId buffer) { return memories_[buffer].Read(AllOf(buffer), effort_); }
  void Begin(ValueId buffer, Origin first) {
    memories_[buffer].Write(AllOf(buffer), Contents({first, *places_[buffer].bytes}), effort_);
  }
  ElementType ElementOf(const View& view) const { return IndexedArray(function_, view).element; }

  Trace trace_;
  const Op* aborted_loop_ = nullptr;
  absl::flat_hash_map<std::string, const Extern*> externs_;
  absl::flat_hash_map<ValueId, Memory> memories_;
  std::vector<bool> read_only_;  // By ValueId.
  absl::node_hash_map<const View*, View> views_at_zero_;
};

}  // namespace

absl::StatusOr<Trace> TraceOf(const Module& module, Effort& effort) {
  return Tracer(Places::Apart(module), effort).Run();
}

}  // namespace sluice::check
