// Runs lowered programs in the interpreter, on a runtime that checks its side of the contract and
// moves bytes as late as it may.

#include "passes/dma/lower.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/interp/interpreter.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sluice::dma {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

DmaEngine RoomyEngine() {
  return {.ring_descriptors = 8,
          .max_length = 1 << 20,
          .max_width = 65535,
          .max_rows = 65535,
          .max_stride = 65535};
}

Target TargetWith(const DmaEngine& engine) {
  const Access both = {true, true};
  return {
      .pools =
          {{.name = "fast", .size = 1 << 20, .core = both, .dma = both, .scalar_access_cycles = 50},
           {.name = "private", .size = 1 << 20, .core = both},
           {.name = "ram", .size = 1 << 20, .core = both, .dma = both}},
      .dma_engines = {engine}};
}

class LateEngine {
 public:
  explicit LateEngine(DmaEngine limits) : limits_(std::move(limits)) {}

  Kernel Resolve(const Extern& callee) {
    const std::string kernel = callee.attributes.String(attr::kKernel);
    if (kernel.empty()) return nullptr;
    return [this, kernel](std::span<const intptr_t> a) -> int64_t {
      if (kernel == "wait") return Wait(a[1], a[2]);
      Transfer transfer = {a[2] + a[3], a[4] + a[5], a[6]};
      if (kernel == "2d") transfer = {a[2] + a[3], a[4] + a[5], a[6], a[7], a[8], a[9]};
      Submit(a[1], transfer, kernel == "2d");
      return 0;
    };
  }

  int64_t submitted() const { return static_cast<int64_t>(transfers_.size()); }
  int64_t in_flight() const { return submitted() - ended_; }
  const std::vector<int64_t>& waits() const { return waits_; }
  void FailWith(int64_t status) { status_ = status; }

 private:
  struct Transfer {
    intptr_t source, destination, width, rows = 1, source_stride = 0, destination_stride = 0;
  };

  void Submit(int64_t number, const Transfer& t, bool has_rows) {
    EXPECT_EQ(number, submitted());
    EXPECT_LT(in_flight(), limits_.ring_descriptors);
    EXPECT_TRUE(t.width > 0 && t.width <= (has_rows ? limits_.max_width : limits_.max_length));
    EXPECT_TRUE(t.rows > 0 && t.rows <= limits_.max_rows);
    for (const intptr_t stride : {t.source_stride, t.destination_stride}) {
      EXPECT_TRUE(!has_rows || (stride >= t.width && stride <= limits_.max_stride));
    }
    transfers_.push_back(t);
  }

  int64_t Wait(int64_t count, int64_t total) {
    EXPECT_EQ(total, submitted());
    EXPECT_TRUE(count > ended_ && count <= total);
    waits_.push_back(count);
    for (; ended_ < std::min(count, submitted()); ++ended_) {
      const Transfer& t = transfers_[ended_];
      for (intptr_t row = 0; row < t.rows; ++row) {
        std::memcpy(reinterpret_cast<char*>(t.destination + row * t.destination_stride),
                    reinterpret_cast<char*>(t.source + row * t.source_stride), t.width);
      }
    }
    return status_;
  }

  DmaEngine limits_;
  std::vector<Transfer> transfers_;
  int64_t ended_ = 0;
  std::vector<int64_t> waits_;
  int64_t status_ = 0;
};

absl::StatusOr<Module> Lowered(const std::string& text, const DmaEngine& limits) {
  absl::StatusOr<Module> module = ParseModule(text, "test.sir");
  if (!module.ok()) return module;
  absl::Status status = LowerCopies(*module, TargetWith(limits), {"1d", "2d", "wait"});
  if (!status.ok()) return status;
  return ParseModule(Print(*module), "lowered.sir");
}

std::string Program(const std::string& params, const std::string& body) {
  return absl::StrCat("func @f(", params, ") {\n%state = alloc i8[64] ram {dma_state = 1}\n", body,
                      "}\n");
}

