#include "core/check/proof/proof.h"

#include <algorithm>

namespace sluice::check {
namespace {

constexpr int64_t kQuestionSteps = 200'000'000;

}  // namespace

Proof::Proof(const Places& places, int64_t steps, int64_t unrolled_trips)
    : places(places),
      function(places.module().function),
      findings(places, /*certain=*/false),
      effort(steps),
      algebra(effort),
      solver(algebra),
      outline(function),
      envs(function, outline, algebra, unrolled_trips),
      geometry(places, envs, algebra) {}

bool Proof::Possible(Formula a, Formula b) {
  const Answer answer = Ask(algebra.And(a, b), kQuestionSteps);
  if (answer.kind == Answer::Kind::kUnknown) effort.Abandon();
  return !answer.impossible();
}

bool Proof::RuledOut(Formula formula, int64_t steps) { return Ask(formula, steps).impossible(); }

Formula Proof::Detail(Formula condition) {
  if (ignore_details_.IsFalse()) ignore_details_ = algebra.Less(0, algebra.Fresh());
  return algebra.Or(ignore_details_, condition);
}

Answer Proof::Ask(Formula formula, int64_t steps) {
  if (!ignore_details_.IsFalse()) {
    const Answer rough = solver.Solve(algebra.And(formula, ignore_details_), steps);
    if (rough.impossible()) return rough;
  }
  return solver.Solve(algebra.And(formula, !ignore_details_), steps);
}

Site Proof::ExampleSite(const Op* op, const View* view, Environment* env, bool with_parameters) {
  Site site{op, view};
  for (; env->loop != nullptr; env = env->parent) {
    const ValueId index = env->loop->regions[0].args[0];
    site.when.emplace_back(index, Example(envs.Eval(Expr::Value(index), env)));
  }
  for (auto param = function.params.rbegin(); with_parameters && param != function.params.rend();
       ++param) {
    if (function.IsBuffer(param->value)) continue;
    const Term value = envs.Eval(Expr::Value(param->value), env);
    if (!value.IsConstant() && solver.Involves(value.parts()[0].var)) {
      site.when.emplace_back(param->value, Example(value));
    }
  }
  std::ranges::reverse(site.when);
  return site;
}

}  // namespace sluice::check
