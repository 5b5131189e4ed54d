// Networks go through the planner and the passes below it. They must then be free of hazards, pass
// the proof against their source, and give its results.

#include <algorithm>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/check/check.h"
#include "core/check/values/against.h"
#include "core/interp/interpreter.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/tiling.h"
#include "core/ir/verifier.h"
#include "gtest/gtest.h"
#include "passes/memory/plan/plan_memory.h"
#include "passes/pipeline/insert_waits.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/prefetch.h"
#include "passes/planner/shrink.h"
#include "passes/planner/tile.h"
#include "passes/schedule/schedule.h"

namespace sluice::planner {
namespace {

struct Image {
  std::string name;
  int rows = 0;
  int width = 0;
};

struct Shape {
  int step = 1;
  int span = 3;
  int pad = 1;
  int divisor = 1;
  int granule = 1;
  int align = 1;
};

// Filters see images as rows, and the other calls as bytes.
class Network {
 public:
  Network(int rows, int width) : input_{"%in", rows, width} {}

  const Image& input() const { return input_; }

  Image Filter(const Image& x, int width, Shape s = {}) {
    const Image y = Alloc(static_cast<int>(DivideUp(int64_t{x.rows} * s.divisor, s.step)), width);
    absl::SubstituteAndAppend(
        &externs_,
        "extern @filter$0(in i8[?, $1] {window0 = [0, $3, $4, $5, $6]}, out i8[?, $2] align $8 "
        "{window0 = [0, 1, 1, 0, 1]}, index {tile_start = 0}, scratch i8[8]) "
        "{granules = [$7], cycles = 5, x_rows = $9}\n",
        count_, x.width, width, s.step, s.span, s.pad, s.divisor, s.granule, s.align, x.rows);
    absl::SubstituteAndAppend(
        &body_, "%s$0 = alloc i8[8]\ncall @filter$0($1, $2, 0, %s$0) {axes = [$3], cycles = $4}\n",
        count_, x.name, y.name, y.rows, y.rows * y.width);
    return y;
  }

  Image Sum(const Image& a, const Image& b) {
    const Image y = Alloc(a.rows, a.width);
    AddSum(a, b, y.name);
    return y;
  }

  Image Total(const Image& x) {
    const Image y = Alloc(1, 4);
    absl::SubstituteAndAppend(&body_,
                              "fill 0 -> $1\ncall @total(($0 as i8[$2]), $1[0]) {axes = [$2]}\n",
                              x.name, y.name, x.rows * x.width);
    return y;
  }

  Module Finish(const Image& output) {
    AddSum(output, output, "%out");
    const std::string text =
        absl::Substitute("$0func @f(in %in: i8[$1, $2] far, out %out: i8[$3, $4] far) {\n$5}\n",
                         externs_, input_.rows, input_.width, output.rows, output.width, body_);
    const absl::StatusOr<Module> module = ParseModule(text, "net.sir");
    EXPECT_TRUE(module.ok()) << module.status() << text;
    return module.value_or(Module{});
  }

 private:
  Image Alloc(int rows, int width) {
    const std::string name = absl::StrCat("%t", ++count_);
    absl::SubstituteAndAppend(&body_, "$0 = alloc i8[$1, $2]\n", name, rows, width);
    return {name, rows, width};
  }

  void AddSum(const Image& a, const Image& b, const std::string& result) {
    absl::SubstituteAndAppend(
        &body_, "call @sum(($0 as i8[$3]), ($1 as i8[$3]), ($2 as i8[$3])) {axes = [$3]}\n", a.name,
        b.name, result, a.rows * a.width);
  }