// Expects the lowered program to do what the original means, and gives the engine that ran it.
LateEngine Compare(const std::string& text, const DmaEngine& limits,
                   const std::vector<int64_t>& scalars = {}) {
  SCOPED_TRACE(text);
  LateEngine engine(limits);
  const absl::StatusOr<Module> lowered = Lowered(text, limits);
  EXPECT_EQ(lowered.status(), absl::OkStatus());
  if (!lowered.ok()) return engine;
  const Module original = *ParseModule(text, "test.sir");
  const std::vector<Argument> arguments = *NoiseArguments(original, scalars, 1);
  const absl::StatusOr<Outcome> expected = Interpret(original, arguments);
  const absl::StatusOr<Outcome> actual = Interpret(
      *lowered, arguments, {.resolver = [&](const Extern& f) { return engine.Resolve(f); }});
  EXPECT_EQ(expected.status(), absl::OkStatus());
  EXPECT_EQ(actual.status(), absl::OkStatus());
  EXPECT_TRUE(actual == expected) << Print(*lowered);
  EXPECT_EQ(engine.in_flight(), 0);
  return engine;
}

TEST(LowerCopies, CopiesRandomViewsWithinRandomLimits) {
  for (int seed = 0; seed < 500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    std::mt19937 random(seed);
    const auto pick = [&](int low, int high) { return low + int(random() % (high - low + 1)); };
    std::vector<int64_t> scalars;
    std::string params;
    const auto number = [&](int value) {
      if (pick(0, 3) != 0) return absl::StrCat(value);
      scalars.push_back(value);
      absl::StrAppend(&params, "%n", scalars.size(), ": index, ");
      return absl::StrCat("%n", scalars.size());
    };
    std::vector<std::string> shapes[2];
    std::vector<std::string> subscripts[2];
    for (int rank = pick(1, 5); rank > 0; --rank) {
      const int extent = pick(0, 30) == 0 ? 0 : pick(1, 5);
      const std::string count = number(extent);
      for (const int side : {0, 1}) {
        const bool whole = extent > 0 && pick(0, 1) == 0;
        const int start = whole ? 0 : pick(0, 2);
        const int step = whole ? 1 : pick(1, 2);
        shapes[side].push_back(whole ? count : number(start + extent * step + 1));
        subscripts[side].push_back(absl::StrCat(start, " +: ", count, " by ", step));
      }
    }
    const char* element = pick(0, 1) == 0 ? "i8" : "i32";
    absl::StrAppend(&params, "in %a: ", element, "[", absl::StrJoin(shapes[0], ", "), "] ram, ",
                    "inout %b: ", element, "[", absl::StrJoin(shapes[1], ", "), "] fast");
    Compare(Program(params, absl::StrCat("copy %a[", absl::StrJoin(subscripts[0], ", "), "] -> %b[",
                                         absl::StrJoin(subscripts[1], ", "), "]\n")),
            {.ring_descriptors = pick(1, 6),
             .max_length = pick(3, 60),
             .max_width = pick(1, 40),
             .max_rows = pick(1, 6),
             .max_stride = pick(1, 300)},
            scalars);
  }
}

TEST(LowerCopies, UsesTheFewestDescriptors) {
  const auto descriptors = [](const std::string& copy) {
    const std::string params = "%n: index, in %a: i8[8, 30, 16] ram, inout %b: i8[8, 30, 16] fast";
    return Compare(Program(params, copy), RoomyEngine(), {5}).submitted();
  };
  EXPECT_EQ(descriptors("copy %a[0 +: %n] -> %b[1 +: %n]\n"), 1);
  EXPECT_EQ(descriptors("copy %a[:, 0 +: %n] -> %b[:, 2 +: %n]\n"), 1);
  EXPECT_EQ(descriptors("copy %a[:, :, 0 +: 4] -> %b[:, :, 8 +: 4]\n"), 1);
  EXPECT_EQ(descriptors("copy %a[:, 0 +: 3, 0 +: 4] -> %b[:, 0 +: 3, 0 +: 4]\n"), 3);
}

constexpr char kRows[] = "%n: index, in %a: i8[40, 8] ram, inout %b: i8[40, 8] fast";

