#include "core/analysis/footprint.h"

#include <utility>

#include "core/analysis/solver.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

// A question that takes the solver more work than this counts as several.
constexpr int64_t kWorkOfQuestion = 500;

// The conditions under which two views share a byte.
class OverlapConditions {
 public:
  OverlapConditions(const Footprint& a, const Footprint& b) : conditions_(a.facts()) {
    conditions_.insert(conditions_.end(), b.facts().begin(), b.facts().end());
  }

  void ShareIndex(const Subscript& a, const Subscript& b) {
    const Expr index = AnyIndex(a);
    conditions_.push_back(Equal(index, AnyIndex(b)));
  }

  void ShareByte(const ViewLayout& a, const ViewLayout& b) {
    const Expr byte = AnyByte(a);
    conditions_.push_back(Equal(byte, AnyByte(b)));
  }

  bool IsPossible(int64_t& work) const { return MayAllHold(conditions_, work); }

 private:
  Expr AnyBelow(const Expr& count) {
    if (count.Is(1)) return 0;
    Expr any = Expr::Value(next_unknown_++);
    conditions_.push_back(LessEqual(0, any));
    conditions_.push_back(Less(any, count));
    return any;
  }

  Expr AnyIndex(const Subscript& subscript) {
    return subscript.start + AnyBelow(subscript.extent.value_or(1)) * subscript.step;
  }

  Expr AnyByte(const ViewLayout& layout) {
    if (IsDense(layout)) return layout.offset + AnyBelow(ViewBytes(layout));
    Expr byte = layout.offset + AnyBelow(ElementBytes(layout.element));
    for (size_t d = 0; d < layout.extents.size(); ++d) {
      byte = byte + AnyBelow(layout.extents[d]) * layout.strides[d];
    }
    return byte;
  }

  std::vector<Expr> conditions_;
  ValueId next_unknown_ = ValueId{15} << 27;  // Above those of any Scope.
};

}  // namespace

Footprint::Footprint(View view, absl::FunctionRef<Expr(const Expr&)> resolve,
                     std::vector<Expr> facts)
    : view_(std::move(view)), facts_(std::move(facts)) {
  for (Subscript& subscript : view_.subscripts) {
    subscript.start = resolve(subscript.start);
    if (subscript.extent) subscript.extent = resolve(*subscript.extent);
    std::optional<Run>& run = runs_.emplace_back();
    const Expr extent = subscript.extent.value_or(1);
    if (!extent.IsConstant()) continue;
    empty_ |= extent.constant() <= 0;
    if (empty_ || subscript.step != 1 || extent.constant() > kMaxBufferBytes) continue;
    const bool wraps = extent.Is(1) && subscript.start.kind() == Expr::Kind::kMod;
    const int64_t modulus = wraps ? subscript.start.operands()[1].constant() : 0;
    std::optional<LinearExpr> start =
        LinearExpr::From(wraps ? subscript.start.operands()[0] : subscript.start);
    if (!start || start->constant > kMaxBufferBytes) continue;
    const int64_t offset = std::exchange(start->constant, 0);
    const int64_t first = wraps ? Modulo(offset, modulus) : offset;
    run = {start->ToExpr(), first, first + extent.constant() - 1, modulus};
  }
}

Footprint Footprint::Given(const Expr& fact) const {
  Footprint narrowed = *this;
  if (!fact.Is(1)) narrowed.facts_.push_back(fact);
  return narrowed;
}

Footprint Footprint::Where(ValueId scalar, const Expr& value) const {
  const auto replace = [&](const Expr& expr) {
    return Substitute(expr, [&](ValueId id) -> std::optional<Expr> {
      if (id == scalar) return value;
      return std::nullopt;
    });
  };
  std::vector<Expr> facts;
  for (const Expr& fact : facts_) facts.push_back(replace(fact));
  return {view_, replace, std::move(facts)};
}

void CollectFootprints(const Op& op, const std::vector<Expr>& facts, Scope& scope,
                       std::vector<Footprint>& footprints) {
  if (op.kind == OpKind::kFree) return;
  for (const View& view : op.views) {
    footprints.emplace_back(view, [&](const Expr& expr) { return scope.Resolve(expr); }, facts);
  }
  for (const Region& region : op.regions) {
    std::vector<Expr> inner_facts = facts;
    if (IsLoop(op)) inner_facts.push_back(scope.BindIteration(op, scope.Unknown()));
    for (const Op& inner : region.ops) CollectFootprints(inner, inner_facts, scope, footprints);
  }
  scope.BindResults(op);
}

bool ConflictTest::MayConflict(const Footprint& a, const Footprint& b) {
  if ((!a.writes() && !b.writes()) || a.empty_ || b.empty_) return false;
  if (a.view_.buffer != b.view_.buffer) return true;

  const bool same_array = a.view_.as == b.view_.as;
  uint32_t open_dimensions = 0;
  if (same_array) {
    for (size_t d = 0; d < a.runs_.size(); ++d) {
      const std::optional<Footprint::Run>& x = a.runs_[d];
      const std::optional<Footprint::Run>& y = b.runs_[d];
      if (!x || !y || x->modulus != y->modulus || x->base != y->base) {
        open_dimensions |= 1U << d;
      } else if (x->last < y->first || y->last < x->first) {
        return false;
      }
    }
    if (open_dimensions == 0) return true;
  }

  if (questions_left_ <= 0) return true;
  OverlapConditions overlap(a, b);
  if (!same_array) overlap.ShareByte(LayoutOf(function_, a.view_), LayoutOf(function_, b.view_));
  for (size_t d = 0; open_dimensions >> d != 0; ++d) {
    if (open_dimensions >> d & 1) overlap.ShareIndex(a.view_.subscripts[d], b.view_.subscripts[d]);
  }
  int64_t work = 0;
  const bool possible = overlap.IsPossible(work);
  questions_left_ -= 1 + work / kWorkOfQuestion;
  return possible;
}

}  // namespace sluice
