#include "core/check/proof/environments.h"

#include <algorithm>
#include <cstdlib>

#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

// Past this depth of evaluation a value is taken as unknown, to spare the stack.
constexpr int kMaxDepth = 600;
// Recurrences are followed exactly for this many iterations from the start.
constexpr int64_t kExactIterations = 32;
constexpr size_t kMaxParts = 32;
constexpr int64_t kEnvironmentSteps = 200;
constexpr int64_t kValueSteps = 30;

Range RangeOfElement(ElementType element) {
  if (element == ElementType::kI64) return {};
  const int64_t half = int64_t{1} << (8 * ElementBytes(element) - 1);
  return IsUnsigned(element) ? Range{0, 2 * half - 1} : Range{-half, half - 1};
}

}  // namespace

Environments::Environments(const Function& function, Outline& outline, Algebra& algebra,
                           int64_t unrolled_trips)
    : function_(function),
      outline_(outline),
      algebra_(algebra),
      unrolled_trips_(unrolled_trips),
      envs_(1) {
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value)) continue;
    for (const Expr& extent : function.TypeOf(param.value).array.shape) {
      if (extent.kind() == Expr::Kind::kValue) {
        Root()->values[extent.value()] = algebra.Fresh({.low = 0});
      }
    }
  }
}

Environment* Environments::Iteration(Environment* parent, const Op& loop, const Term& iteration) {
  Environment*& env = iterations_[{parent, &loop, iteration}];
  algebra_.effort().Spend(env == nullptr ? kEnvironmentSteps : 1);
  if (env == nullptr) env = &envs_.emplace_back(Environment{parent, &loop, iteration});
  return env;
}

Environment* Environments::AnyIteration(Environment* parent, const Op& loop) {
  const Range trips = algebra_.RangeOf(Trips(parent, loop));
  const int64_t last = trips.HasHigh() ? std::max<int64_t>(trips.high - 1, 0) : Range::kUnbounded;
  return Iteration(parent, loop, last == 0 ? Term(0) : algebra_.Fresh({0, last}));
}

Term Environments::Eval(const Expr& expr, Environment* env) {
  if (expr.IsConstant()) return expr.constant();
  if (!algebra_.effort().Spend(2) || depth_ > kMaxDepth) return algebra_.Fresh();
  ++depth_;
  const std::span<const Expr> operands = expr.operands();
  Term value;
  if (expr.kind() == Expr::Kind::kValue) {
    value = ValueOf(expr.value(), env);
  } else {
    const Term a = Eval(operands[0], env);
    const Term b = Eval(operands[1], env);
    if (expr.kind() == Expr::Kind::kSelect) {
      const Term otherwise = Eval(operands[2], env);
      value = algebra_.Select(algebra_.NonZero(a), b, otherwise);
    } else {
      value = Combine(expr.kind(), a, b);
    }
  }
  --depth_;
  // Checksums and the like outgrow a term, but seldom reach a subscript.
  if (value.overflowed() || value.parts().size() > kMaxParts) {
    return algebra_.Fresh(algebra_.RangeOf(value));
  }
  return value;
}

Term Environments::Combine(Expr::Kind kind, const Term& a, const Term& b) {
  auto flag = [&](Formula formula) { return algebra_.Select(formula, 1, 0); };
  switch (kind) {
    case Expr::Kind::kAdd:
      return a + b;
    case Expr::Kind::kSub:
      return a - b;
    case Expr::Kind::kMul:
      return algebra_.Product(a, b);
    case Expr::Kind::kDiv:
      return algebra_.Div(a, b.constant());
    case Expr::Kind::kMod:
      return algebra_.Mod(a, b.constant());
    case Expr::Kind::kMin:
      return algebra_.Min(a, b);
    case Expr::Kind::kMax:
      return algebra_.Max(a, b);
    case Expr::Kind::kLess:
      return flag(algebra_.Less(a, b));
    case Expr::Kind::kLessEqual:
      return flag(algebra_.LessEqual(a, b));
    case Expr::Kind::kEqual:
      return flag(algebra_.Equal(a, b));
    case Expr::Kind::kNotEqual:
      return flag(!algebra_.Equal(a, b));
    default: {
      const Formula x = algebra_.NonZero(a);
      const Formula y = algebra_.NonZero(b);
      return flag(kind == Expr::Kind::kAnd ? algebra_.And(x, y) : algebra_.Or(x, y));
    }
  }
}

Term Environments::Trips(Environment* parent, const Op& loop) {
  const int64_t size = std::abs(LoopStep(loop));
  const Term lower = Eval(loop.scalars[0], parent);
  const Term distance = (Eval(loop.scalars[1], parent) - lower) * (LoopStep(loop) > 0 ? 1 : -1);
  return algebra_.Max(algebra_.Div(distance + (size - 1), size), 0);
}

std::optional<int64_t> Environments::UnrolledTrips(Environment* parent, const Op& loop) {
  const Term trips = Trips(parent, loop);
  if (!trips.IsConstant() || trips.constant() > unrolled_trips_) return std::nullopt;
  return trips.constant();
}

Formula Environments::Runs(Environment* env) {
  if (!std::exchange(env->linked_to_previous, true)) {
    for (const int position : Opaque(env->parent, *env->loop)) {
      const Term value = ValueOf(env->loop->regions[0].args[position + 1], env);
      Link(value, Formula::True(), Received(env, position));
    }
  }
  const Formula has_begun = algebra_.LessEqual(0, env->iteration);
  return algebra_.And(has_begun, IsShortOfBound(env));
}