TEST(LowerCopies, AFullRingWaitsForItsOldestDescriptor) {
  const std::string text = Program(kRows, R"(for %i = 0 to %n {
    copy.async q0 %a[%i] -> %b[%i]
    commit q0
  }
  wait q0, 0
  )");
  EXPECT_THAT(Compare(text, RoomyEngine(), {11}).waits(), ElementsAre(1, 2, 3, 11));
  EXPECT_THAT(Compare(text, RoomyEngine(), {0}).waits(), ElementsAre());
}

TEST(LowerCopies, AWaitCoversItsGroupsAndNoMore) {
  const std::string text = Program(kRows, R"(for %i = 0 to 3 {
    if %i != %n {
      copy.async q0 %a[%i] -> %b[%i]
    }
    copy.async q7 %a[%i] -> %b[%i + 10]
    commit q0
    wait q0, 1
  }
  commit q7
  wait q0, 0
  wait q7, 0
  wait q0, 0
  )");
  EXPECT_THAT(Compare(text, RoomyEngine(), {9}).waits(), ElementsAre(1, 3, 5, 6));
  EXPECT_THAT(Compare(text, RoomyEngine(), {1}).waits(), ElementsAre(1, 4, 5));
}

TEST(LowerCopies, NothingIsInFlightAfterAnAbort) {
  const std::string text = Program(kRows, R"(copy.async q0 %a -> %b
  commit q0
  abort_if %n
  copy.async q0 %a[0] -> %b[1]
  commit q0
  wait q0, 0
  )");
  EXPECT_THAT(Compare(text, RoomyEngine(), {7}).waits(), ElementsAre(1));
  EXPECT_THAT(Compare(text, RoomyEngine(), {0}).waits(), ElementsAre(2));
}

TEST(LowerCopies, AnEngineErrorEndsTheProgram) {
  const Module module =
      *Lowered(Program(kRows, "copy %a[0] -> %b[0]\ncopy %a[1] -> %b[1]\n"), RoomyEngine());
  LateEngine engine(RoomyEngine());
  engine.FailWith(-1);
  const absl::StatusOr<Outcome> outcome =
      Interpret(module, *NoiseArguments(module, std::vector<int64_t>{0}, 1),
                {.resolver = [&](const Extern& f) { return engine.Resolve(f); }});
  EXPECT_EQ(outcome->status, -1);
  EXPECT_EQ(engine.submitted(), 1);
}

TEST(LowerCopies, TheCoreCopiesWhatIsSmallOrOutOfTheEnginesReach) {
  const std::string params = "in %a: i8[99] ram, out %b: i8[99] private, inout %c: i8[99] ram";
  const std::string body =
      "copy.async q0 %a -> %b\ncommit q0\nwait q0, 0\ncopy %a[0:8] -> %c[0:8]\n";
  EXPECT_EQ(Compare(Program(params, body), RoomyEngine()).submitted(), 0);
}

TEST(LowerCopies, HugeLimitsLeaveRoomInAnIndexOf32Bits) {
  DmaEngine engine = RoomyEngine();
  engine.max_length = engine.max_rows = engine.max_width = engine.max_stride = UINT32_MAX;
  const std::string text = Program("%n: index, in %a: i8[%n, %n] ram, out %b: i8[%n, %n] ram",
                                   "copy %a -> %b\ncopy %a[:, 0:2] -> %b[:, 1:3]\n");
  EXPECT_EQ(Compare(text, engine, {9}).submitted(), 2);
  EXPECT_THAT(Print(*Lowered(text, engine)), ::testing::Not(::testing::ContainsRegex("[0-9]{10}")));
}

TEST(LowerCopies, NeedsAPlannedProgram) {
  const std::string text = absl::StrCat("func @f(", kRows, ") {\ncopy %a -> %b\n}\n");
  EXPECT_THAT(Lowered(text, RoomyEngine()).status().ToString(),
              HasSubstr("test.sir:2:1: error: the DMA engine has no state block"));
}

}  // namespace
}  // namespace sluice::dma
