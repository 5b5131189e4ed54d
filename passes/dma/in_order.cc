#include "passes/dma/in_order.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/ir/build.h"
#include "core/ir/diagnostic.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "passes/dma/split.h"

namespace sluice::dma {
namespace {

using Ops = std::vector<Op>;

// The core copies this much in less time than a descriptor takes to start.
constexpr int64_t kSmallCopyBytes = 64;
// A wait that leaves more groups than this in flight leaves this many.
constexpr int64_t kMaxGroupsInFlight = 2 * kMaxStages;

// Counts of descriptors, at one point of the program. All start at 0.
using Counts = std::vector<Expr>;
constexpr size_t kSubmitted = 0;
constexpr size_t kEnded = 1;  // As far as the program has seen.

// A queue's part of the counts: where its newest copy ends, then its groups, newest first.
struct Queue {
  size_t newest_copy = 0;
  int64_t groups = 0;

  size_t Group(int64_t age) const { return newest_copy + 1 + age; }
};

// Which of the counts a loop or a branch may change.
using Changed = std::set<size_t>;

Expr Exceeds(const Expr& a, const Expr& b) {
  const Expr difference = a - b;
  if (difference.IsConstant()) return difference.constant() > 0 ? 1 : 0;
  return Less(b, a);
}

const Pool* PoolOf(const Function& function, const Target& target, const View& view) {
  return target.FindPool(function.TypeOf(view.buffer).pool);
}

// Whether the engine, rather than the core, makes this copy.
absl::StatusOr<bool> GoesByDma(const Module& module, const Target& target, const Op& copy) {
  const Pool* from = PoolOf(module.function, target, copy.views[0]);
  const Pool* to = PoolOf(module.function, target, copy.views[1]);
  if (from == nullptr || to == nullptr) {
    return ErrorAt(module, copy.location,
                   "a buffer of this copy is in none of the target's pools; run plan-memory first");
  }
  const bool engine_can = !target.dma_engines.empty() && from->dma.read && to->dma.write;
  const bool core_can = from->core.read && to->core.write;
  if (!engine_can && !core_can) {
    return ErrorAt(
        module, copy.location,
        absl::StrCat("neither the core nor DMA can copy from ", from->name, " to ", to->name));
  }
  if (!engine_can || !core_can) return engine_can;
  if (IsMoveWithinBuffer(copy)) return false;
  const Expr bytes = ViewBytes(LayoutOf(module.function, copy.views[0]));
  const bool small = bytes.IsConstant() && bytes.constant() <= kSmallCopyBytes;
  const bool slow_for_core = from->scalar_access_cycles > 0 || to->scalar_access_cycles > 0;
  return copy.kind == OpKind::kCopyAsync || !small || slow_for_core;
}

class Lowering {
 public:
  Lowering(Module& module, const Target& target, const EngineCalls& calls, ValueId state,
           bool uses_engine)
      : module_(module),
        function_(module.function),
        target_(target),
        calls_(calls),
        uses_engine_(uses_engine),
        state_(state < 0 ? View() : WholeView(function_, state, Mode::kIn)) {
    Walk(function_.body, [&](const Op& op) {
      if (op.kind != OpKind::kWait) return;
      int64_t& groups = queues_[QueueOf(op)].groups;
      groups = std::max(groups, Age(op) + 1);
    });
    for (auto& [id, queue] : queues_) {
      queue.newest_copy = counts_.size();
      counts_.resize(queue.Group(queue.groups));
    }
  }

  void LowerRegion(Region& region) {
    Ops lowered;
    for (Op& op : region.ops) Lower(std::move(op), lowered);
    region.ops = std::move(lowered);
  }

 private:
  static int64_t Age(const Op& wait) { return std::min(WaitCount(wait), kMaxGroupsInFlight); }

  // Null if nothing waits on it.
  const Queue* FindQueue(const Op& op) const {
    const auto found = queues_.find(QueueOf(op));
    return found == queues_.end() ? nullptr : &found->second;
  }

  void Lower(Op op, Ops& out) {
    location_ = op.location;
    switch (op.kind) {
      case OpKind::kCopy:
      case OpKind::kCopyAsync:
        return LowerCopy(op, out);
      case OpKind::kCommit:
        return LowerCommit(op);
      case OpKind::kWait:
        return LowerWait(op, out);
      case OpKind::kAbortIf:
        return LowerAbort(std::move(op), out);
      case OpKind::kFree:
        // The state block must outlast the waits that are added before an abort.
        if (op.views[0].buffer == state_.buffer) return;
        break;
      case OpKind::kFor:
      case OpKind::kIf:
        Thread(op, ChangedBy(op), [&](size_t i) { LowerRegion(op.regions[i]); });
        break;
      case OpKind::kParallel:
        LowerTasks(op, out);
        break;
      default:
        break;
    }
    out.push_back(std::move(op));
  }

