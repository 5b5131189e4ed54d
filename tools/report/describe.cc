#include "tools/report/describe.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/analysis/walk.h"
#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/views.h"
#include "core/pass/run_counters.h"
#include "core/tensor/codec.h"
#include "core/tensor/formula.h"
#include "tools/report/json.h"

namespace sluice {
namespace {

constexpr int64_t kMaxListedTrips = 4096;

int64_t LayerOf(const Op& op, const Module& module) {
  const int64_t layer = op.attributes.Int(attr::kLayer).value_or(-1);
  return layer >= 0 && layer < std::ssize(module.layers) ? layer : -1;
}

// Without the folder, so that the report is the same wherever the input lies.
std::string PlaceOf(const Module& module, Location location) {
  return ToUtf8(Describe({.source = std::filesystem::path(module.source).filename()}, location));
}

// -1 if only a run knows.
int64_t KnownTrips(const Op& loop) {
  const Expr trips = TripCount(loop);
  return trips.IsConstant() ? trips.constant() : -1;
}

class PlanDescriber {
 public:
  PlanDescriber(const Module& module, const Target& target, report::Report& report)
      : module_(module), function_(module.function), report_(report) {
    const std::span<const int64_t> bounds = function_.attributes.Ints(attr::kLowerBounds);
    for (size_t i = 0; i < target.pools.size(); ++i) {
      report::Pool* pool = pools_[target.pools[i].name] = report.add_pools();
      pool->set_name(target.pools[i].name);
      pool->set_size(target.pools[i].size);
      if (i < bounds.size()) pool->set_lower_bound(bounds[i]);
    }
    const std::span<const std::string> names = function_.attributes.Strings(attr::kLayerNames);
    for (const Layer& layer : module.layers) {
      const size_t index = report.layers_size();
      report::Layer* described = report.add_layers();
      if (index < names.size()) described->set_model_name(ToUtf8(names[index]));
      described->set_name(ToUtf8(layer.name));
      described->set_macs(layer.macs);
      report.set_macs(report.macs() + layer.macs);
    }
  }

  void Describe() {
    std::vector<ValueId> params;
    for (const Param& param : function_.params) {
      if (!function_.IsBuffer(param.value)) continue;
      Begin(param.value, param.attributes, param.mode == Mode::kIn ? "input" : "output");
      params.push_back(param.value);
    }
    Visit(function_.body, std::move(params));
  }

 private:
  void Begin(ValueId value, const Attributes& attributes, const char* kind) {
    const BufferType& type = function_.TypeOf(value);
    const Expr bytes = BufferBytes(type);
    const std::optional<int64_t> offset = attributes.Int(attr::kOffset);
    if (!offset || !bytes.IsConstant() || !pools_.contains(type.pool)) return;
    report::Buffer* buffer = buffers_[value] = pools_[type.pool]->add_buffers();
    const std::string name = attributes.String(attr::kName);
    buffer->set_name(ToUtf8(name.empty() ? NameOf(function_, value) : name));
    buffer->set_kind(attributes.Has(attr::kDmaState) ? "dma" : kind);
    buffer->set_offset(*offset);
    buffer->set_size(bytes.constant());
    buffer->set_slots(type.slots ? type.array.shape[0].constant() : 1);
    buffer->set_layer(-1);
    buffer->set_type(Print(function_, type.array));
    // A planner may know of a shorter life than from `alloc` to `free`.
    const std::span<const int64_t> live = attributes.Ints(attr::kLive);
    buffer->set_start(live.size() == 2 ? live[0] : time_);
    buffer->set_end(live.size() == 2 ? live[1] : 0);
  }

  void End(ValueId value, int64_t time) {
    const auto found = buffers_.find(value);
    if (found != buffers_.end() && found->second->end() == 0) found->second->set_end(time);
  }

