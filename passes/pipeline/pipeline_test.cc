// Runs every loop of testdata/pipeline before and after the passes. The golden test shows what the
// passes made of them.

#include "passes/pipeline/pipeline.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "core/check/check.h"
#include "core/interp/interpreter.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/verifier.h"
#include "core/pass/pass.h"
#include "gtest/gtest.h"
#include "passes/pipeline/insert_waits.h"
#include "passes/pipeline/prefetch.h"
#include "passes/schedule/schedule.h"

namespace sluice {
namespace {

PassContext Context() {
  PassContext context = {.goals = {.threads = 4}};
  for (const char* name : {"vtcm", "middle", "ddr"}) {
    context.target.pools.push_back(
        {.name = name, .size = 1 << 26, .align = 128, .core = {true, true}, .dma = {true, true}});
  }
  context.target.dma_engines.push_back(
      {.descriptor_cycles = 64, .row_cycles = 2, .bytes_per_cycle = 32, .issue_cycles = 60});
  return context;
}

std::string Read(const std::filesystem::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> RunnableLoops() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator("testdata/pipeline")) {
    if (Read(entry.path()).find("// EXEC:") != std::string::npos) {
      names.push_back(entry.path().stem());
    }
  }
  return names;
}

// Every way to give each scalar parameter a value from 0 to past twice the deepest pipeline.
std::vector<std::vector<int64_t>> ScalarCases(const Function& function) {
  std::vector<std::vector<int64_t>> cases = {{}};
  for (const Param& param : function.params) {
    if (function.IsBuffer(param.value)) continue;
    std::vector<std::vector<int64_t>> longer;
    for (const std::vector<int64_t>& start : cases) {
      for (const int64_t value : {0, 1, 2, 3, 4, 5, 9}) longer.emplace_back(start).push_back(value);
    }
    cases = longer;
  }
  return cases;
}

Kernel Resolve(const Extern& callee) {
  if (callee.name != "checked_inc") return {};
  return [](std::span<const intptr_t> arguments) {
    std::copy_n(reinterpret_cast<const char*>(arguments[0]), 256,
                reinterpret_cast<char*>(arguments[1]));
    return arguments[2];
  };
}

class Loops : public testing::TestWithParam<std::string> {};

TEST_P(Loops, KeepTheirMeaningWheneverCopiesFinish) {
  const absl::StatusOr<Module> original =
      ParseModule(Read("testdata/pipeline/" + GetParam() + ".sir"), GetParam());
  ASSERT_TRUE(original.ok()) << original.status();
  Module module = *original;
  PassContext context = Context();
  for (const PassFunction pass : {ScheduleLoops, PipelineLoops, Prefetch, InsertWaits}) {
    ASSERT_EQ(pass(module, context), absl::OkStatus());
    ASSERT_EQ(Verify(module), absl::OkStatus());
  }
  SCOPED_TRACE(Print(module));
  EXPECT_EQ(Check(module, context.target), absl::OkStatus());

  for (const std::vector<int64_t>& scalars : ScalarCases(module.function)) {
    const std::vector<Argument> arguments = NoiseArguments(module, scalars, 1).value();
    const absl::StatusOr<Outcome> expected = Interpret(*original, arguments, {.resolver = Resolve});
    ASSERT_TRUE(expected.ok()) << expected.status();
    for (const Completion completion :
         {Completion::kEager, Completion::kLate, Completion::kRandom}) {
      EXPECT_TRUE(Interpret(module, arguments, {.completion = completion, .resolver = Resolve}) ==
                  expected)
          << testing::PrintToString(scalars) << ", completion " << static_cast<int>(completion);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Golden, Loops, testing::ValuesIn(RunnableLoops()),
                         [](const auto& info) { return info.param; });

TEST(Pipeline, LeavesTheModuleAloneWhenItFails) {
  absl::StatusOr<Module> module = ParseModule(R"(
    extern @f(in i8[600000000])
    func @f(in %a: i8[600000000] ddr) {
      for %i = 0 to 4 {
        %x = alloc i8[600000000] ddr
        copy %a -> %x {stage = 0}
        call @f(%x) {stage = 1}
      }
    })",
                                              "test.sir");
  ASSERT_TRUE(module.ok()) << module.status();
  const std::string before = Print(*module);
  PassContext context = Context();
  EXPECT_EQ(PipelineLoops(*module, context).message(),
            "test.sir:4:7: error: 2 versions of %x would take more than 1073741824 bytes");
  EXPECT_EQ(Print(*module), before);
}

}  // namespace
}  // namespace sluice