  // A task may run on the caller's thread, so each iteration starts a new chain, and so does what
  // comes after the loop.
  void LowerTasks(Op& loop, Ops& out) {
    EndChain(out);
    Region& body = loop.regions[0];
    const View callers = state_;
    if (state_.buffer >= 0) state_ = StateOfTask(loop);
    LowerRegion(body);
    EndChain(body.ops);
    state_ = callers;
  }

  void EndChain(Ops& out) {
    CallWait(counts_[kSubmitted], out);
    std::ranges::fill(counts_, 0);
  }

  View StateOfTask(const Op& loop) const {
    const DmaEngine& engine = target_.dma_engines[0];
    const Expr distance = Expr::Value(loop.regions[0].args[0]) - loop.scalars[0];
    const int64_t step = LoopStep(loop);
    const Expr task = Mod(Div(step > 0 ? distance : 0 - distance, std::abs(step)), TasksOf(loop));
    const Expr bytes = BufferBytes(function_.TypeOf(state_.buffer));
    return {state_.buffer,
            ArrayType{ElementType::kI8, {bytes}},
            {{task * RoundUp(engine.state_bytes, engine.state_align), engine.state_bytes}}};
  }

  void LowerCopy(const Op& copy, Ops& out) {
    if (!*GoesByDma(module_, target_, copy)) {
      out.push_back(MakeCopy(copy.views[0], copy.views[1], location_));
      return;
    }
    Submit(copy, SplitCopy(copy.views[0], copy.views[1], target_.dma_engines[0], function_), out);
    if (copy.kind == OpKind::kCopy) {
      Await(counts_[kSubmitted], out);
    } else if (const Queue* queue = FindQueue(copy)) {
      counts_[queue->newest_copy] = counts_[kSubmitted];
    }
  }

  void LowerCommit(const Op& commit) {
    const Queue* queue = FindQueue(commit);
    if (queue == nullptr) return;
    for (int64_t age = queue->groups - 1; age >= 0; --age) {
      counts_[queue->Group(age)] = counts_[queue->Group(age) - 1];
    }
  }

  void LowerWait(const Op& wait, Ops& out) {
    const Queue& queue = *FindQueue(wait);
    Await(counts_[queue.Group(Age(wait))], out);
    for (int64_t age = Age(wait); age < queue.groups; ++age) counts_[queue.Group(age)] = 0;
  }

  void LowerAbort(Op abort, Ops& out) {
    Ops drain;
    CallWait(counts_[kSubmitted], drain);
    if (!drain.empty()) out.push_back(MakeIf(abort.scalars[0], std::move(drain), {}, location_));
    out.push_back(std::move(abort));
  }

  void Submit(const Op& copy, const std::vector<TransferNode>& nodes, Ops& out) {
    for (const TransferNode& node : nodes) {
      if (node.kind == TransferNode::Kind::kTransfer) {
        CallCopy(copy, node.transfer, out);
        continue;
      }
      Op op = node.kind == TransferNode::Kind::kRepeat
                  ? MakeFor(node.index, 0, node.value, 1, {}, location_)
                  : MakeIf(node.value, {}, {}, location_);
      Thread(op, {kSubmitted, kEnded}, [&](size_t i) {
        Submit(copy, i == 0 ? node.body : node.otherwise, op.regions[i].ops);
      });
      out.push_back(std::move(op));
    }
  }

  void CallCopy(const Op& copy, const Transfer& transfer, Ops& out) {
    const Expr number = counts_[kSubmitted];
    Await(number + 1 - target_.dma_engines[0].ring_descriptors, out);  // Frees a slot of the ring.
    calls_.Submit({module_, out, location_}, state_, number, copy, transfer);
    counts_[kSubmitted] = number + 1;
  }

  Expr HasNotEnded(const Expr& count) const {
    if (count.IsConstant() && count.constant() <= 0) return 0;
    return Exceeds(count, counts_[kEnded]);
  }

  void CallWait(const Expr& count, Ops& out) {
    const Expr needed = HasNotEnded(count);
    if (needed.Is(0) || !uses_engine_) return;
    Ops ops;
    const Expr status = calls_.Wait({module_, ops, location_}, state_, count, counts_[kSubmitted]);
    ops.push_back(MakeAbortIf(status, location_));
    if (needed.IsConstant()) {
      out.insert(out.end(), ops.begin(), ops.end());
    } else {
      out.push_back(MakeIf(needed, std::move(ops), {}, location_));
    }
  }