  void Attribute(const Op& op) {
    const int64_t layer = LayerOf(op, module_);
    if (layer < 0) return;
    report::Layer* described = report_.mutable_layers(layer);
    if (described->end() == 0) described->set_start(time_);
    described->set_end(time_ + 1);
    for (const View& view : op.views) {
      const auto& listed = frames_of_.contains(view.buffer) ? frames_of_ : buffers_;
      const auto found = listed.find(view.buffer);
      if (found != listed.end() && found->second->layer() < 0) found->second->set_layer(layer);
    }
  }

  void NoteCopy(const Op& copy) {
    const auto source = buffers_.find(copy.views[0].buffer);
    const auto destination = buffers_.find(copy.views[1].buffer);
    if (source == buffers_.end() || destination == buffers_.end()) return;
    if (source->second->kind() == "constant" && destination->second->kind() == "buffer") {
      destination->second->set_kind("staged");
    }
  }

  void BeginParallel(const Op& loop) {
    parallel_ = &loop;
    for (const View& frames : loop.views) {
      if (buffers_.contains(frames.buffer)) buffers_[frames.buffer]->set_kind("frames");
    }
    if (TasksOf(loop) == 1) return;
    report::ParallelLoop& described = *report_.add_parallel_loops();
    described.set_location(PlaceOf(module_, loop.location));
    described.set_trips(KnownTrips(loop));
    described.set_tasks(TasksOf(loop));
    std::set<int64_t> layers;
    WalkOp(loop, [&](const Op& op) {
      if (op.kind == OpKind::kCall && LayerOf(op, module_) >= 0)
        layers.insert(LayerOf(op, module_));
    });
    for (const int64_t layer : layers) described.add_layers(layer);
  }

  void Visit(const Region& region, std::vector<ValueId> scope = {}) {
    for (const Op& op : region.ops) {
      if (op.kind == OpKind::kAlloc && parallel_ != nullptr) {
        // What uses a private buffer uses its frames.
        const ValueId frames =
            FramesIn(function_, *parallel_, function_.TypeOf(op.results[0]).pool);
        if (buffers_.contains(frames)) frames_of_[op.results[0]] = buffers_[frames];
      } else if (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant) {
        Begin(op.results[0], op.attributes, op.kind == OpKind::kAlloc ? "buffer" : "constant");
        scope.push_back(op.results[0]);
      }
      if (op.kind == OpKind::kFree) End(op.views[0].buffer, time_ + 1);
      if (op.kind == OpKind::kCall) Attribute(op);
      if (IsCopy(op)) NoteCopy(op);
      ++time_;
      if (op.kind == OpKind::kParallel && parallel_ == nullptr) BeginParallel(op);
      for (const Region& inner : op.regions) Visit(inner);
      if (parallel_ == &op) parallel_ = nullptr;
    }
    for (const ValueId value : scope) End(value, time_);
  }

