#include "core/check/solver/solver.h"

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "core/ir/integers.h"
#include "gtest/gtest.h"

namespace sluice::check {
namespace {

constexpr int64_t kReach = 4;
using Values = std::array<int64_t, 3>;

// Builds each random expression twice: in the algebra, and as a function for brute force.
class Maker {
 public:
  struct Number {
    Term term;
    std::function<int64_t(const Values&)> at;
  };
  struct Truth {
    Formula formula;
    std::function<bool(const Values&)> at;
  };

  Maker(uint64_t seed, Algebra& algebra) : random_(seed), algebra_(algebra) {
    for (Term& variable : variables) variable = algebra.Fresh({-kReach, kReach});
  }

  Number MakeNumber(int depth) {
    const int64_t k = Between(2, 7);
    if (depth == 0) {
      const int i = Between(0, 2);
      const int64_t factor = Between(-7, 7);
      return {variables[i] * factor + (k - 4),
              [=](const Values& v) { return v[i] * factor + k - 4; }};
    }
    const Number a = MakeNumber(depth - 1);
    const Number b = MakeNumber(Between(0, depth - 1));
    switch (Between(0, 6)) {
      case 0:
        return {algebra_.Div(a.term, k), [=](const Values& v) { return DivideDown(a.at(v), k); }};
      case 1:
        return {algebra_.Mod(a.term, k), [=](const Values& v) { return Modulo(a.at(v), k); }};
      case 2:
        return {algebra_.Max(a.term, b.term),
                [=](const Values& v) { return std::max(a.at(v), b.at(v)); }};
      case 3: {
        const Truth c = MakeTruth(0);
        return {algebra_.Select(c.formula, a.term, b.term),
                [=](const Values& v) { return c.at(v) ? a.at(v) : b.at(v); }};
      }
      case 4: {
        const Truth c = MakeTruth(0);
        return {algebra_.Select(c.formula, k, 1), [=](const Values& v) { return c.at(v) ? k : 1; }};
      }
      default:
        return {a.term + b.term, [=](const Values& v) { return a.at(v) + b.at(v); }};
    }
  }

  Truth MakeTruth(int depth) {
    if (depth == 0) {
      const Number a = MakeNumber(Between(0, 2));
      const Number b = MakeNumber(0);
      if (Between(0, 2) == 0)
        return {algebra_.Equal(a.term, b.term),
                [=](const Values& v) { return a.at(v) == b.at(v); }};
      return {algebra_.Less(a.term, b.term), [=](const Values& v) { return a.at(v) < b.at(v); }};
    }
    const Truth a = MakeTruth(depth - 1);
    const Truth b = MakeTruth(depth - 1);
    const Formula both = algebra_.And(a.formula, b.formula);
    const bool negate = Between(0, 3) == 0;
    return {negate ? !both : both, [=](const Values& v) { return (a.at(v) && b.at(v)) != negate; }};
  }

  std::array<Term, 3> variables;

 private:
  int64_t Between(int64_t low, int64_t high) { return low + random_() % (high - low + 1); }

  std::mt19937_64 random_;
  Algebra& algebra_;
};

bool HasSolution(const Maker::Truth& truth) {
  constexpr int64_t kSide = 2 * kReach + 1;
  for (int64_t i = 0; i < kSide * kSide * kSide; ++i) {
    if (truth.at({i % kSide - kReach, i / kSide % kSide - kReach, i / kSide / kSide - kReach}))
      return true;
  }
  return false;
}

TEST(SolverTest, AgreesWithBruteForce) {
  constexpr int kFormulas = 2000;
  int possible = 0;
  int impossible = 0;
  for (uint64_t seed = 0; seed < kFormulas; ++seed) {
    Effort effort(1'000'000);
    Algebra algebra(effort);
    Maker maker(seed, algebra);
    const Maker::Truth truth = maker.MakeTruth(seed % 4);
    Solver solver(algebra);
    const Answer answer = solver.Solve(truth.formula);
    if (answer.possible()) {
      Values example;
      for (int i = 0; i < 3; ++i) example[i] = *solver.ValueOf(maker.variables[i]);
      ASSERT_TRUE(truth.at(example)) << "seed " << seed;
      ++possible;
    } else if (answer.impossible()) {
      ASSERT_FALSE(HasSolution(truth)) << "seed " << seed;
      ++impossible;
    }
  }
  EXPECT_GT(impossible, kFormulas / 10);
  EXPECT_GT(possible + impossible, kFormulas * 98 / 100);
}

TEST(SolverTest, WhatItKnowsOfProductsIsTrue) {
  for (int64_t i = 0; i < 125; ++i) {
    const Values v = {i % 5 - 2, i / 5 % 5 - 2, i / 25 - 2};
    Effort effort(1'000'000);
    Algebra algebra(effort);
    const Term terms[] = {algebra.Fresh(), algebra.Fresh(), algebra.Fresh()};
    Formula truth = Formula::True();
    for (int a = 0; a < 3; ++a) {
      truth = algebra.And(truth, algebra.Equal(terms[a], v[a]));
      for (int b = 0; b < 3; ++b) {
        truth = algebra.And(truth, algebra.Equal(algebra.Product(terms[a] + 1, terms[b] * 2),
                                                 (v[a] + 1) * v[b] * 2));
      }
    }
    EXPECT_TRUE(Solver(algebra).Solve(truth).possible()) << i;
  }
}

TEST(SolverTest, KnowsIntegersWithoutBounds) {
  Effort effort(1'000'000);
  Algebra algebra(effort);
  const Term i = algebra.Fresh();
  Solver solver(algebra);
  EXPECT_TRUE(solver.Solve(algebra.Equal(algebra.Mod(i, 3), algebra.Mod(i + 2, 3))).impossible());
  EXPECT_TRUE(solver.Solve(algebra.Equal(algebra.Mod(i, 3), algebra.Mod(i + 2, 4))).possible());
}

TEST(SolverTest, AnOverflowAbandonsTheEffort) {
  Effort effort(1'000'000);
  Algebra algebra(effort);
  algebra.Less(algebra.Fresh() * INT64_MAX * 2, 0);
  EXPECT_TRUE(effort.exhausted());
}

}  // namespace
}  // namespace sluice::check