Formula Environments::EndsAt(Environment* env) {
  const Formula ends = !IsShortOfBound(env);
  if (ends.IsFalse() || std::exchange(env->linked_to_results, true)) return ends;
  for (const int position : Opaque(env->parent, *env->loop)) {
    const Term result = ValueOf(env->loop->results[position], env->parent);
    const Formula is_end = algebra_.Equal(env->iteration, Trips(env->parent, *env->loop));
    Link(result, is_end, Received(env, position));
  }
  return ends;
}

void Environments::Link(const Term& value, Formula when, const Term& equal) {
  if (value == equal || value.parts().size() != 1 || value != Term::Of(value.parts()[0].var)) {
    return;
  }
  algebra_.Define(value, algebra_.Or(!when, algebra_.Equal(value, equal)));
}

Formula Environments::IsShortOfBound(Environment* env) {
  const Op& loop = *env->loop;
  const Term index = ValueOf(loop.regions[0].args[0], env);
  const Term upper = Eval(loop.scalars[1], env->parent);
  return LoopStep(loop) > 0 ? algebra_.Less(index, upper) : algebra_.Less(upper, index);
}

Term Environments::ValueOf(ValueId value, Environment* env) {
  while (env->loop != outline_[value].loop) env = env->parent;
  if (const auto known = env->values.find(value); known != env->values.end()) {
    return known->second;
  }
  algebra_.effort().Spend(kValueSteps);
  const Term term = Compute(value, env);
  return env->values.try_emplace(value, term).first->second;
}

Term Environments::Compute(ValueId value, Environment* env) {
  const Outline::Definition& definition = outline_[value];
  if (definition.op == nullptr) return algebra_.Fresh();
  const Op& op = *definition.op;
  const int position = definition.position;
  switch (op.kind) {
    case OpKind::kLet:
      return Eval(op.scalars[0], env);
    case OpKind::kLoad:
      return algebra_.Fresh(RangeOfElement(IndexedArray(function_, op.views[0]).element));
    case OpKind::kIf: {
      const Formula condition = Holds(op.scalars[0], env);
      const Term then = Eval(op.regions[0].yields[position], env);
      return algebra_.Select(condition, then, Eval(op.regions[1].yields[position], env));
    }
    case OpKind::kFor:
    case OpKind::kParallel:
      if (!definition.is_argument) {
        return ValueOf(op.regions[0].args[position + 1], Iteration(env, op, Trips(env, op)));
      }
      if (position > 0) return Carried(env, position - 1);
      return Eval(op.scalars[0], env->parent) + env->iteration * LoopStep(op);
    default:
      return algebra_.Fresh();
  }
}

Term Environments::Carried(Environment* env, int position) {
  const Op& loop = *env->loop;
  const Term& iteration = env->iteration;
  if (!outline_.IsRecurrent(loop.regions[0].args[position + 1]) ||
      (iteration.IsConstant() &&
       iteration.constant() <= std::max(kExactIterations, unrolled_trips_))) {
    return Received(env, position);
  }
  Term value = RecurrencesOf(env->parent, loop).At(position, iteration, algebra_);
  if (const auto found = invariants_.find({env->parent, &loop}); found != invariants_.end()) {
    for (const CarriedBound& bound : found->second.bounds) {
      if (bound.position == position)
        algebra_.Define(value, algebra_.Or(!found->second.facts, bound.Holds(value, algebra_)));
    }
  }
  return value;
}

Term Environments::Received(Environment* env, int position) {
  const Op& loop = *env->loop;
  Term first = Eval(loop.scalars[kLoopBounds + position], env->parent);
  const Formula is_first = algebra_.LessEqual(env->iteration, 0);
  if (is_first == Formula::True()) return first;
  Environment* before = Iteration(env->parent, loop, env->iteration - 1);
  return algebra_.Select(is_first, first, Eval(loop.regions[0].yields[position], before));
}

std::vector<int> Environments::Opaque(Environment* parent, const Op& loop) {
  std::vector<int> positions;
  for (int position = 0; position < loop.results.size() && algebra_.effort().Spend(5); ++position) {
    if (outline_.IsRecurrent(loop.regions[0].args[position + 1]) &&
        !RecurrencesOf(parent, loop).HasClosedForm(position)) {
      positions.push_back(position);
    }
  }
  return positions;
}

std::vector<Term> Environments::NextValues(Environment* parent, const Op& loop,
                                           std::span<const Term> carried) {
  const Region& body = loop.regions[0];
  Environment* env = Iteration(parent, loop, algebra_.Fresh({.low = 0}));
  for (size_t i = 0; i < carried.size(); ++i) env->values[body.args[i + 1]] = carried[i];
  std::vector<Term> next;
  for (const Expr& yield : body.yields) next.push_back(Eval(yield, env));
  return next;
}

void Environments::SetInvariants(Environment* parent, const Op& loop, Formula facts,
                                 std::vector<CarriedBound> bounds) {
  invariants_[{parent, &loop}] = {facts, std::move(bounds)};
}

const Recurrences& Environments::RecurrencesOf(Environment* parent, const Op& loop) {
  if (const auto known = recurrences_.find({parent, &loop}); known != recurrences_.end()) {
    return known->second;
  }
  std::vector<Term> first;
  for (size_t i = kLoopBounds; i < loop.scalars.size(); ++i) {
    first.push_back(Eval(loop.scalars[i], parent));
  }
  auto step = [&](std::span<const Term> carried) { return NextValues(parent, loop, carried); };
  Recurrences found(std::move(first), step, algebra_);
  return recurrences_.try_emplace({parent, &loop}, std::move(found)).first->second;
}

}  // namespace sluice::check