  // Waits for the first `count` descriptors, and remembers it.
  void Await(const Expr& count, Ops& out) {
    const Expr needed = HasNotEnded(count);
    if (needed.Is(0)) return;
    CallWait(count, out);
    if (needed.IsConstant() || count == counts_[kSubmitted]) {
      counts_[kEnded] = count;
    } else {
      const ValueId ended = function_.AddScalar("ended");
      out.push_back(MakeLet(ended, Max(counts_[kEnded], count), location_));
      counts_[kEnded] = Expr::Value(ended);
    }
  }

  Changed ChangedBy(const Op& parent) const {
    Changed changed;
    const auto visit = [&](const Op& op) {
      if (op.kind == OpKind::kParallel) {
        for (size_t count = 0; count < counts_.size(); ++count) changed.insert(count);
      }
      if (IsCopy(op)) changed.insert({kSubmitted, kEnded});
      if (op.kind == OpKind::kWait) changed.insert(kEnded);
      if (op.kind != OpKind::kCopyAsync && op.kind != OpKind::kCommit) return;
      const Queue* queue = FindQueue(op);
      if (queue == nullptr) return;
      if (op.kind == OpKind::kCopyAsync) {
        changed.insert(queue->newest_copy);
      } else {
        for (int64_t age = 0; age < queue->groups; ++age) changed.insert(queue->Group(age));
      }
    };
    for (const Region& region : parent.regions) Walk(region, visit);
    return changed;
  }

  Expr Define(size_t count, std::vector<ValueId>& values) {
    const char* name = count == kSubmitted ? "submitted" : count == kEnded ? "ended" : "group";
    return Expr::Value(values.emplace_back(function_.AddScalar(name)));
  }

  // Fills each region of a loop or a branch, and passes the counts through them.
  void Thread(Op& op, const Changed& changed, absl::FunctionRef<void(size_t)> fill) {
    const Counts before = counts_;
    for (size_t i = 0; i < op.regions.size(); ++i) {
      Region& region = op.regions[i];
      if (op.kind == OpKind::kFor) {
        for (const size_t count : changed) {
          op.scalars.push_back(before[count]);
          counts_[count] = Define(count, region.args);
        }
      }
      fill(i);
      for (const size_t count : changed) region.yields.push_back(counts_[count]);
      counts_ = before;
    }
    for (const size_t count : changed) counts_[count] = Define(count, op.results);
  }

  Module& module_;
  Function& function_;
  const Target& target_;
  const EngineCalls& calls_;
  const bool uses_engine_;
  View state_;  // Of the engine that runs these copies, if it has one.
  std::map<int64_t, Queue> queues_;
  Counts counts_ = {0, 0};
  Location location_;
};

// Makes a `for` of each parallel loop that has one task, so that its descriptors go on being
// counted from one iteration to the next. Its buffers move from its frames to the same bytes of the
// pools.
void SerialiseSingleTasks(Function& function) {
  std::map<ValueId, int64_t> offsets;
  WalkMutable(function.body, [&](Op& op) {
    if (op.kind == OpKind::kAlloc)
      offsets[op.results[0]] = op.attributes.Int(attr::kOffset).value_or(0);
    if (op.kind != OpKind::kParallel || TasksOf(op) > 1) return;
    WalkMutable(op.regions[0], [&](Op& inner) {
      if (inner.kind != OpKind::kAlloc) return;
      const ValueId frames = FramesIn(function, op, function.TypeOf(inner.results[0]).pool);
      const std::optional<int64_t> offset = inner.attributes.Int(attr::kOffset);
      if (frames >= 0 && offset) inner.attributes.Set(attr::kOffset, offsets[frames] + *offset);
    });
    op.kind = OpKind::kFor;
    op.views.clear();
    op.attributes.Erase(attr::kTasks);
  });
}

}  // namespace

absl::Status LowerInOrder(Module& module, const Target& target, const EngineCalls& calls) {
  ValueId state = -1;
  bool uses_engine = false;
  absl::Status status;
  Walk(module.function.body, [&](const Op& op) {
    if (op.kind == OpKind::kAlloc && op.attributes.Has(attr::kDmaState)) state = op.results[0];
    if (!IsCopy(op)) return;
    const absl::StatusOr<bool> by_dma = GoesByDma(module, target, op);
    status.Update(by_dma.status());
    uses_engine |= by_dma.value_or(false);
    if (uses_engine && calls.NeedsState() && state < 0) {
      status.Update(ErrorAt(module, op.location,
                            "the DMA engine has no state block yet; run plan-memory first"));
    }
  });
  SLUICE_RETURN_IF_ERROR(status);
  SerialiseSingleTasks(module.function);
  Lowering(module, target, calls, state, uses_engine).LowerRegion(module.function.body);
  return absl::OkStatus();
}

}  // namespace sluice::dma
