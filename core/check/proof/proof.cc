#include "core/check/proof/proof.h"

#include <algorithm>

namespace sluice::check {

Proof::Proof(const Places& places, int64_t steps)
    : places(places),
      function(places.module().function),
      findings(places, /*certain=*/false),
      effort(steps),
      algebra(effort),
      solver(algebra),
      outline(function),
      frames(function, outline, algebra),
      geometry(places, frames, algebra) {}

bool Proof::Possible(Formula a, Formula b) {
  const Answer answer = solver.Solve(algebra.And(a, b));
  if (answer.kind == Answer::Kind::kUnknown) effort.Abandon();
  return !answer.impossible();
}

Site Proof::ExampleSite(const Op* op, const View* view, Frame* frame, bool with_parameters) {
  Site site{op, view};
  for (; frame->loop != nullptr; frame = frame->parent) {
    const ValueId index = frame->loop->regions[0].args[0];
    site.when.emplace_back(index, Example(frames.Eval(Expr::Value(index), frame)));
  }
  for (auto param = function.params.rbegin(); with_parameters && param != function.params.rend();
       ++param) {
    if (function.IsBuffer(param->value)) continue;
    const Term value = frames.Eval(Expr::Value(param->value), frame);
    if (!value.IsConstant() && solver.Involves(value.parts()[0].var)) {
      site.when.emplace_back(param->value, Example(value));
    }
  }
  std::ranges::reverse(site.when);
  return site;
}

}  // namespace sluice::check