  Image input_;
  std::string externs_ = absl::Substitute(
      "extern @sum(in i8[?] $0, in i8[?] $0, out i8[?] inplace(0, 1) $0) {cycles = 5}\n"
      "extern @total(in i8[?] $0, inout i8[4]) {cycles = 5}\n",
      "{window0 = [0, 1, 1, 0, 1]}");
  std::string body_;
  int count_ = 0;
};

uint8_t* Bytes(intptr_t address) { return reinterpret_cast<uint8_t*>(address); }

Kernel Resolve(const Extern& callee) {
  if (callee.name == "sum") {
    return [](std::span<const intptr_t> a) {
      for (int i = 0; i < a[5]; ++i) Bytes(a[4])[i] = Bytes(a[0])[i] + 2 * Bytes(a[2])[i];
      return 0;
    };
  }
  if (callee.name == "total") {
    return [](std::span<const intptr_t> a) {
      uint8_t* total = Bytes(a[2]);
      for (int i = 0; i < a[1]; ++i) {
        std::rotate(total, total + 1, total + 4);
        total[0] += 3 * total[1] + Bytes(a[0])[i];
      }
      return 0;
    };
  }
  return [w = WindowsOf(callee.params[0])[0], from = callee.params[0].shape[1],
          to = callee.params[1].shape[1],
          all_rows = *callee.attributes.Int("x_rows")](std::span<const intptr_t> a) {
    const auto row_of = [&](int64_t point, int64_t tap) {
      return DivideDown(point * w.step - w.pad + tap, w.divisor);
    };
    const int64_t first = a[1] == all_rows ? 0 : std::max<int64_t>(row_of(a[4], 0), 0);
    for (int64_t row = 0; row < a[3]; ++row) {
      const int64_t top = std::max<int64_t>(row_of(a[4] + row, 0) - first, 0);
      const int64_t end = std::min(row_of(a[4] + row, w.span - 1) + 1 - first, a[1]);
      uint32_t hash = 0;
      for (int64_t i = top * from; i < end * from; ++i) hash = hash * 31 + Bytes(a[0])[i];
      for (int64_t i = 0; i < to; ++i) Bytes(a[2])[row * to + i] = (hash = hash * 33 + 1) >> 8;
    }
    return 0;
  };
}

constexpr Access kAll = {true, true};
constexpr int64_t kPlenty = 1 << 24;
constexpr int64_t kThreads = 6;

Target OneMemory(int64_t bytes = kPlenty) {
  return {.threads = kThreads, .pools = {{.name = "far", .size = bytes, .core = kAll}}};
}

Target WithDma(int64_t fast_bytes) {
  return {.threads = kThreads,
          .pools = {{.name = "near", .size = fast_bytes, .align = 8, .core = kAll, .dma = kAll},
                    {.name = "far", .size = kPlenty, .core = kAll, .dma = kAll}},
          .dma_engines = {{.state_pool = "far", .descriptor_cycles = 4, .issue_cycles = 2}}};
}

struct Planned {
  bool fits = false;
  int64_t far_bytes = 0;
  int64_t tasks = 1;  // The most of any loop.
  std::string remarks;

