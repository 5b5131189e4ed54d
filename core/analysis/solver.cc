#include "core/analysis/solver.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/ir/integers.h"

namespace sluice {
namespace {

constexpr size_t kMaxRows = 400;
constexpr size_t kMaxVariables = 100;
constexpr int kMaxCases = 64;
constexpr int64_t kMaxFactor = int64_t{1} << 62;

using Factors = absl::InlinedVector<int64_t, 10>;

// constant + the sum of factors[v] * variable v. As a constraint, it is at least 0.
struct Row {
  Factors factors;
  int64_t constant = 0;

  bool operator<(const Row& other) const {
    return factors == other.factors ? constant < other.constant : factors < other.factors;
  }
  int64_t Factor(size_t variable) const {
    return variable < factors.size() ? factors[variable] : 0;
  }
};

// a * x + b * y, or nothing on overflow.
std::optional<Row> Combine(int64_t a, const Row& x, int64_t b, const Row& y) {
  bool overflow = false;
  const auto mix = [&](int64_t from_x, int64_t from_y) {
    const __int128 sum = static_cast<__int128>(a) * from_x + static_cast<__int128>(b) * from_y;
    overflow |= sum > kMaxFactor || sum < -kMaxFactor;
    return static_cast<int64_t>(sum);
  };
  Row row = {Factors(std::max(x.factors.size(), y.factors.size())), mix(x.constant, y.constant)};
  for (size_t v = 0; v < row.factors.size(); ++v) row.factors[v] = mix(x.Factor(v), y.Factor(v));
  if (overflow) return std::nullopt;
  return row;
}

// Rounds each row to the integers and keeps the strongest of those that are parallel. False if one
// cannot hold.
bool Tighten(std::vector<Row>& rows) {
  for (Row& row : rows) {
    while (!row.factors.empty() && row.factors.back() == 0) row.factors.pop_back();
    if (row.factors.empty() && row.constant < 0) return false;
    int64_t divisor = 0;
    for (size_t v = 0; v < row.factors.size() && divisor != 1; ++v) {
      divisor = std::gcd(divisor, row.factors[v]);
    }
    if (divisor <= 1) continue;
    for (int64_t& factor : row.factors) factor /= divisor;
    row.constant = DivideDown(row.constant, divisor);
  }
  std::erase_if(rows, [](const Row& row) { return row.factors.empty(); });
  std::sort(rows.begin(), rows.end());
  const auto parallel = [](const Row& a, const Row& b) { return a.factors == b.factors; };
  rows.erase(std::unique(rows.begin(), rows.end(), parallel), rows.end());
  return true;
}

// Where two rows make an equation that gives a variable's value, substitutes that value. Unlike
// elimination, this keeps what the equation says about remainders. `rows` are tightened.
bool SolveAnEquation(std::vector<Row>& rows) {
  for (const Row& row : rows) {
    const size_t v = std::ranges::find(row.factors, 1) - row.factors.begin();
    if (v == row.factors.size()) continue;
    const std::optional<Row> opposite = Combine(-1, row, 0, {});
    if (!opposite || !std::binary_search(rows.begin(), rows.end(), *opposite)) continue;
    std::vector<Row> next;
    next.reserve(rows.size());
    for (const Row& other : rows) {
      if (std::optional<Row> rest = Combine(1, other, other.Factor(v), *opposite)) {
        next.push_back(*std::move(rest));
      }
    }
    rows = std::move(next);
    return true;
  }
  return false;
}

// Prefers a variable whose elimination is exact over the integers, then one that adds few rows.
size_t NextVariable(const std::vector<Row>& rows, size_t variables) {
  size_t best = 0;
  std::optional<std::pair<bool, int64_t>> best_cost;
  for (size_t v = 0; v < variables; ++v) {
    std::array<int64_t, 2> bounds = {};
    std::array<bool, 2> scaled = {};
    for (const Row& row : rows) {
      const int64_t factor = row.Factor(v);
      if (factor == 0) continue;
      ++bounds[factor > 0];
      scaled[factor > 0] |= std::abs(factor) > 1;
    }
    if (bounds[0] + bounds[1] == 0) continue;
    const std::pair cost(scaled[0] && scaled[1], bounds[0] * bounds[1] - bounds[0] - bounds[1]);
    if (!best_cost || cost < *best_cost) std::tie(best, best_cost) = std::pair(v, cost);
  }
  return best;
}

bool MayBeFeasible(std::vector<Row> rows, size_t variables, int64_t& work) {
  while (Tighten(rows)) {
    work += std::ssize(rows);
    if (rows.empty() || rows.size() > kMaxRows) return true;
    if (SolveAnEquation(rows)) continue;
    const size_t v = NextVariable(rows, variables);
    std::vector<Row> next;
    next.reserve(rows.size());
    for (const Row& lower : rows) {
      if (lower.Factor(v) <= 0) continue;
      for (const Row& upper : rows) {
        if (upper.Factor(v) >= 0) continue;
        if (std::optional<Row> row = Combine(-upper.Factor(v), lower, lower.Factor(v), upper)) {
          next.push_back(*std::move(row));
        }
      }
    }
    for (Row& row : rows) {
      if (row.Factor(v) == 0) next.push_back(std::move(row));
    }
    rows = std::move(next);
  }
  return false;
}

class System {
 public:
  void Assume(const Expr& condition) {
    const std::span<const Expr> sides = condition.operands();
    switch (condition.kind()) {
      case Expr::Kind::kConstant:
        if (condition.Is(0)) rows_.push_back({.constant = -1});
        return;
      case Expr::Kind::kAnd:
        Assume(sides[0]);
        return Assume(sides[1]);
      case Expr::Kind::kLess:
      case Expr::Kind::kLessEqual:
      case Expr::Kind::kEqual: {
        const Row left = Linear(sides[0]);
        Row gap = Sum(-1, left, 1, Linear(sides[1]));
        if (condition.kind() == Expr::Kind::kEqual) rows_.push_back(Sum(-1, gap, 0, {}));
        if (condition.kind() == Expr::Kind::kLess) --gap.constant;
        rows_.push_back(std::move(gap));
        return;
      }
      default:
        return;
    }
  }

