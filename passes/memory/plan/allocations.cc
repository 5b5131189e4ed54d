#include "passes/memory/plan/allocations.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/ir/ir.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/views.h"

namespace sluice::memory {
namespace {

constexpr int kNoAllocation = -1;
constexpr int64_t kNotEnded = -1;
// For a loop whose bounds are known only at run time.
constexpr double kAssumedTrips = 16;
constexpr double kMaxRuns = 1e30;

class AllocationCollector {
 public:
  explicit AllocationCollector(Module& module)
      : module_(module),
        needs_(PlacementNeedsOf(module)),
        allocation_of_(module.function.values.size(), kNoAllocation) {
    for (const Extern& callee : module.externs) view_params_[callee.name] = ViewParams(callee);
  }

  std::vector<Allocation> Collect(bool io_in_pools) && {
    Function& function = module_.function;
    for (Param& param : function.params) {
      if (!function.IsBuffer(param.value) || param.attributes.Has(attr::kState)) continue;
      if (!io_in_pools && !param.attributes.Has(attr::kOffset)) continue;
      if (!BufferBytes(function.TypeOf(param.value)).IsConstant()) continue;
      Add(param.value, param.attributes, param.location).is_param = true;
    }
    VisitRegion(function.body, 1);
    for (const Param& param : function.params) {
      if (Allocation* allocation = Find(param.value)) SetParamLife(*allocation, param.mode);
    }
    return std::move(allocations_);
  }

 private:
  Allocation* Find(ValueId value) {
    return allocation_of_[value] == kNoAllocation ? nullptr : &allocations_[allocation_of_[value]];
  }

  Allocation& Add(ValueId value, Attributes& attributes, Location location) {
    allocation_of_[value] = static_cast<int>(allocations_.size());
    return allocations_.emplace_back(
        Allocation{.value = value,
                   .attributes = &attributes,
                   .location = location,
                   .bytes = BufferBytes(module_.function.TypeOf(value)).constant(),
                   .needs = needs_[value],
                   .from = time_,
                   .to = kNotEnded});
  }

  void VisitRegion(Region& region, double runs) {
    for (Op& op : region.ops) {
      const int64_t start = time_;
      VisitOp(op, runs);
      if (&region == &module_.function.body) NoteParamUses(start);
    }
    for (const Op& op : region.ops) {
      if (op.kind != OpKind::kAlloc && op.kind != OpKind::kConstant) continue;
      if (Allocation& allocation = *Find(op.results[0]); allocation.to == kNotEnded)
        allocation.to = time_;
    }
  }

  void VisitOp(Op& op, double runs) {
    if (op.kind == OpKind::kAlloc) {
      Add(op.results[0], op.attributes, op.location).parallel_loop = parallel_;
    } else if (op.kind == OpKind::kConstant) {
      Add(op.results[0], op.attributes, op.location).contents =
          module_.blobs[*op.attributes.Int(attr::kBlob)].bytes;
    } else if (op.kind == OpKind::kFree) {
      Find(op.views[0].buffer)->to = time_ + 1;
    } else {
      NoteUses(op, runs);
    }
    ++time_;
    if (IsLoop(op)) {
      const Expr trips = TripCount(op);
      runs *= trips.IsConstant() ? static_cast<double>(trips.constant()) : kAssumedTrips;
    } else if (op.kind == OpKind::kIf) {
      runs /= 2;
    }
    if (parallel_ == nullptr && op.kind == OpKind::kParallel) parallel_ = &op;
    for (Region& region : op.regions) VisitRegion(region, std::min(runs, kMaxRuns));
    if (parallel_ == &op) parallel_ = nullptr;
  }

  void NoteUses(const Op& op, double runs) {
    for (int i = 0; i < std::ssize(op.views); ++i) {
      Allocation* allocation = Find(op.views[i].buffer);
      if (allocation == nullptr) continue;
      const ExternParam* param = op.kind == OpKind::kCall ? view_params_[op.name][i] : nullptr;
      allocation->uses.push_back({&op, i, param, runs});
      if (allocation->is_param) params_just_used_.push_back(allocation->value);
    }
  }

  // A parameter that a loop uses is live for the whole of the loop.
  void NoteParamUses(int64_t statement_start) {
    for (const ValueId param : std::exchange(params_just_used_, {})) {
      Allocation& allocation = *Find(param);
      if (allocation.to == kNotEnded) allocation.from = statement_start;
      allocation.to = time_;
    }
  }

  // The caller writes the inputs before the first op, and reads the outputs after the last.
  void SetParamLife(Allocation& allocation, Mode mode) {
    const int64_t end = std::max<int64_t>(time_, 1);
    if (Reads(mode)) allocation.from = 0;
    allocation.to = Writes(mode) ? end : std::max<int64_t>(allocation.to, 1);
    // A parameter has no `free` to wait before, but a copy is over when its destination ends.
    for (const Use& use : allocation.uses) {
      if (use.op->kind != OpKind::kCopyAsync) continue;
      const Allocation* destination = Find(use.op->views[1].buffer);
      const bool ends = destination != nullptr && !destination->is_param;
      allocation.to = std::max(allocation.to, ends ? destination->to : end);
    }
  }

  Module& module_;
  const std::vector<PlacementNeeds> needs_;
  std::map<std::string_view, std::vector<const ExternParam*>> view_params_;
  std::vector<int> allocation_of_;
  std::vector<Allocation> allocations_;
  std::vector<ValueId> params_just_used_;
  const Op* parallel_ = nullptr;  // The outermost around the op that is being visited.
  int64_t time_ = 0;
};

}  // namespace

std::vector<Allocation> CollectAllocations(Module& module, bool io_in_pools) {
  return AllocationCollector(module).Collect(io_in_pools);
}

std::string Label(const Function& function, const Allocation& allocation) {
  constexpr size_t kMaxNameLength = 60;
  std::string name = allocation.attributes->String(attr::kName);
  if (name.empty()) return NameOf(function, allocation.value);
  if (name.size() > kMaxNameLength) name = name.substr(0, kMaxNameLength) + "...";
  return absl::StrCat(NameOf(function, allocation.value), " (\"", absl::CHexEscape(name), "\")");
}

}  // namespace sluice::memory
