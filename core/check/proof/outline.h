// What the proof looks up about a program's text.

#ifndef CORE_CHECK_PROOF_OUTLINE_H_
#define CORE_CHECK_PROOF_OUTLINE_H_

#include <bitset>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/ir/ir.h"
#include "core/ir/limits.h"

namespace sluice::check {

class Outline {
 public:
  struct Definition {
    const Op* op = nullptr;  // Null for a parameter.
    const Region* region = nullptr;
    const Op* loop = nullptr;  // The innermost whose iterations each have their own value.
    int position = 0;          // Among the op's results, or its body's arguments.
    bool is_argument = false;
  };

  // All that happens inside a loop or an `if`, so that a walk can step over it.
  struct Contents {
    std::set<ValueId> touched;
    std::set<ValueId> written;
    std::set<ValueId> covered;  // Written without being read.
    std::set<ValueId> scratch;
    std::bitset<kMaxQueues> commits;
    std::bitset<kMaxQueues> waits;   // A barrier counts as a wait on every queue.
    std::bitset<kMaxQueues> nested;  // Queues with a commit or a wait in an inner block.
    bool aborts = false;
    bool forks = false;  // It has a parallel loop.
    // A guess at how many iterations it takes for slots and guards to repeat.
    int64_t period = 1;
  };

  explicit Outline(const Function& function);

  const Definition& operator[](ValueId value) const { return definitions_[value]; }
  const Contents& Inside(const Op& op) const { return contents_.find(&op)->second; }
  int64_t LargestWait(int64_t queue) const { return largest_waits_[queue]; }
  bool IsEverScratch(ValueId buffer) const { return all_.scratch.contains(buffer); }
  bool HasParallelLoop() const { return all_.forks; }
  // Whether a scalar that `loop` uses is the same in all its iterations.
  bool IsOutside(ValueId value, const Op& loop) {
    return depths_[definitions_[value].loop] < depths_[&loop] && definitions_[value].op != &loop;
  }
  // Whether a carried value depends on what it was in an earlier iteration.
  bool IsRecurrent(ValueId carried);

 private:
  void Read(const Region& region, const Op* loop, Contents& contents);
  // The values that `value` is computed from, in this iteration or the one before.
  void AddOperands(ValueId value, std::vector<ValueId>& operands) const;

  std::vector<Definition> definitions_;
  Contents all_;
  absl::node_hash_map<const Op*, Contents> contents_;
  absl::node_hash_map<const Op*, int> depths_;  // Of loops.
  std::vector<int64_t> largest_waits_;
  std::map<ValueId, bool> recurrent_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_PROOF_OUTLINE_H_