  // Tries both sides of each choice from `choice` on.
  bool MayHold(int64_t& work, size_t choice = 0) {
    if (gave_up_ || ++cases_ > kMaxCases) return true;
    if (!MayBeFeasible(rows_, atoms_.size(), work)) return false;
    if (choice == choices_.size()) return true;
    return std::ranges::any_of(choices_[choice], [&](const Row& side) {
      rows_.push_back(side);
      const bool holds = MayHold(work, choice + 1);
      rows_.pop_back();
      return holds;
    });
  }

 private:
  Row Sum(int64_t a, const Row& x, int64_t b, const Row& y) {
    std::optional<Row> row = Combine(a, x, b, y);
    gave_up_ |= !row;
    return std::move(row).value_or(Row{});
  }

  Row Linear(const Expr& expr) {
    if (gave_up_) return {};
    const std::span<const Expr> operands = expr.operands();
    switch (expr.kind()) {
      case Expr::Kind::kConstant:
        return {.constant = expr.constant()};
      case Expr::Kind::kAdd:
      case Expr::Kind::kSub: {
        const Row left = Linear(operands[0]);
        return Sum(1, left, expr.kind() == Expr::Kind::kAdd ? 1 : -1, Linear(operands[1]));
      }
      case Expr::Kind::kMul:
        for (const int i : {0, 1}) {
          if (operands[i].IsConstant()) {
            return Sum(operands[i].constant(), Linear(operands[1 - i]), 0, {});
          }
        }
        return Atom(expr);
      case Expr::Kind::kMod: {
        const int64_t divisor = operands[1].constant();
        const Row dividend = Linear(operands[0]);
        return Sum(1, dividend, -divisor, Linear(Div(operands[0], divisor)));
      }
      default:
        return Atom(expr);
    }
  }

  // The variable that stands for an expression that is not linear.
  Row Atom(const Expr& expr) {
    const size_t variable = std::ranges::find(atoms_, expr) - atoms_.begin();
    Row row = {Factors(variable + 1)};
    row.factors[variable] = 1;
    if (variable == atoms_.size()) {
      atoms_.push_back(expr);
      gave_up_ |= atoms_.size() > kMaxVariables;
      Define(row, expr);
    }
    return row;
  }

  void Define(const Row& atom, const Expr& expr) {
    const std::span<const Expr> operands = expr.operands();
    if (expr.kind() == Expr::Kind::kDiv) {
      const int64_t divisor = operands[1].constant();
      const Row remainder = Sum(1, Linear(operands[0]), -divisor, atom);
      rows_.push_back(remainder);
      rows_.push_back(Sum(-1, remainder, 1, {.constant = divisor - 1}));
    } else if (expr.kind() == Expr::Kind::kMin || expr.kind() == Expr::Kind::kMax) {
      const int64_t sign = expr.kind() == Expr::Kind::kMax ? 1 : -1;
      std::array<Row, 2> reaches;
      for (const int i : {0, 1}) {
        const Row margin = Sum(sign, atom, -sign, Linear(operands[i]));
        rows_.push_back(margin);
        reaches[i] = Sum(-1, margin, 0, {});
      }
      choices_.push_back(std::move(reaches));
    }
  }

  std::vector<Expr> atoms_;
  std::vector<Row> rows_;
  std::vector<std::array<Row, 2>> choices_;  // At least one row of each holds.
  int cases_ = 0;
  bool gave_up_ = false;
};

}  // namespace

bool MayAllHold(std::span<const Expr> conditions, int64_t& work) {
  System system;
  for (const Expr& condition : conditions) system.Assume(condition);
  return system.MayHold(work);
}

}  // namespace sluice
