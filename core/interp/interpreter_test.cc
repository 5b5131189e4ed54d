#include "core/interp/interpreter.h"

#include <set>
#include <string>
#include <vector>

#include "core/ir/parser.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

// Runs `body` with %a = "abcdefgh", and gives what it leaves in %c, or the error.
std::string Result(const std::string& body, const InterpreterOptions& options = {}) {
  const auto module = ParseModule(
      "extern @f(in i8[?], out i8[4])\n"
      "extern @rows(inout i8[?, 2] strided, index) -> index\n"
      "func @test(in %a: i8[8] ddr, out %c: i8[8] ddr) {\n" +
          body + "\n}\n",
      "t.sir");
  if (!module.ok()) return std::string(module.status().message());
  const auto outcome = Interpret(*module, {{.bytes = "abcdefgh"}, {.bytes = "........"}}, options);
  if (!outcome.ok()) return std::string(outcome.status().message());
  if (outcome->status != 0) return outcome->arguments[1].bytes + std::to_string(outcome->status);
  return outcome->arguments[1].bytes;
}

const InterpreterOptions kLate = {.completion = Completion::kLate};

TEST(InterpreterTest, CopiesStridedAndReshapedViews) {
  EXPECT_EQ(Result("copy %a[1 +: 4 by 2] -> %c[2 +: 4]"), "..bdfh..");
  EXPECT_EQ(Result("copy (%a as i8[2, 4])[:, 1 +: 2] -> (%c as i8[4, 2])[1 +: 2]"), "..bcfg..");
}

TEST(InterpreterTest, CarriesValuesThroughLoopsAndBranches) {
  EXPECT_EQ(Result(R"(%last = for %i = 7 to 0 step -3 carry(%at = 0) {
                        %v = load %a[%i]
                        %w = if %i == 4 {
                          yield %v - 32
                        } else {
                          yield %v
                        }
                        store %w -> %c[%at]
                        yield %at + 2
                      }
                      fill 33 -> %c[%last +: 2])"),
            "h.E.b.!!");
}

TEST(InterpreterTest, LoadsExtendBySignedness) {
  EXPECT_EQ(Result(R"(store 255 -> %c[0]
                      %signed = load %c[0]
                      %unsigned = load (%c as u8[8])[0]
                      store 46 -> %c[0]
                      abort_if %unsigned - %signed
                      fill 0 -> %c)"),
            "........256");
}

TEST(InterpreterTest, LateCopiesFinishOnlyWhenAWaitForcesThem) {
  auto program = [](const std::string& count) {
    return "%x = alloc i8[8] vtcm\ncopy.async q0 %a -> %x\ncommit q0\ncommit q0\nwait q0, " +
           count + "\ncopy %x -> %c\nwait q0, 0";
  };
  EXPECT_EQ(Result(program("1"), kLate), "abcdefgh");
  EXPECT_EQ(Result(program("2")), "abcdefgh");
  EXPECT_NE(Result(program("2"), kLate), "abcdefgh");
  std::set<bool> right;
  for (uint64_t seed = 0; seed < 32; ++seed) {
    right.insert(Result(program("2"), {Completion::kRandom, seed}) == "abcdefgh");
  }
  EXPECT_EQ(right.size(), 2);
}

TEST(InterpreterTest, FreeingTheSourceOfALateCopySpoilsIt) {
  const std::string program =
      "%x = alloc i8[8] vtcm\ncopy %a -> %x\ncopy.async q0 %x -> %c\ncommit q0\nfree %x\nwait q0, "
      "0";
  EXPECT_EQ(Result(program), "abcdefgh");
  EXPECT_NE(Result(program, kLate), "abcdefgh");
}

TEST(InterpreterTest, AWaitDoesNotFinishAnUncommittedCopy) {
  EXPECT_EQ(Result("copy.async q0 %a -> %c\nwait q0, 0", kLate),
            "t.sir:4:1: error: this copy is unfinished when the function returns");
}

TEST(InterpreterTest, PlacedAndTiedBuffersShareBytes) {
  auto program = [](const std::string& x, const std::string& y) {
    return "%x = alloc i8[8] vtcm " + x + "\n%y = alloc i8[2] vtcm " + y +
           "\ncopy %a -> %x\nfill 33 -> %y\ncopy %x -> %c";
  };
  EXPECT_EQ(Result(program("", "")), "abcdefgh");
  EXPECT_EQ(Result(program("{offset = 0}", "{offset = 4}")), "abcd!!gh");
  EXPECT_EQ(Result(program(R"({tie = "t", tie_offset = 1})", R"({tie = "t", tie_offset = 0})")),
            "!bcdefgh");
}

TEST(InterpreterTest, AnUnknownKernelHashesWhatItReads) {
  const std::string same =
      Result("call @f(%a[0 +: 3], %c[0 +: 4])\ncall @f(%a[0 +: 3], %c[4 +: 4])");
  EXPECT_EQ(same.substr(0, 4), same.substr(4));
  EXPECT_NE(same.substr(0, 4), Result("call @f(%a[1 +: 3], %c[0 +: 4])").substr(0, 4));
}

