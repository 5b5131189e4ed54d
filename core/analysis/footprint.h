// The bytes that one run of an op touches through one view, and whether two runs can collide.

#ifndef CORE_ANALYSIS_FOOTPRINT_H_
#define CORE_ANALYSIS_FOOTPRINT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/analysis/scope.h"
#include "core/ir/ir.h"

namespace sluice {

class Footprint {
 public:
  // `resolve` is applied to each subscript. `facts` hold whenever the access happens.
  Footprint(View view, absl::FunctionRef<Expr(const Expr&)> resolve, std::vector<Expr> facts);

  const View& view() const { return view_; }
  const std::vector<Expr>& facts() const { return facts_; }
  bool writes() const { return Writes(view_.mode); }

  // The same access, under one more fact.
  Footprint Given(const Expr& fact) const;
  // The same access, where the unknown `scalar` has turned out to be `value`.
  Footprint Where(ValueId scalar, const Expr& value) const;

 private:
  friend class ConflictTest;

  // The indices base + [first, last], which most comparisons can settle without the solver.
  struct Run {
    Expr base;
    int64_t first = 0;
    int64_t last = 0;
    int64_t modulus = 0;  // If not 0, the one index is taken modulo this, as slots are.
  };

  View view_;
  std::vector<Expr> facts_;
  std::vector<std::optional<Run>> runs_;  // For each dimension that selects such a run.
  bool empty_ = false;
};

// Appends the footprints of one run of `op` and of the ops inside it, `free` aside, and binds its
// results. Those in a loop stand for all of its iterations.
void CollectFootprints(const Op& op, const std::vector<Expr>& facts, Scope& scope,
                       std::vector<Footprint>& footprints);

class ConflictTest {
 public:
  explicit ConflictTest(const Function& function) : function_(function) {}

  // Whether one may write a byte that the other touches. Their buffers have the same storage. After
  // very many hard questions it answers true to the rest, which keeps huge programs quick.
  bool MayConflict(const Footprint& a, const Footprint& b);
  // Raises that limit, for a caller whose questions grow only with the length of the program.
  void Allow(int64_t questions) { questions_left_ += questions; }

 private:
  const Function& function_;
  int64_t questions_left_ = 20'000;
};

}  // namespace sluice

#endif  // CORE_ANALYSIS_FOOTPRINT_H_
