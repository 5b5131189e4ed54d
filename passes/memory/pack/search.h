// Decides whether a problem fits a capacity, by branch and bound.
//
// Any packing can be lowered until each buffer rests on the floor or on
// another. So the search builds upwards: it takes a section at the bottom of a
// valley of the skyline, and tries each buffer that could lie there, and then
// none. It backs up when a section's floor plus its unplaced bytes passes the
// capacity, solves spans of time that no buffer joins apart, and restarts
// often, turning first to the sections that have failed most.

#ifndef PASSES_MEMORY_PACK_SEARCH_H_
#define PASSES_MEMORY_PACK_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "passes/memory/pack/conflicts.h"
#include "passes/memory/pack/random.h"
#include "passes/memory/pack/sections.h"
#include "passes/memory/pack/skyline.h"

namespace sluice::pack {

class Search {
 public:
  enum class Verdict : uint8_t { kFits, kCannotFit, kUnknown };

  explicit Search(const Sections& sections);

  // Takes the work done off `steps`, and stops soon after they run out. What
  // one call learns guides the next.
  Verdict Fit(int64_t capacity, int64_t& steps);

  // If not, kCannotFit is no proof: see Conflicts::exact.
  bool exact() const { return conflicts_.exact; }

  // The packing, after kFits.
  std::vector<int64_t> Offsets() const { return skyline_.Offsets(); }

 private:
  static constexpr int kNone = -1;

  // A span to solve. Tasks form lists that share their tails.
  struct Task {
    Span span;
    int next;    // The task to go on with.
    int origin;  // The choice to take back if this one fails.
  };

  // The buffers that could lie at the bottom of one section.
  struct Choice {
    int task;
    size_t task_count;
    int section;
    size_t next_option;  // In options_; the end stands for leaving it empty.
    size_t end_option;
    size_t mark;  // The skyline before any option.
  };

  Verdict SearchDepthFirst(int64_t capacity, int64_t failures, int64_t& steps);
  int PushTasks(Span span, int next, int origin);
  void PushChoice(int task);
  int PickSection(Span span);
  bool TryNextOption(Choice& choice);
  void BumpActivity(int section);
  void Shuffle();

  const Sections& sections_;
  const Conflicts conflicts_;
  std::vector<double> priorities_;  // By buffer: the highest is tried first.
  Skyline skyline_;
  Random random_;
  int restarts_ = 0;
  std::vector<double> activity_;  // By section: recent failures.
  std::vector<Task> tasks_;
  std::vector<Choice> choices_;
  std::vector<int> options_;
};

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_SEARCH_H_
