// Takes each access of one iteration of a parallel loop with each of a later one, and asks whether
// they can have a byte in common.

#include <optional>
#include <vector>

#include "core/check/bytes.h"
#include "core/check/proof/proof.h"
#include "core/ir/limits.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

// Sums of offsets below this cannot overflow.
constexpr int64_t kLargestExample = int64_t{1} << 60;

// In the example that the solver has just found. Empty if that is no real one, as it can be when it
// has products.
ByteSet ExampleBytes(Proof& proof, const ViewAccess& access) {
  const auto value = [&](const Expr& expr) {
    const std::optional<int64_t> number = Evaluate(expr, [&](ValueId id) {
      return proof.Example(proof.envs.Eval(Expr::Value(id), access.env));
    });
    return number < kLargestExample ? number.value_or(-1) : -1;
  };
  const ViewLayout layout = LayoutOf(proof.function, *access.view);
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;
  for (size_t d = 0; d < layout.extents.size(); ++d) {
    extents.push_back(value(layout.extents[d]));
    strides.push_back(value(layout.strides[d]));
    if (extents[d] <= 0 || strides[d] <= 0 ||
        extents[d] > kLargestExample / kMaxRank / strides[d]) {
      return {};
    }
  }
  const int64_t offset = value(layout.offset);
  if (offset < 0) return {};
  return {proof.places[access.view->buffer].offset + offset, ElementBytes(layout.element), extents,
          strides};
}

// It is known to be, but saying so makes an example choose sizes that hold the point.
Formula IsInBounds(Proof& proof, const Point& point, Environment* env) {
  const std::vector<Expr>& shape = IndexedArray(proof.function, *point.view).shape;
  Formula inside = Formula::True();
  for (size_t d = 0; d < shape.size(); ++d) {
    const Term size = proof.envs.Eval(shape[d], env);
    inside = proof.algebra.And(inside, proof.algebra.Less(point.indices[d], size));
  }
  return inside;
}

}  // namespace

absl::Status ProveIndependent(Proof& proof, const Op& loop, std::span<const ViewAccess> earlier,
                              std::span<const ViewAccess> later) {
  Algebra& algebra = proof.algebra;
  for (const ViewAccess& second : later) {
    const Point point = proof.geometry.AnyByteOf(proof.geometry.BoxOf(*second.view, second.env));
    for (const ViewAccess& first : earlier) {
      if (!proof.effort.Spend(2)) return absl::OkStatus();
      if (!(Writes(first.view->mode) || Writes(second.view->mode)) ||
          !proof.places.ShareBytes(first.view->buffer, second.view->buffer)) {
        continue;
      }
      const Formula in_order = algebra.Less(first.iteration, second.iteration);
      if (in_order.IsFalse()) continue;
      const Box& box = proof.geometry.BoxOf(*first.view, first.env);
      const Formula meet =
          algebra.And(algebra.And(in_order, point.inside), proof.geometry.Contains(box, point));
      const Formula both_run = algebra.And(first.facts, second.facts);
      if (!proof.Possible(both_run, meet) ||
          !proof.Possible(both_run, algebra.And(meet, IsInBounds(proof, point, second.env)))) {
        continue;
      }
      return proof.findings.Collision(
          loop,
          {proof.ExampleSite(first.op, first.view, first.env, /*with_parameters=*/false),
           ExampleBytes(proof, first)},
          {proof.ExampleSite(second.op, second.view, second.env), ExampleBytes(proof, second)});
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice::check
