#include "passes/memory/plan/plan_memory.h"

#include <cstdint>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/interp/interpreter.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "gtest/gtest.h"

namespace sluice::memory {
namespace {

constexpr Access kRead = {.read = true};
constexpr Access kReadWrite = {.read = true, .write = true};

Target Chip(int64_t fast_bytes, int64_t slow_bytes = 1 << 20) {
  return {.pools = {{"fast", fast_bytes, 4, kReadWrite, kReadWrite},
                    {.name = "rom", .size = 8, .core = kRead, .holds_constants = true},
                    {.name = "slow",
                     .size = slow_bytes,
                     .core = kReadWrite,
                     .dma = kReadWrite,
                     .cycles_per_kib = 256},
                    {.name = "flash",
                     .size = 1 << 20,
                     .core = kRead,
                     .dma = kRead,
                     .holds_constants = true,
                     .cycles_per_kib = 1024}},
          .dma_engines = {{.state_pool = "slow", .state_bytes = 40, .state_align = 8}}};
}

Module Parse(const std::string& body, const std::string& params = "") {
  absl::StatusOr<Module> module = ParseModule(
      absl::StrCat(
          "extern @make(out i8[?])\n"
          "extern @read(in i8[?])\n"
          "extern @mix(in i8[?], out i8[?])\n"
          "extern @wide(in i8[?] align 16 underread 20 overread 30)\n"
          "extern @picky(in i8[?] pools(slow))\n"
          "blob 0 = \"AQIDBAUGBwg=\"\nblob 1 = \"AQIDBAUGBwg=\"\nblob 2 = \"CAcGBQQDAgE=\"\n"
          "func @f(",
          params, ") {\n", body, "\n}\n"),
      "t.sir");
  EXPECT_TRUE(module.ok()) << module.status();
  return module.value_or(Module{});
}

// Each buffer's "pool+offset", by name.
using Places = std::map<std::string, std::string>;

Places Plan(Module module, PassContext context) {
  const absl::Status status = PlanMemory(module, context);
  if (!status.ok()) return {{"error", std::string(status.message())}};
  Places places;
  const auto add = [&](ValueId value, const Attributes& attributes) {
    if (!attributes.Has(attr::kOffset)) return;
    places[module.function.values[value].name] =
        absl::StrCat(module.function.TypeOf(value).pool, "+", *attributes.Int(attr::kOffset));
  };
  for (const Param& param : module.function.params) add(param.value, param.attributes);
  Walk(module.function.body, [&](const Op& op) {
    if (!op.results.empty()) add(op.results[0], op.attributes);
  });
  return places;
}

TEST(PlanMemory, ReusesBytesAfterAFreeOrABlock) {
  const Module module = Parse(R"(
    %a = alloc i8[64] fast
    for %i = 0 to 4 {
      %b = alloc i8[30] fast
    }
    %c = alloc i8[32] fast
    free %a
    %d = alloc i8[64] fast)");
  EXPECT_EQ(Plan(module, {Chip(96)}),
            (Places{{"a", "fast+0"}, {"b", "fast+64"}, {"c", "fast+64"}, {"d", "fast+0"}}));
}

TEST(PlanMemory, KeepsWhatKernelsReadAroundABufferInsideThePool) {
  const Module module = Parse("%a = alloc i8[8] fast\n call @wide(%a)");
  EXPECT_EQ(Plan(module, {Chip(70)}), (Places{{"a", "fast+32"}}));
  EXPECT_TRUE(absl::StrContains(Plan(module, {Chip(69)})["error"], "70 would do"));
}

TEST(PlanMemory, GivesTheFastPoolToWhatSavesMostCycles) {
  const Module module = Parse(R"(
    %cold = alloc i8[64]
    %hot = alloc i8[64] {pools = ["slow", "fast"]}
    %barred = alloc i8[4]
    call @make(%cold)
    call @picky(%barred)
    for %i = 0 to 9 {
      call @make(%hot)
    })");
  EXPECT_EQ(Plan(module, {Chip(100)}),
            (Places{{"cold", "slow+0"}, {"hot", "fast+0"}, {"barred", "slow+64"}}));
}

TEST(PlanMemory, SharesEqualConstantsAndSplitsThemOverPools) {
  const Module module = Parse(R"(
    %once = constant i8[8] {blob = 2}
    %a = constant i8[8] {blob = 0}
    %b = constant i8[8] {blob = 1}
    call @read(%once)
    call @read(%a)
    call @read(%b))");
  EXPECT_EQ(Plan(module, {Chip(0)}), (Places{{"once", "flash+0"}, {"a", "rom+0"}, {"b", "rom+0"}}));
}

TEST(PlanMemory, PutsWhatIsCopiedInReachOfTheEngineAndReservesItsState) {
  const Module module = Parse(R"(
    %w = constant i8[8] {blob = 0}
    %x = alloc i8[8] fast
    copy %w -> %x)");
  EXPECT_EQ(Plan(module, {Chip(8)}),
            (Places{{"w", "flash+0"}, {"x", "fast+0"}, {"dma_state", "slow+0"}}));
}

TEST(PlanMemory, SaysWhyNoPoolWillDo) {
  EXPECT_EQ(Plan(Parse("%x = alloc i8[8] {pools = [\"fast\", \"rom\"]}\ncall @picky(%x)"),
                 {Chip(8)})["error"],
            "t.sir:10:1: error: no pool can hold %x\n"
            "t.sir:11:1: note: not fast: @picky takes it only in slow\n"
            "t.sir:10:1: note: not rom: it is read-only");
}

TEST(PlanMemory, PacksOthersIntoWhatATiedBlockHasLeft) {
  const Module module = Parse(R"(
    %a = alloc i8[64] fast {tie = "t", tie_offset = 0}
    %b = alloc i8[64] fast {tie = "t", tie_offset = 32}
    free %a
    %c = alloc i8[32] fast)");
  EXPECT_EQ(Plan(module, {Chip(96)}), (Places{{"a", "fast+0"}, {"b", "fast+32"}, {"c", "fast+0"}}));
}

TEST(PlanMemory, PlansAroundOffsetsThatTheProgramGives) {
  const Module module = Parse("%a = alloc i8[16] fast {offset = 8}\n%b = alloc i8[12] fast");
  EXPECT_EQ(Plan(module, {Chip(64)}), (Places{{"a", "fast+8"}, {"b", "fast+24"}}));
}

TEST(PlanMemory, ReusesAnInputOnlyAfterItsLastCopyIsOver) {
  const Module module = Parse(R"(
    %x = alloc i8[64] fast
    copy.async q0 %in -> %x
    commit q0
    %early = alloc i8[64] slow
    wait q0, 0
    free %x
    free %early
    call @make(%out))",
                              "in %in: i8[64] slow, out %out: i8[128] slow");
  Places places = Plan(module, {Chip(64, 168), {.io_in_pools = true}});
  EXPECT_EQ(places["out"], "slow+0");
  EXPECT_EQ((std::multiset{places["in"], places["early"]}),
            (std::multiset<std::string>{"slow+0", "slow+64"}));
}

TEST(PlanMemory, SaysWhatIsLiveAtThePeakOfAPlanThatDoesNotFit) {
  Module module = Parse(
      "%a = alloc i8[8] fast\nfree %a\n"
      "%b = alloc i8[40] fast\n%c = alloc i8[60] fast {name = \"logits\"}");
  PassContext context = {Chip(64)};
  const absl::Status status = PlanMemory(module, context);
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_EQ(OverflowedPool(status), "fast");
  EXPECT_EQ(status.message(),
            "t.sir:9:1: error: pool fast is too small: it has 64 bytes, and 100 would do "
            "(--pool=fast:100)\n"
            "t.sir:13:1: note: live at the peak: %c (\"logits\"), 60 bytes\n"
            "t.sir:12:1: note: live at the peak: %b, 40 bytes");
}

TEST(PlanMemory, UsesAndValidatesAnotherPluginsAlgorithm) {
  const Module module = Parse("%a = alloc i8[8] fast");
  PassContext context = {.target = Chip(64), .options = {{"algorithm", "mine"}}};
  EXPECT_TRUE(absl::StrContains(Plan(module, context)["error"], "no packing algorithm 'mine'"));
  context.packers["mine"] = [](auto&, auto&) { return pack::Solution{{12}}; };
  EXPECT_EQ(Plan(module, context)["a"], "fast+12");
  context.packers["mine"] = [](auto&, auto&) { return pack::Solution{{13}}; };
  EXPECT_TRUE(absl::StrContains(Plan(module, context)["error"], "misaligned"));
}

// Buffers are made from one another and freed in any order, and all reach the output.
Module RandomProgram(uint32_t seed) {
  std::mt19937 random(seed);
  constexpr int kBuffers = 12;
  const char* const pools[] = {"", "", " fast", " slow"};
  std::string body;
  std::vector<int> live;
  for (int made = 0; made < kBuffers || !live.empty();) {
    const auto some = live.begin() + (live.empty() ? 0 : random() % live.size());
    if (made < kBuffers && (live.empty() || random() % 3 != 0)) {
      absl::StrAppend(&body, "%b", made, " = alloc i8[", 1 + random() % 50, "]",
                      pools[random() % 4], " align ", 1 << random() % 5, "\ncall @mix(",
                      live.empty() ? "%in" : absl::StrCat("%b", *some), ", %b", made, ")\n");
      live.push_back(made++);
    } else {
      absl::StrAppend(&body, "call @mix(%b", *some, ", %out[", *some, "])\nfree %b", *some, "\n");
      live.erase(some);
    }
  }
  return Parse(body, absl::StrCat("in %in: i8[40] slow, out %out: i8[", kBuffers, ", 8] slow"));
}

TEST(PlanMemory, KeepsTheMeaningAndFitsTheCapacityThatItNames) {
  int overflows = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    const Module before = RandomProgram(seed);
    PassContext context = {Chip(seed), {.io_in_pools = seed % 2 == 0}};
    Module after = before;
    absl::Status status = PlanMemory(after, context);
    if (absl::IsResourceExhausted(status)) {
      ++overflows;
      const std::string message(status.message());
      context.target = Chip(std::stoll(message.substr(message.find("=fast:") + 6)));
      after = before;
      status = PlanMemory(after, context);
    }
    ASSERT_TRUE(status.ok()) << "seed " << seed << ": " << status;
    const std::vector<Argument> arguments = *NoiseArguments(before, {}, seed);
    ASSERT_EQ(Interpret(after, arguments).value(), Interpret(before, arguments).value())
        << "seed " << seed;

    Module twice = after;
    ASSERT_TRUE(PlanMemory(twice, context).ok()) << "seed " << seed;
    twice.function.attributes = after.function.attributes;
    ASSERT_EQ(Print(twice), Print(after)) << "seed " << seed;
  }
  EXPECT_GT(overflows, 20);
}

}  // namespace
}  // namespace sluice::memory
