#include "core/check/proof/invariants.h"

#include <algorithm>
#include <vector>

#include "core/ir/ops.h"

namespace sluice::check {
namespace {

constexpr size_t kMaxLimits = 12;

// The sizes of the buffers that the loop touches, and the outer scalars that it uses.
std::vector<Term> LikelyLimits(Proof& proof, const Op& loop, Environment* parent) {
  std::vector<Term> limits = {0};
  const auto add = [&](const Expr& expr) {
    if (limits.size() == kMaxLimits) return;
    const Term limit = proof.envs.Eval(expr, parent);
    if (std::ranges::count(limits, limit) == 0) limits.push_back(limit);
  };
  const auto add_outer_scalars = [&](const Op& op) {
    ForEachExpr(op, [&](const Expr& expr) {
      ForEachValue(expr, [&](ValueId value) {
        if (proof.outline.IsOutside(value, loop)) add(Expr::Value(value));
      });
    });
  };
  add_outer_scalars(loop);
  Walk(loop.regions[0], add_outer_scalars);
  for (const ValueId buffer : proof.outline.Inside(loop).touched) {
    std::ranges::for_each(proof.function.TypeOf(buffer).array.shape, add);
  }
  return limits;
}

}  // namespace

void FindInvariants(Proof& proof, const Op& loop, Environment* parent, Formula facts) {
  Algebra& algebra = proof.algebra;
  const std::vector<int> positions = proof.envs.Opaque(parent, loop);
  if (positions.empty()) return;
  std::vector<CarriedBound> bounds;
  for (const Term& limit : LikelyLimits(proof, loop, parent)) {
    for (const int position : positions) {
      bounds.insert(
          bounds.end(),
          {{position, false, limit}, {position, true, limit}, {position, true, limit - 1}});
    }
  }
  std::vector<Term> first;
  std::vector<Term> now;
  for (size_t i = kLoopBounds; i < loop.scalars.size(); ++i) {
    first.push_back(proof.envs.Eval(loop.scalars[i], parent));
    now.push_back(algebra.Fresh());
  }
  // Returns how many it dropped.
  const auto drop_broken = [&](Formula given, const std::vector<Term>& values) {
    return std::erase_if(bounds, [&](const CarriedBound& bound) {
      return !proof.RuledOut(algebra.And(given, !bound.Holds(values[bound.position], algebra)));
    });
  };
  drop_broken(facts, first);
  const std::vector<Term> next = proof.envs.NextValues(parent, loop, now);
  Formula given = facts;
  do {
    given = facts;
    for (const CarriedBound& bound : bounds)
      given = algebra.And(given, bound.Holds(now[bound.position], algebra));
  } while (drop_broken(given, next) > 0);
  proof.envs.SetInvariants(parent, loop, facts, std::move(bounds));
}

}  // namespace sluice::check