TEST(InterpreterTest, KernelsGetTheWordsOfTheCConvention) {
  InterpreterOptions options;
  options.resolver = [](const Extern&) -> Kernel {
    return [](std::span<const intptr_t> words) {
      for (intptr_t row = 0; row < words[1]; ++row) {
        reinterpret_cast<char*>(words[0])[row * words[2]] = static_cast<char>(words[3]);
      }
      return words.size();
    };
  };
  EXPECT_EQ(Result("%r = call @rows((%c as i8[2, 4])[:, 1 +: 2], 33)\nabort_if %r", options),
            ".!...!..4");
}

TEST(InterpreterTest, ReportsBadAccessesAndEndlessRuns) {
  EXPECT_EQ(Result("for %i = 0 to 9 {\nstore 0 -> %c[%i]\n}"),
            "t.sir:5:1: error: %c[%i] is out of bounds: dimension 0 has 8 indices, and the view "
            "starts at 8");
  EXPECT_EQ(Result("for %i = 20 to 21 {\nfill 0 -> %c[%i +: %i - 20]\n}"), "........");
  EXPECT_EQ(Result("for %i = 0 to 1000 {\n}", {.max_steps = 10}),
            "t.sir:4:1: error: the interpreter gives up after 10 steps");
}

// The results of `body` for some seeds, with late copies.
std::set<std::string> Results(const std::string& body) {
  std::set<std::string> results;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    results.insert(Result(body, {.completion = Completion::kLate, .seed = seed}));
  }
  return results;
}

TEST(InterpreterTest, IterationsRunInEveryOrder) {
  const std::string log = R"(store 1 -> %c[0]
                             parallel %i = 7 to 0 step -3 {
                               %at = load %c[0]
                               copy %a[%i] -> %c[%at]
                               store %at + 1 -> %c[0]
                             })";
  EXPECT_EQ(Result(log), "\4heb....");
  EXPECT_EQ(Results(log).size(), 6);
}

TEST(InterpreterTest, TheFirstAbortInLoopOrderGivesTheStatus) {
  const std::string loop = R"(parallel %i = 0 to 3 {
                                copy %a[%i] -> %c[%i]
                                abort_if %i
                              }
                              fill 0 -> %c)";
  EXPECT_EQ(Result(loop), "ab......1");
  EXPECT_EQ(Results(loop), (std::set<std::string>{"ab......1", "abc.....1"}));
}

TEST(InterpreterTest, NoCopyCrossesEitherEndOfAnIteration) {
  const std::string copy = "copy.async q0 %a -> %c\ncommit q0\n";
  EXPECT_NE(Result(copy + "parallel %i = 0 to 0 {\n}\nwait q0, 0", kLate).find("loop starts"),
            std::string::npos);
  EXPECT_NE(Result("parallel %i = 0 to 1 {\n" + copy + "}\nwait q0, 0", kLate).find("loop ends"),
            std::string::npos);
}

TEST(InterpreterTest, PrivateBuffersLieInTheirTasksFrameAndAreSpoiled) {
  const auto program = [](const std::string& offset, const std::string& body) {
    return "%f = alloc i8[2, 4] ddr slots {offset = 0}\n"
           "%under = alloc i8[8] ddr {offset = 0}\n"
           "parallel %i = 0 to 4 frames(%f) {tasks = 2} {\n"
           "%x = alloc i8[2] ddr {offset = " +
           offset + "}\n" + body + "\n}";
  };
  const std::string peek =
      "copy %a[2 * %i +: 2] -> %x\ncopy %under[%i mod 2 * 4 + 1 +: 2] -> %c[2 * %i +: 2]";
  EXPECT_EQ(Result(program("1", peek)), "abcdefgh");
  EXPECT_NE(Result(program("3", peek)).find("does not fit its task's frame"), std::string::npos);
  EXPECT_NE(Result(program("0", "copy %x -> %c[0 +: 2]\ncopy %a[0 +: 2] -> %x")), "ab......");
}

TEST(InterpreterTest, FindsCollisionsWhenAsked) {
  const auto result = [](const std::string& source) {
    return Result("parallel %i = 0 to 4 {\n%x = alloc i8[2] ddr {offset = 0}\ncopy " + source +
                      " -> %x\ncopy %x -> %c[2 * %i +: 2]\n}",
                  {.finds_collisions = true});
  };
  EXPECT_EQ(result("%a[0 +: 2]"), "abababab");
  EXPECT_EQ(result("%c[2 * %i +: 2]"), "........");
  EXPECT_NE(result("%c[%i +: 2]").find("iterations 0 and 1 collide"), std::string::npos);
}

}  // namespace
}  // namespace sluice