  const Module& module_;
  const Function& function_;
  report::Report& report_;
  std::map<std::string, report::Pool*> pools_;
  std::map<ValueId, report::Buffer*> buffers_;
  std::map<ValueId, report::Buffer*> frames_of_;  // By private buffer.
  const Op* parallel_ = nullptr;  // The outermost such loop around the op being visited.
  int64_t time_ = 0;
};

bool IsGuardedCopy(const Op& op) {
  return op.kind == OpKind::kIf && op.regions[0].ops.size() == 1 && IsCopy(op.regions[0].ops[0]);
}

std::string OpText(const Function& function, const Op& op) {
  std::string text(OpName(op));
  if (IsGuardedCopy(op)) return absl::StrCat("if: ", OpText(function, op.regions[0].ops[0]));
  if (op.kind == OpKind::kCall) return absl::StrCat(text, " @", op.name);
  if (!op.results.empty()) text = absl::StrCat(NameOf(function, op.results[0]), " = ", text);
  for (size_t i = 0; i < op.views.size(); ++i) {
    absl::StrAppend(&text, i == 0 ? " " : (IsCopy(op) ? " -> " : ", "),
                    Print(function, op.views[i]));
  }
  return text;
}

void DescribeLoop(const Module& module, const Op& loop, bool pipelined, report::Loop& described) {
  described.set_location(PlaceOf(module, loop.location));
  described.set_trips(KnownTrips(loop));
  described.set_layer(-1);
  Walk(loop.regions[0], [&](const Op& op) {
    if (described.layer() < 0) described.set_layer(LayerOf(op, module));
  });
  for (const Op& op : loop.regions[0].ops) {
    if (op.kind == OpKind::kAlloc || op.kind == OpKind::kFree) continue;
    report::LoopOp* row = described.add_ops();
    row->set_text(ToUtf8(OpText(module.function, op)));
    row->set_kind(std::string(OpName(IsGuardedCopy(op) ? op.regions[0].ops[0] : op)));
    if (!pipelined || !op.attributes.Has(attr::kStage)) continue;
    row->set_stage(op.attributes.Int(attr::kStage).value_or(0));
    row->set_cluster(op.attributes.Int(attr::kCluster).value_or(0));
    described.set_stages(std::max(described.stages(), row->stage() + 1));
  }
}

// Adds to `known` the value of the loop's index in iteration `i`, and what its body's `let`s give.
ValueMap InIteration(const Op& loop, int64_t i, ValueMap known) {
  known[loop.regions[0].args[0]] = loop.scalars[0] + i * LoopStep(loop);
  for (const Op& op : loop.regions[0].ops) {
    if (op.kind != OpKind::kLet) continue;
    const Expr value = Remap(op.scalars[0], known);
    if (value.IsConstant()) known[op.results[0]] = value;
  }
  return known;
}

// The iterations of `loop` in which an op of its body runs, if that is known and they are few.
std::optional<std::vector<int64_t>> IterationsOf(const Op& loop, const Op& op,
                                                 const ValueMap& known = {}) {
  const int64_t trips = KnownTrips(loop);
  if (trips < 0 || trips > kMaxListedTrips || !loop.scalars[0].IsConstant()) return std::nullopt;
  std::vector<int64_t> iterations;
  for (int64_t i = 0; i < trips; ++i) {
    const Expr runs =
        op.kind == OpKind::kIf ? Remap(op.scalars[0], InIteration(loop, i, known)) : 1;
    if (!runs.IsConstant()) return std::nullopt;
    if (!runs.Is(0)) iterations.push_back(i);
  }
  return iterations;
}

// An innermost loop with several calls, which the planner makes only for a group.
struct GroupLoop {
  const Op* loop;
  const Op* parallel;  // Around it, with an iteration for each task; or null.
};

void FindGroupLoops(const Region& region, const Op* parallel, std::vector<GroupLoop>& loops) {
  for (const Op& op : region.ops) {
    if (!IsLoop(op) || KnownTrips(op) < 0) continue;
    if (op.kind == OpKind::kParallel) {
      if (KnownTrips(op) <= kMaxThreads) FindGroupLoops(op.regions[0], &op, loops);
      continue;
    }
    const size_t found = loops.size();
    FindGroupLoops(op.regions[0], nullptr, loops);  // It may be a time loop.
    int64_t calls = 0;
    WalkOp(op, [&](const Op& inner) { calls += inner.kind == OpKind::kCall ? 1 : 0; });
    if (calls > 1 && loops.size() == found) loops.push_back({&op, parallel});
  }
}

void DescribeGroup(const Module& module, const GroupLoop& found, const Remark& remark,
                   report::Group& group) {
  const Op& loop = *found.loop;
  group.set_ticks(KnownTrips(loop));
  group.set_tasks(found.parallel == nullptr ? 1 : KnownTrips(*found.parallel));
  group.set_remark(ToUtf8(remark.text));
  for (const Op& op : loop.regions[0].ops) {
    WalkOp(op, [&](const Op& call) {
      if (call.kind != OpKind::kCall) return;
      report::GroupCall& described = *group.add_calls();
      described.set_kernel(ToUtf8(call.name));
      described.set_layer(LayerOf(call, module));
      for (int64_t task = 0; task < group.tasks(); ++task) {
        const ValueMap known =
            found.parallel == nullptr ? ValueMap() : InIteration(*found.parallel, task, {});
        for (const int64_t tick : IterationsOf(loop, op, known).value_or(std::vector<int64_t>()))
          described.add_ticks(task * group.ticks() + tick);
      }
    });
  }
}

// The planner's remarks on groups are in the order of their loops.
void DescribeGroups(const Module& module, const std::vector<PassRecord>& records,
                    report::Report& report) {
  std::vector<GroupLoop> loops;
  FindGroupLoops(module.function.body, nullptr, loops);
  auto next = loops.begin();
  for (const PassRecord& record : records) {
    for (const Remark& remark : record.remarks) {
      if (remark.kind != Remark::Kind::kGroup) continue;
      next = std::find_if(next, loops.end(), [&](const GroupLoop& found) {
        return PlaceOf(module, found.loop->location) == PlaceOf(module, remark.location);
      });
      if (next == loops.end()) return;
      DescribeGroup(module, *next++, remark, *report.add_groups());
    }
  }
}

void DescribeRemark(const Module& module, const std::string& pass, const Remark& remark,
                    report::Remark& described) {
  described.set_pass(pass);
  described.set_location(PlaceOf(module, remark.location));
  described.set_text(ToUtf8(remark.text));
}

void SetCounters(const RunCounters& counters, google::protobuf::Message& message) {
  for (const auto& [name, counter] : kRunCounters) {
    message.GetReflection()->SetInt64(
        &message, message.GetDescriptor()->FindFieldByName(std::string(name)), counters.*counter);
  }
}

}  // namespace

void DescribePlan(const Module& planned, const Target& target, report::Report& report) {
  PlanDescriber(planned, target, report).Describe();
}

void DescribeSchedule(const Module& scheduled, const std::vector<PassRecord>& records,
                      bool pipelined, report::Report& report) {
  std::map<std::string, std::vector<const Remark*>> reasons;
  for (const PassRecord& record : records) {
    for (const Remark& remark : record.remarks) {
      if (remark.kind == Remark::Kind::kWarning) continue;
      DescribeRemark(scheduled, record.name, remark, *report.add_remarks());
      if (record.step == "schedule")
        reasons[PlaceOf(scheduled, remark.location)].push_back(&remark);
    }
  }
  // The ops of one operator share a location. The scheduler's remarks on its loops come first, the
  // inner loops' before the outer.
  for (auto& [location, remarks] : reasons) {
    std::ranges::stable_partition(
        remarks, [](const Remark* remark) { return remark->kind == Remark::Kind::kLoop; });
  }
  std::map<std::string, size_t> used;
  const auto visit = [&](const auto& self, const Region& region) -> void {
    for (const Op& op : region.ops) {
      report::Loop* loop = op.kind == OpKind::kFor ? report.add_loops() : nullptr;
      for (const Region& inner : op.regions) self(self, inner);
      if (loop == nullptr) continue;
      DescribeLoop(scheduled, op, pipelined, *loop);
      const std::vector<const Remark*>& here = reasons[loop->location()];
      const size_t next = used[loop->location()]++;
      if (next < here.size()) loop->set_remark(ToUtf8(here[next]->text));
      if (!pipelined) loop->set_remark("left alone: --no-pipeline");
    }
  };
  visit(visit, scheduled.function.body);
  DescribeGroups(scheduled, records, report);
}

void DescribeKernels(const Module& scheduled, const std::vector<PassRecord>& records,
                     report::Report& report) {
  std::set<std::string> fallbacks;
  for (const PassRecord& record : records) {
    for (const Remark& remark : record.remarks) {
      if (remark.kind == Remark::Kind::kFallback)
        fallbacks.insert(PlaceOf(scheduled, remark.location));
    }
  }
  const auto visit = [&](const auto& self, const Region& region, const Op* loop,
                         double entries) -> void {
    for (const Op& op : region.ops) {
      const Expr trips = loop == nullptr ? 1 : TripCount(*loop);
      double runs = trips.IsConstant() ? entries * trips.constant() : entries;
      if (loop != nullptr && op.kind == OpKind::kIf && op.regions[1].ops.empty()) {
        if (const auto iterations = IterationsOf(*loop, op)) runs = entries * iterations->size();
      }
      for (const Region& inner : op.regions) self(self, inner, IsLoop(op) ? &op : nullptr, runs);
      if (op.kind != OpKind::kCall || LayerOf(op, scheduled) < 0) continue;
      report::Layer& layer = *report.mutable_layers(LayerOf(op, scheduled));
      layer.set_estimated_cycles(static_cast<int64_t>(std::min<double>(
          layer.estimated_cycles() + runs * CallCycles(scheduled, op), kMaxCycles)));
      if (fallbacks.contains(PlaceOf(scheduled, op.location))) layer.set_fallback(true);
    }
  };
  visit(visit, scheduled.function.body, nullptr, 1);
}

void DescribeFloats(const Module& source, report::Report& report) {
  const tensor::Decoder decoder(source);
  Walk(source.function.body, [&](const Op& op) {
    const int64_t layer = LayerOf(op, source);
    if (!tensor::IsTensorOp(op) || layer < 0 || layer >= report.layers_size()) return;
    const absl::StatusOr<tensor::AnyOperator> decoded = decoder.DecodeAny(op);
    if (decoded.ok() && tensor::ComputesInFloat(*decoded))
      report.mutable_layers(layer)->set_computes_in_float(true);
  });
}

void DescribeWarnings(const Module& module, const std::string& pass,
                      const std::vector<Remark>& remarks, report::Report& report) {
  for (const Remark& remark : remarks) {
    if (remark.kind == Remark::Kind::kWarning)
      DescribeRemark(module, pass, remark, *report.add_warnings());
  }
}

void DescribeRun(const RunResult& result, const Target& target, report::Report& report) {
  report::Run& run = *report.mutable_run();
  SetCounters(result.total, run);
  run.set_has_packets(target.triple.starts_with("hexagon"));
  run.set_stack_bytes(result.stack_bytes);
  run.set_peak_macs_per_cycle(target.macs_per_cycle * std::max<int64_t>(report.threads(), 1));
  if (!target.dma_engines.empty())
    run.set_dma_bytes_per_cycle(target.dma_engines[0].bytes_per_cycle);
  for (int i = 0; i < report.layers_size() && i < std::ssize(result.layers); ++i) {
    SetCounters(result.layers[i], *report.mutable_layers(i));
  }
  if (report.layers_size() == 1 && result.layers.empty())  // The code has no marks.
    SetCounters(result.total, *report.mutable_layers(0));
  constexpr std::array kKinds = {"compute", "stall", "copy", "fork"};
  for (const TraceEvent& event : result.trace) {
    report::Event* described = run.add_timeline();
    described->set_kind(kKinds[static_cast<size_t>(event.kind)]);
    described->set_start(event.start);
    described->set_end(event.start + event.cycles);
    described->set_layer(event.layer < report.layers_size() ? event.layer : -1);
    described->set_bytes(event.bytes);
    described->set_thread(event.thread);
  }
}

void DescribeMeasured(const std::vector<int64_t>& cycles, report::Report& report) {
  report.mutable_run()->set_measured_cycles(std::reduce(cycles.begin(), cycles.end()));
  for (int i = 0; i < report.layers_size() && i < std::ssize(cycles); ++i) {
    report.mutable_layers(i)->set_measured_cycles(cycles[i]);
  }
}

}  // namespace sluice