  bool Says(const char* words) const { return absl::StrContains(remarks, words); }
};

Planned PlanAndRun(const Module& source, const Target& target, const Goals& goals) {
  PassContext context = {target, goals};
  Module module = source;
  absl::Status status = goals.optimize_memory ? Shrink(module, context) : absl::OkStatus();
  for (const PassFunction pass :
       {Tile, ScheduleLoops, PipelineLoops, Prefetch, InsertWaits, memory::PlanMemory}) {
    if (status.ok()) status = Verify(module);
    if (status.ok()) status = pass(module, context);
  }
  if (absl::IsResourceExhausted(status)) return {};
  if (status.ok()) status = Check(module, target);
  const absl::StatusOr<Agreement> proof = status.ok() ? CheckAgainst(module, source) : status;
  EXPECT_TRUE(proof.ok() && !proof->obstacle) << proof.status() << "\n" << Print(module);
  if (!proof.ok()) return {};
  const std::vector<Argument> arguments = *NoiseArguments(source, {}, 1);
  EXPECT_TRUE(
      Interpret(module, arguments, {.completion = Completion::kRandom, .resolver = Resolve}) ==
      Interpret(source, arguments, {.resolver = Resolve}))
      << Print(module);

  Planned planned = {.fits = true, .tasks = MostTasks(module.function)};
  for (const Remark& remark : context.remarks) {
    absl::StrAppend(&planned.remarks, remark.text, "\n");
    if (remark.text.starts_with("far: ")) planned.far_bytes = std::stoll(remark.text.substr(5));
  }
  return planned;
}

int64_t LeastBytes(const Module& module) {
  return PlanAndRun(module, OneMemory(), {.optimize_memory = true}).far_bytes;
}

TEST(Groups, KeepThreeRowsBetweenFilters) {
  Network net(40, 100);
  const Image last = net.Filter(net.Filter(net.Filter(net.input(), 100), 100), 100);
  // The last filter's row, which the sum takes at once, and the scratch.
  EXPECT_EQ(LeastBytes(net.Finish(last)), 2 * 300 + 100 + 8);
}

TEST(Groups, SpanAResidualBranchAndEndInATotal) {
  Network net(40, 100);
  const Image trunk = net.Filter(net.input(), 100);
  const Image sum = net.Sum(trunk, net.Filter(net.Filter(trunk, 100), 100));
  EXPECT_LE(LeastBytes(net.Finish(net.Total(net.Filter(sum, 100, {.step = 2})))), 11 * 100 + 20);
}

TEST(Groups, TakeTallerBandsInMoreMemory) {
  Network net(60, 100);
  const Module module = net.Finish(net.Filter(net.Filter(net.input(), 100), 100));
  const auto ticks = [&](int64_t capacity) {
    const Planned planned = PlanAndRun(module, OneMemory(capacity), {});
    return std::stoi(planned.remarks.substr(planned.remarks.find("runs in ") + 8));
  };
  EXPECT_EQ(ticks(408), 61);
  EXPECT_LE(ticks(2400), 9);
  EXPECT_FALSE(PlanAndRun(module, OneMemory(407), {}).fits);
  EXPECT_FALSE(PlanAndRun(module, OneMemory(12008), {}).Says("a group"));
}

TEST(Groups, KeepTensorsOutOfTheMainPoolAndArePipelined) {
  Network net(200, 100);
  const Module module = net.Finish(net.Filter(net.Filter(net.input(), 100), 100));
  const Planned planned = PlanAndRun(module, WithDma(4000), {});
  EXPECT_EQ(planned.far_bytes, 0);
  EXPECT_TRUE(planned.Says("pipelined in 2 stages")) << planned.remarks;
}

TEST(Groups, AreSharedAmongTasksWithSeams) {
  Network net(200, 100);
  const Module module = net.Finish(net.Filter(net.Filter(net.input(), 100), 100));
  Target target = WithDma(12000);
  target.dma_engines[0].bytes_per_cycle = 8;
  const Planned planned = PlanAndRun(module, target, {.threads = 4});
  EXPECT_EQ(planned.far_bytes, 0);
  EXPECT_TRUE(planned.Says("a group of 3 calls")) << planned.remarks;
  EXPECT_TRUE(planned.Says("which 4 tasks share by rows")) << planned.remarks;
}

TEST(Groups, LeaveWorkThatIsCheaperThanAForkOnOneThread) {
  Network net(40, 100);
  const Module module = net.Finish(net.Filter(net.input(), 100));
  Target target = OneMemory();
  EXPECT_EQ(PlanAndRun(module, target, {.threads = 4}).tasks, 4);
  target.fork_cycles = 3000;
  const Planned planned = PlanAndRun(module, target, {.threads = 4});
  EXPECT_EQ(planned.tasks, 1);
  EXPECT_TRUE(planned.Says("@filter1 stays on one thread")) << planned.remarks;
}

TEST(Groups, ShareWholeCallsOfABlockInNoMoreMemory) {
  Network net(40, 100);
  Module module = net.Finish(net.Sum(net.input(), net.input()));
  module.function.body.ops.back().attributes.Set(attr::kCycles, int64_t{4000});
  const Planned alone =
      PlanAndRun(module, OneMemory(), {.optimize_memory = true, .io_in_pools = true});
  const Planned shared =
      PlanAndRun(module, OneMemory(), {.optimize_memory = true, .io_in_pools = true, .threads = 4});
  EXPECT_TRUE(shared.Says("is computed in place")) << shared.remarks;
  EXPECT_EQ(shared.tasks, 4);
  EXPECT_EQ(shared.far_bytes, alone.far_bytes);
}

TEST(Groups, SayWhyTheyEnd) {
  Network net(40, 100);
  const Image total = net.Total(net.Filter(net.input(), 100));
  const Planned planned = PlanAndRun(net.Finish(total), OneMemory(), {.optimize_memory = true});
  EXPECT_TRUE(planned.Says("It leaves out @sum after it, as %t2 is not written row by row"))
      << planned.remarks;
}

TEST(Groups, TakeAnAlignedInputThatIsInAPool) {
  Network net(40, 96);
  Module module = net.Finish(net.Filter(net.Filter(net.input(), 96), 96));
  for (Extern& callee : module.externs) callee.params[0].align = 8;
  const Goals goals = {.optimize_memory = true, .io_in_pools = true};
  EXPECT_LT(PlanAndRun(module, OneMemory(), goals).far_bytes, 48 * 96);
}

TEST(Groups, ShrinkATensorThatNamesTheFastPool) {
  Network net(200, 100);
  Module module = net.Finish(net.Filter(net.input(), 100));
  module.function.TypeOf(module.function.body.ops[0].results[0]).pool = "near";
  EXPECT_TRUE(PlanAndRun(module, WithDma(4000), {}).fits);
}

TEST(Groups, LeaveAnEmptyTensorAlone) {
  Network net(40, 100);
  const Module module = net.Finish(net.Filter(net.Filter(net.input(), 0), 100));
  EXPECT_TRUE(PlanAndRun(module, OneMemory(), {.optimize_memory = true}).fits);
}

Module RandomNetwork(std::mt19937& random) {
  const auto pick = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  const auto rarely = [&](int low, int high) { return pick(0, 4) == 0 ? pick(low, high) : 1; };
  Network net(pick(4, 50), 4 * pick(1, 12));
  std::vector<Image> images = {net.input()};
  for (int layers = pick(2, 8); layers > 0; --layers) {
    const Image x = images[images.size() - std::min<size_t>(rarely(2, 2), images.size())];
    const Image other = images[random() % images.size()];
    const int span = pick(1, 5);
    const Shape shape = {.step = rarely(2, 3),
                         .span = span,
                         .pad = pick(0, 4) == 0 ? pick(-2, 6) : span / 2,
                         .divisor = x.rows < 30 ? rarely(2, 3) : 1,
                         .granule = rarely(2, 5),
                         .align = pick(0, 4) == 0 ? 8 : 1};
    const bool sums = other.rows == x.rows && other.width == x.width && pick(0, 2) > 0;
    images.push_back(sums ? net.Sum(x, other)
                          : net.Filter(x, pick(0, 1) == 0 ? x.width : pick(1, 50), shape));
  }
  return net.Finish(pick(0, 3) == 0 ? net.Total(images.back()) : images.back());
}

TEST(Groups, KeepTheMeaningOfRandomNetworks) {
  int in_least_memory = 0;
  int within_a_capacity = 0;
  int with_dma = 0;
  for (uint32_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    std::mt19937 random(seed);
    const Module module = RandomNetwork(random);
    const bool io_in_pools = seed % 2 == 0;
    const Planned least =
        PlanAndRun(module, OneMemory(), {.optimize_memory = true, .io_in_pools = io_in_pools});
    ASSERT_TRUE(least.fits);
    const int64_t capacity = least.far_bytes + static_cast<int64_t>(random() % 1000);
    in_least_memory += least.Says("a group");
    within_a_capacity +=
        PlanAndRun(module, OneMemory(capacity), {.io_in_pools = io_in_pools}).Says("a group");
    with_dma += PlanAndRun(module, WithDma(int64_t{256} << seed % 4), {.pipeline = seed % 5 != 0})
                    .Says("a group");
  }
  EXPECT_GT(in_least_memory, 150);
  EXPECT_GT(within_a_capacity, 50);
  EXPECT_GT(with_dma, 100);
}

TEST(Groups, KeepTheMeaningOfRandomNetworksOnThreads) {
  int with_slabs = 0;
  int with_dma = 0;
  for (uint32_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    std::mt19937 random(seed);
    Module module = RandomNetwork(random);
    for (Op& op : module.function.body.ops) {
      if (op.kind == OpKind::kCall) op.attributes.Set(attr::kCycles, 4 * CallCycles(module, op));
    }
    const int64_t threads = 2 + seed % (kThreads - 1);
    Target target = WithDma(int64_t{512} << seed % 6);
    target.fork_cycles = int64_t{seed % 3} * 400;
    const Planned planned =
        PlanAndRun(module, target, {.pipeline = seed % 7 != 0, .threads = threads});
    EXPECT_LE(planned.tasks, threads);
    with_slabs += planned.Says("tasks share by rows");
    with_dma += planned.tasks > 1;
    const Planned least =
        PlanAndRun(module, OneMemory(), {.optimize_memory = true, .threads = threads});
    EXPECT_EQ(least.far_bytes, LeastBytes(module));
    EXPECT_TRUE(PlanAndRun(module, OneMemory(), {.threads = threads}).fits);
  }
  EXPECT_GT(with_slabs, 100);
  EXPECT_GT(with_dma, 150);
}

}  // namespace
}  // namespace sluice::planner
