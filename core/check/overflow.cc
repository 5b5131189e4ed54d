#include "core/check/overflow.h"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/check/effort.h"
#include "core/check/findings.h"
#include "core/ir/diagnostic.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

using Kind = Expr::Kind;
// Nothing for a run-time value.
using Number = std::optional<__int128>;

// How many iterations to try at each end of a loop, until the work fits.
constexpr int64_t kIterationsAtEachEnd[] = {INT64_MAX, 1024, 2};

// For an operator that cannot overflow.
int64_t Apply(Kind kind, int64_t a, int64_t b) { return Expr::Make(kind, {a, b}).constant(); }

// Unlike the replay it goes on past run-time values, into both branches and once through a loop.
class OverflowFinder {
 public:
  OverflowFinder(const Module& module, int bits, int64_t at_each_end, Effort& effort)
      : module_(module),
        bits_(bits),
        at_each_end_(at_each_end),
        effort_(effort),
        numbers_(module.function.values.size()) {}

  absl::Status Run() {
    Walk(module_.function.body);
    return status_;
  }

 private:
  // Returns whether the walk goes on after the region.
  bool Walk(const Region& region) {
    return std::ranges::all_of(region.ops, [&](const Op& op) {
      location_ = op.location;
      return effort_.Spend(1) && Visit(op) && status_.ok();
    });
  }

  bool Visit(const Op& op) {
    if (op.kind == OpKind::kFor) return VisitLoop(op);
    if (op.kind == OpKind::kIf) return VisitBranch(op);
    for (const View& view : op.views) {
      for (const Subscript& subscript : view.subscripts) {
        Index(subscript.start);
        if (subscript.extent) Index(*subscript.extent);
      }
    }
    Number last;
    for (const Expr& scalar : op.scalars) last = Truncates(op) ? Exact(scalar) : Index(scalar);
    if (op.kind == OpKind::kLet) numbers_[op.results[0]] = last;
    return op.kind != OpKind::kAbortIf || last.value_or(0) == 0;
  }

  // Whether the op keeps no bit of its scalar that wrapping could change.
  bool Truncates(const Op& op) const {
    if (op.kind != OpKind::kStore && op.kind != OpKind::kFill) return false;
    return 8 * ElementBytes(IndexedArray(module_.function, op.views[0]).element) <= bits_;
  }

  bool VisitBranch(const Op& op) {
    const Number condition = Index(op.scalars[0]);
    bool goes_on = false;
    for (const int branch : {0, 1}) {
      if (condition && (*condition != 0) != (branch == 0)) continue;
      if (!Walk(op.regions[branch])) continue;
      goes_on = true;
      Assign(op.results, Yields(op, op.regions[branch]));
    }
    if (!condition) Assign(op.results, {});
    return goes_on;
  }

  bool VisitLoop(const Op& loop) {
    const Region& body = loop.regions[0];
    std::vector<Number> carried;
    for (const Expr& scalar : loop.scalars) carried.push_back(Index(scalar));
    const Number lower = carried[0];
    const Number upper = carried[1];
    carried.erase(carried.begin(), carried.begin() + kLoopBounds);
    if (!lower || !upper) {
      Assign(body.args, {});
      if (Walk(body)) Yields(loop, body);
      Assign(loop.results, {});
      return true;
    }
    const int64_t step = LoopStep(loop);
    const __int128 trips = (*upper - *lower + step - (step > 0 ? 1 : -1)) / step;
    bool goes_on = true;
    indices_.emplace_back(body.args[0], 0);
    for (__int128 trip = 0; trip < trips && goes_on; ++trip) {
      if (trip == at_each_end_ && trip < trips - at_each_end_) {
        trip = trips - at_each_end_;
        carried.clear();
      }
      numbers_[body.args[0]] = indices_.back().second = *lower + trip * step;
      Assign(std::span(body.args).subspan(1), carried);
      goes_on = effort_.Spend(1) && Walk(body);
      if (goes_on) carried = Yields(loop, body);
    }
    indices_.pop_back();
    Assign(loop.results, carried);
    return goes_on;
  }

  std::vector<Number> Yields(const Op& owner, const Region& region) {
    location_ = owner.location;
    std::vector<Number> yields;
    for (const Expr& yield : region.yields) yields.push_back(Index(yield));
    return yields;
  }

  // Those that `numbers` lacks become unknown.
  void Assign(std::span<const ValueId> values, std::span<const Number> numbers) {
    for (size_t i = 0; i < values.size(); ++i)
      numbers_[values[i]] = i < numbers.size() ? numbers[i] : std::nullopt;
  }

  // A value that is used as a whole, and so must fit. The code generator refuses a constant that
  // does not.
  Number Index(const Expr& expr) {
    const Number number = Exact(expr);
    const __int128 limit = __int128{1} << (bits_ - 1);
    if (!number || expr.IsConstant() || (-limit <= *number && *number < limit)) return number;
    if (status_.ok()) {
      status_ =
          ErrorAt(module_, location_,
                  absl::StrCat(Print(module_.function, expr), " overflows an index of ", bits_,
                               " bits: it is ", absl::StrFormat("%d", absl::int128(*number)),
                               When(module_.function, indices_)));
    }
    return std::nullopt;
  }

  // Sums and products may wrap on the way to a result that fits, or to its remainder by a power of
  // two.
  Number Exact(const Expr& expr) {
    if (expr.IsConstant()) return expr.constant();
    effort_.Spend(1);
    if (expr.kind() == Kind::kValue) return numbers_[expr.value()];
    const std::span<const Expr> operands = expr.operands();
    if (expr.kind() == Kind::kSelect) {
      const Number condition = Index(operands[0]);
      if (condition) return Exact(operands[*condition != 0 ? 1 : 2]);
      Index(operands[1]);
      Index(operands[2]);
      return std::nullopt;
    }
    const bool is_mask = expr.kind() == Kind::kMod && IsPowerOfTwo(operands[1].constant());
    const bool wraps = expr.kind() <= Kind::kMul || is_mask;
    const Number a = wraps ? Exact(operands[0]) : Index(operands[0]);
    const Number b = wraps ? Exact(operands[1]) : Index(operands[1]);
    if (!a || !b) return std::nullopt;
    if (is_mask) return *a & (*b - 1);
    if (!wraps) return Apply(expr.kind(), *a, *b);
    __int128 result = 0;
    const bool is_huge = expr.kind() == Kind::kAdd   ? __builtin_add_overflow(*a, *b, &result)
                         : expr.kind() == Kind::kSub ? __builtin_sub_overflow(*a, *b, &result)
                                                     : __builtin_mul_overflow(*a, *b, &result);
    return is_huge ? std::nullopt : Number(result);
  }

  const Module& module_;
  const int bits_;
  const int64_t at_each_end_;
  Effort& effort_;
  std::vector<Number> numbers_;  // By ValueId.
  std::vector<Binding> indices_;
  Location location_;
  absl::Status status_;
};

}  // namespace

absl::Status CheckForOverflow(const Module& module, int bits, int64_t steps) {
  for (const int64_t at_each_end : kIterationsAtEachEnd) {
    Effort effort(steps);
    absl::Status status = OverflowFinder(module, bits, at_each_end, effort).Run();
    if (!status.ok() || !effort.exhausted()) return status;
  }
  return absl::OkStatus();
}

}  // namespace sluice::check
