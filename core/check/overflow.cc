#include "core/check/overflow.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/numeric/int128.h"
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

// How many iterations to try at each end of a loop, until the work fits.
constexpr int64_t kIterationsAtEachEnd[] = {INT64_MAX, 1024, 2};

struct Number {
  enum State : uint8_t {
    kKnown,
    kUnknown,
    // Unknown, and may differ with a known index, as `%i < %n` does. As a condition, it may be just
    // what keeps the large indices away.
    kPerIteration,
  };
  State state = kUnknown;
  __int128 value = 0;
  bool from_index = false;
  // The sum or product that it is the exact value of.
  const Expr* expr = nullptr;
  Location location;

  bool known() const { return state == kKnown; }
};

// An unknown result of these operands.
Number Unknown(std::span<const Number> operands) {
  const bool varies = std::ranges::any_of(
      operands, [](const Number& x) { return x.from_index || x.state == Number::kPerIteration; });
  return {varies ? Number::kPerIteration : Number::kUnknown};
}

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
    if (IsLoop(op)) return VisitLoop(op);
    if (op.kind == OpKind::kIf) return VisitBranch(op);
    for (const View& view : op.views) {
      for (const Subscript& subscript : view.subscripts) {
        Use(subscript.start);
        if (subscript.extent) Use(*subscript.extent);
      }
    }
    Number last;
    for (const Expr& scalar : op.scalars) last = KeepsOnlyLowBits(op) ? Exact(scalar) : Use(scalar);
    if (op.kind == OpKind::kLet) numbers_[op.results[0]] = last;
    if (op.kind == OpKind::kLoad) numbers_[op.results[0]] = Opaque();
    if (op.kind != OpKind::kAbortIf) return true;
    may_have_left_ |= last.state == Number::kPerIteration;
    return !last.known() || last.value == 0;
  }

  // Whether wrapping changes nothing that the op does with its scalar. A `let` only passes it on.
  bool KeepsOnlyLowBits(const Op& op) const {
    if (op.kind != OpKind::kStore && op.kind != OpKind::kFill) return op.kind == OpKind::kLet;
    return 8 * ElementBytes(IndexedArray(module_.function, op.views[0]).element) <= bits_;
  }

  // For a loop or a branch that run-time values may keep from running in this iteration.
  bool PassOver(const Op& op) {
    for (const Region& region : op.regions) {
      sluice::Walk(region, [&](const Op& inner) {
        effort_.Spend(1);
        may_have_left_ |= inner.kind == OpKind::kAbortIf;
      });
    }
    Assign(op.results, {});
    return true;
  }

  bool VisitBranch(const Op& op) {
    const Number condition = Use(op.scalars[0]);
    if (condition.state == Number::kPerIteration) return PassOver(op);
    bool goes_on = false;
    for (const int branch : {0, 1}) {
      if (condition.known() && (condition.value != 0) != (branch == 0)) continue;
      if (!Walk(op.regions[branch])) continue;
      goes_on = true;
      Assign(op.results, Yields(op, op.regions[branch]));
    }
    if (!condition.known()) Assign(op.results, {});
    return goes_on;
  }

  bool VisitLoop(const Op& loop) {
    const Region& body = loop.regions[0];
    const Number bounds[] = {Use(loop.scalars[0]), Use(loop.scalars[1])};
    const auto& [lower, upper] = bounds;
    if (!lower.known() || !upper.known()) {
      if (Unknown(bounds).state == Number::kPerIteration) return PassOver(loop);
      Assign(body.args, {});
      if (Walk(body)) Yields(loop, body);
      Assign(loop.results, {});
      return true;
    }
    std::vector<Number> carried;
    for (const Expr& first : std::span(loop.scalars).subspan(kLoopBounds))
      carried.push_back(Exact(first));
    const int64_t step = LoopStep(loop);
    const __int128 trips = (upper.value - lower.value + step - (step > 0 ? 1 : -1)) / step;
    bool goes_on = true;
    if (indices_.empty()) may_have_left_ = false;
    bool any_may_have_left = may_have_left_;
    indices_.emplace_back(body.args[0], 0);
    for (__int128 trip = 0; trip < trips && effort_.Spend(1) && status_.ok(); ++trip) {
      if (trip == at_each_end_ && trip < trips - at_each_end_) {
        trip = trips - at_each_end_;
        carried.clear();
      }
      indices_.back().second = lower.value + trip * step;
      numbers_[body.args[0]] = {Number::kKnown, indices_.back().second, true};
      for (Number& value : carried) value.from_index = true;
      Assign(std::span(body.args).subspan(1), carried);
      if (loop.kind == OpKind::kParallel) {
        // An abort in one iteration keeps no other from running.
        may_have_left_ = false;
        goes_on &= Walk(body);
        any_may_have_left |= may_have_left_;
        may_have_left_ = any_may_have_left;
        continue;
      }
      goes_on = Walk(body);
      carried = goes_on && !may_have_left_ ? Yields(loop, body) : std::vector<Number>();
      if (!goes_on || may_have_left_) break;
    }
    indices_.pop_back();
    Assign(loop.results, carried);
    return goes_on && !effort_.exhausted();
  }

  std::vector<Number> Yields(const Op& owner, const Region& region) {
    location_ = owner.location;
    std::vector<Number> yields;
    for (const Expr& yield : region.yields) yields.push_back(Exact(yield));
    return yields;
  }

  // A value that nothing is known of. In a loop, it may differ from one iteration to the next.
  Number Opaque() const { return {indices_.empty() ? Number::kUnknown : Number::kPerIteration}; }

  // Those that `numbers` lacks are opaque.
  void Assign(std::span<const ValueId> values, std::span<const Number> numbers) {
    for (size_t i = 0; i < values.size(); ++i)
      numbers_[values[i]] = i < numbers.size() ? numbers[i] : Opaque();
  }

  // A value that is used as a whole, and so must fit. The code generator refuses a constant that
  // does not.
  Number Use(const Expr& expr) {
    const Number number = Exact(expr);
    const __int128 limit = __int128{1} << (bits_ - 1);
    if (!number.known() || number.expr == nullptr ||
        (-limit <= number.value && number.value < limit))
      return number;
    if (!status_.ok()) return {};
    const std::string text =
        absl::StrFormat("%s overflows an index of %d bits: it is %d",
                        Print(module_.function, *number.expr), bits_, absl::int128(number.value));
    const std::string when = When(module_.function, indices_);
    status_ = expr.kind() != Kind::kValue ? ErrorAt(module_, number.location, text + when)
                                          : WithNote(ErrorAt(module_, number.location, text),
                                                     module_, location_, "it is used here" + when);
    return {};
  }

  // Sums and products may wrap on the way to a result that fits, or to its remainder by a power of
  // two.
  Number Exact(const Expr& expr) {
    if (expr.IsConstant()) return {Number::kKnown, expr.constant()};
    effort_.Spend(2);
    if (expr.kind() == Kind::kValue) return numbers_[expr.value()];
    const std::span<const Expr> operands = expr.operands();
    if (expr.kind() == Kind::kSelect) {
      const Number condition = Use(operands[0]);
      if (!condition.known()) return Opaque();
      Number chosen = Exact(operands[condition.value != 0 ? 1 : 2]);
      chosen.from_index |= condition.from_index;
      return chosen;
    }
    const bool is_mask = expr.kind() == Kind::kMod && IsPowerOfTwo(operands[1].constant());
    const bool wraps = expr.kind() <= Kind::kMul || is_mask;
    const Number both[] = {wraps ? Exact(operands[0]) : Use(operands[0]),
                           wraps ? Exact(operands[1]) : Use(operands[1])};
    const auto& [a, b] = both;
    if (!a.known() || !b.known()) return Unknown(both);
    Number result = {Number::kKnown, 0, a.from_index || b.from_index, &expr, location_};
    if (is_mask) {
      result.value = a.value & (b.value - 1);
    } else if (!wraps) {
      result.value =
          Expr::Make(expr.kind(), {static_cast<int64_t>(a.value), static_cast<int64_t>(b.value)})
              .constant();
    } else if (expr.kind() == Kind::kAdd ? __builtin_add_overflow(a.value, b.value, &result.value)
               : expr.kind() == Kind::kSub
                   ? __builtin_sub_overflow(a.value, b.value, &result.value)
                   : __builtin_mul_overflow(a.value, b.value, &result.value)) {
      return Unknown(both);
    }
    return result;
  }

  const Module& module_;
  const int bits_;
  const int64_t at_each_end_;
  Effort& effort_;
  std::vector<Number> numbers_;  // By ValueId.
  std::vector<Binding> indices_;
  bool may_have_left_ = false;  // Whether an abort may be how the loops around are meant to end.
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
