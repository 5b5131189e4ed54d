#include "passes/schedule/remarks.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/analysis/schedule.h"
#include "core/analysis/walk.h"
#include "core/ir/printer.h"

namespace sluice {
namespace {

constexpr size_t kMaxBuffersNamed = 4;

std::string Count(int64_t count, const std::string& noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Reason(const Choice& choice, int64_t stages, const Target& target) {
  if (choice.requested) {
    if (stages == *choice.requested) return "as asked";
    if (choice.full_pool)
      return absl::StrCat("as deep as ", target.pools[*choice.full_pool].name, " allows");
    return absl::StrCat("as many of the ", *choice.requested, " asked for as it can use");
  }
  std::string reason =
      absl::StrCat("for about ", std::llround(choice.cost.engine), " cycles of DMA beside ",
                   std::llround(choice.cost.core), " of compute");
  if (!choice.full_pool) return reason;
  return absl::StrCat(reason, ", as deep as ", target.pools[*choice.full_pool].name, " allows");
}

std::vector<std::string> Versions(const Choice& choice, const Op& loop, const Function& function) {
  std::vector<std::string> buffers;
  for (const auto& [buffer, count] : choice.versions) {
    if (count > 1) buffers.push_back(absl::StrCat(count, " of ", NameOf(function, buffer)));
  }
  if (const size_t count = buffers.size(); count > kMaxBuffersNamed) {
    buffers.resize(kMaxBuffersNamed);
    buffers.push_back("and of " + Count(count - kMaxBuffersNamed, "more buffer"));
  }
  if (std::ranges::any_of(loop.regions[0].ops, NeedsSecondSet)) {
    buffers.emplace_back("2 sets of the inner loop's");
  }
  return buffers;
}

std::vector<std::string> Bytes(const Choice& choice, const Op& loop, const CostModel& costs,
                               const Target& target) {
  std::set<ValueId> own;
  for (const Op& op : loop.regions[0].ops) own.insert(op.results.begin(), op.results.end());
  PoolBytes bytes = choice.bytes;
  for (const auto& [buffer, count] : choice.versions) {
    if (!own.contains(buffer)) bytes[costs.PoolOf(buffer)] += costs.BytesOf(buffer);
  }
  std::vector<std::string> pools;
  for (size_t p = 0; p < bytes.size(); ++p) {
    if (bytes[p] > 0) pools.push_back(absl::StrCat(bytes[p], " bytes of ", target.pools[p].name));
  }
  return pools;
}

}  // namespace

std::string Explain(const Choice& choice, const Op& loop, const Function& function,
                    const CostModel& costs, const Target& target) {
  const int64_t stages = CountStages(choice.proposal.schedule);
  const std::vector<std::string> versions = Versions(choice, loop, function);
  const std::vector<std::string> bytes = Bytes(choice, loop, costs, target);
  return absl::StrCat("pipelined in ", Count(stages, "stage"), ", ", Reason(choice, stages, target),
                      versions.empty() ? "" : "; versions: ", absl::StrJoin(versions, ", "),
                      "; it takes ", bytes.empty() ? "no memory" : absl::StrJoin(bytes, " and "));
}

std::string WhyHeldBack(const Op& op, const std::set<ValueId>& locals,
                        const Surroundings& surroundings) {
  std::string reason = "its dependences leave no stage for it";
  WalkOp(op, [&](const Op& copy) {
    for (const View& view : copy.views) {
      if (!Writes(view.mode) || locals.contains(view.buffer) ||
          surroundings.buffers.IsParameter(view.buffer))
        continue;
      reason = absl::StrCat(NameOf(surroundings.function, view.buffer),
                            " can have no versions, as it may hold data from outside an iteration; "
                            "allocate it inside the loop");
    }
  });
  return reason;
}

void RemarkOnSynchronousCopies(const Op& loop, const CostModel& costs,
                               std::vector<Remark>& remarks) {
  const std::vector<bool> async = AsyncOps(loop, costs);
  for (size_t i = 0; i < async.size(); ++i) {
    const Op& op = loop.regions[0].ops[i];
    // A loop has remarks of its own.
    if (async[i] || Contains(op, OpKind::kFor) || Contains(op, OpKind::kParallel)) continue;
    WalkOp(op, [&](const Op& copy) {
      if (copy.kind != OpKind::kCopy || !costs.HasEngine()) return;
      const char* reason =
          !costs.EngineCanMake(copy) ? "the engine does not copy from the one pool to the other"
          : costs.IsTiny(copy)       ? "a descriptor costs more than it would hide"
                                     : "its `if` holds other work; give it one of its own";
      remarks.push_back(
          {copy.location, absl::StrCat("this copy of ", Count(costs.BytesOf(copy), "byte"),
                                       " is left synchronous: ", reason)});
    });
  }
}

}  // namespace sluice
