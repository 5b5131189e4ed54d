#include "core/check/values/against.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/ir/parser.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr char kDeclarations[] = R"(
extern @blur(in i8[?, 4] {window0 = [0, 1, 3, 1, 1]}, out i8[?, 4] {window0 = [0, 1, 1, 0, 1]}, index {tile_start = 0})
extern @add(in i8[?, ?] strided {window0 = [0, 1, 1, 0, 1], window1 = [1, 1, 1, 0, 1]}, in i8[?, ?] strided {window0 = [0, 1, 1, 0, 1], window1 = [1, 1, 1, 0, 1]}, out i8[?, ?] strided {window0 = [0, 1, 1, 0, 1], window1 = [1, 1, 1, 0, 1]}) {granules = [2, 1]}
extern @zeros(out i8[?, 4] {window0 = [0, 1, 1, 0, 1]})
extern @sum(in i8[?, 4] {window0 = [0, 1, 1, 0, 1]}, inout i8[4])
extern @largest(in i8[?, 4] {window0 = [0, 1, 1, 0, 1]}, out i8[4])
extern @smear(in i8[?, 4] {window0 = [0, 1, 1, 0, 1]}, inout i8[?, 4] {window0 = [0, 1, 2, 0, 1]})
extern @coarse(in i8[?, 4] {window0 = [0, 1, 1, 0, 4]}, inout i8[4])
extern @send(in i8[?, 4] {window0 = [0, 1, 1, 0, 1]})
extern @log(in i8[4])
extern @test(in i8[4]) -> index
blob 0 = "AQIDBA=="
blob 1 = "AQIDBA=="
blob 2 = "AQIJBA=="
func @f(%k: index, in %a: i8[8, 4], in %b: i8[8, 4], inout %c: i8[8, 4]) {
%t = alloc i8[8, 4]
)";

// "proved", the obstacle after "not proved: ", or the error. In each body `;` ends a line.
std::string Verdict(const std::string& source, const std::string& program,
                    int64_t steps = kDefaultAgainstSteps) {
  const auto parse = [](const std::string& body, const char* name) {
    absl::StatusOr<Module> module = ParseModule(
        absl::StrCat(kDeclarations, absl::StrReplaceAll(body, {{";", "\n"}}), "\n}\n"), name);
    EXPECT_EQ(module.status().message(), "");
    return std::move(module).value_or(Module());
  };
  const absl::StatusOr<Agreement> agreement =
      CheckAgainst(parse(program, "program"), parse(source, "source"), steps);
  if (!agreement.ok()) return std::string(agreement.status().message());
  return agreement->obstacle ? "not proved: " + agreement->obstacle->text : "proved";
}

constexpr char kBlur[] = "call @blur(%a, %c, 0) {axes = [8]}";
constexpr char kAdd[] = "call @add(%a, %b, %c) {axes = [8, 4]}";
constexpr char kSum[] = "call @sum(%a, %c[0]) {axes = [8]}";

TEST(AgainstTest, TilesMayComeInAnyOrderAndOverlap) {
  EXPECT_EQ(Verdict(kBlur, "call @blur(%a[3:8], %c[4:8], 4); call @blur(%a[0:6], %c[0:5], 0)"),
            "proved");
  EXPECT_EQ(
      Verdict(kAdd,
              "for %i = 6 to -1 step -2 {; for %j = 0 to 4 step 2 {;"
              "call @add(%a[%i +: 2, %j +: 2], %b[%i +: 2, %j +: 2], %c[%i +: 2, %j +: 2]); }; }"),
      "proved");
}

TEST(AgainstTest, EitherSideMayHaveParallelLoops) {
  const std::string halves =
      "parallel %h = 0 to 2 {; call @blur(%a[%h * 3 +: 5], %c[%h * 4 +: 4], %h * 4); }";
  EXPECT_EQ(Verdict(kBlur, halves), "proved");
  EXPECT_EQ(Verdict(halves, absl::StrReplaceAll(halves, {{"parallel", "for"}})), "proved");
  EXPECT_THAT(Verdict(kBlur, absl::StrReplaceAll(halves, {{"* 3", "* 2"}})),
              HasSubstr("when %h = 1"));
}

TEST(AgainstTest, IterationsAbortInLoopOrder) {
  const auto loop = [](const char* range) {
    return absl::StrCat("parallel %i = ", range, " {; %s = call @test(%a[%i]); abort_if %s; }");
  };
  EXPECT_EQ(Verdict(loop("0 to 2"), loop("0 to 2")), "proved");
  EXPECT_THAT(Verdict(loop("0 to 2"), loop("1 to -1 step -1")),
              HasSubstr("differs from the source"));
  const std::string certain = "parallel %i = 0 to 8 {; abort_if %i == 3; fill 0 -> %c[%i]; }";
  EXPECT_THAT(Verdict(certain, certain), HasSubstr("not proved: an iteration of a parallel loop"));
}

TEST(AgainstTest, TilesThatLookAlikeNeedNoMark) {
  EXPECT_EQ(Verdict("call @zeros(%c) {axes = [8]}",
                    "call @zeros(%t[0:4]); copy %t[0:4] -> %c[4:8]; copy %t[0:4] -> %c[0:4]"),
            "proved");
}

TEST(AgainstTest, ATileOneRowOffNamesTheCallTheOperandAndTheElement) {
  EXPECT_THAT(
      Verdict(kBlur, "call @blur(%a[0:5], %c[0:4], 0); call @blur(%a[2:7], %c[4:8], 4)"),
      HasSubstr("program:18:2: error: argument 0 of @blur, %a[2 +: 5], differs from the source at "
                "element [0, 0]: "
                "it holds element [2, 0] of %a, where the source has element [3, 0] of %a"));
}

TEST(AgainstTest, TheFirstWrongIterationIsNamed) {
  EXPECT_THAT(
      Verdict(
          kAdd,
          "for %i = 0 to 8 step 2 {; call @add(%a[%i +: 2], %b[min(%i, 2) +: 2], %c[%i +: 2]); }"),
      ContainsRegex("argument 1 of @add.*when %i = 4:"));
}

TEST(AgainstTest, AWrongTileStartIsNamed) {
  EXPECT_THAT(
      Verdict(kBlur, "call @blur(%a[0:5], %c[0:4], 0); call @blur(%a[3:8], %c[4:8], 5)"),
      HasSubstr("argument 2 of @blur differs from the source: it is 5, where the source has 4"));
}

TEST(AgainstTest, AShiftedReadIsBlamedOnTheReaderAndNotOnTheWriter) {
  const std::string writer =
      "for %i = 0 to 8 step 2 {; call @add(%a[%i +: 2], %b[%i +: 2], %t[%i +: 2]); };";
  EXPECT_THAT(
      Verdict("call @add(%a, %b, %t) {axes = [8, 4]}; call @add(%t, %b, %c) {axes = [8, 4]}",
              writer + "for %i = 0 to 8 step 2 {; call @add(%t[select(%i == 2, 4, %i) +: 2], %b[%i "
                       "+: 2], %c[%i +: 2]); }"),
      ContainsRegex("error: argument 0 of @add, %t.*when %i = 2"));
}

TEST(AgainstTest, OnlyDeclaredCutsAreTiles) {
  // Off a granule; of an `out` operand without a window; of a call without axes.
  EXPECT_THAT(
      Verdict(kAdd, "call @add(%a[0:3], %b[0:3], %c[0:3]); call @add(%a[3:8], %b[3:8], %c[3:8])"),
      HasSubstr("error"));
  EXPECT_THAT(Verdict("call @largest(%a, %c[0]) {axes = [8]}",
                      "call @largest(%a[0:4], %c[0]); call @largest(%a[4:8], %c[0])"),
              HasSubstr("error"));
  EXPECT_THAT(Verdict("call @zeros(%c)", "call @zeros(%c[0:4]); call @zeros(%c[4:8])"),
              HasSubstr("error"));
}

TEST(AgainstTest, SwappedOperandsAndLostTilesDiffer) {
  EXPECT_THAT(Verdict(kAdd, "call @add(%b, %a, %c)"), HasSubstr("argument 0 of @add, %b, differs"));
  EXPECT_THAT(Verdict(kAdd, "call @add(%a[0:6], %b[0:6], %c[0:6])"),
              HasSubstr("the output %c differs from the source at element [6, 0]"));
  EXPECT_THAT(Verdict("", "fill 0 -> %c[7, 3 +: 1]"), HasSubstr("at element [7, 3]"));
}

TEST(AgainstTest, ASumSeesEachPointOnceAndInOrder) {
  const auto sum = [](const char* rows) {
    return absl::StrCat("call @sum(%a[", rows, "], %c[0]);");
  };
  EXPECT_EQ(Verdict(kSum, sum("0:3") + sum("3:4") + sum("4:8")), "proved");
  EXPECT_THAT(Verdict(kSum, sum("4:8") + sum("0:4")), HasSubstr("error"));
  EXPECT_THAT(Verdict(kSum, sum("0:4") + sum("0:4") + sum("4:8")), HasSubstr("error"));
  EXPECT_THAT(Verdict(kSum, sum("0:5") + sum("4:8")), HasSubstr("error"));
  EXPECT_THAT(Verdict(kSum, sum("0:3") + sum("4:8")), HasSubstr("error"));
  EXPECT_THAT(Verdict(kSum, sum("4:8")), HasSubstr("error"));
  EXPECT_THAT(Verdict(kSum, sum("0:4")), HasSubstr("error"));
  EXPECT_THAT(Verdict(kSum, sum("0:8") + sum("0:8")), HasSubstr("error"));
}

TEST(AgainstTest, OverlappingSumsAreNotProved) {
  EXPECT_THAT(Verdict("call @smear(%a, %c) {axes = [8]}",
                      "call @smear(%a[0:4], %c[0:5]); call @smear(%a[4:8], %c[4:8])"),
              HasSubstr("not proved: the windows of an `inout` operand overlap"));
}

TEST(AgainstTest, ATileThatCouldBeSeveralIsNoError) {
  EXPECT_THAT(Verdict("call @coarse(%a, %c[0]) {axes = [32]}",
                      "call @coarse(%a[0:4], %c[0]); call @coarse(%a[3:8], %c[0]); call "
                      "@coarse(%a[7:8], %c[0])"),
              HasSubstr("not proved: a tile's shapes do not show which it is"));
}

TEST(AgainstTest, AReadAtARunTimeIndexKeepsItsStride) {
  const std::string read = "[%k mod 2] -> %c[0, 0:1]";
  EXPECT_THAT(Verdict("%w = constant i8[2, 1] align 2 slots {blob = 0}; copy %w" + read,
                      "%w = constant i8[4] {blob = 0}; copy (%w as i8[2, 1])" + read),
              HasSubstr("error"));
}

TEST(AgainstTest, LiteralsAreComparedByValue) {
  const auto copy_of = [](int blob) {
    return absl::StrCat("%w = constant i8[4] {blob = ", blob, "}; copy %w -> %c[0]");
  };
  EXPECT_EQ(Verdict(copy_of(0), copy_of(1)), "proved");
  EXPECT_EQ(Verdict(copy_of(0), "store 67305985 -> (%c as i32[8])[0]"), "proved");
  EXPECT_THAT(Verdict(copy_of(0), copy_of(2)),
              HasSubstr("at element [0, 2]: it holds the byte 0x09"));
  EXPECT_EQ(Verdict("fill 1 -> %c", "fill 257 -> (%c as i16[16])"), "proved");
  EXPECT_THAT(Verdict("fill 1 -> %c", "fill 1 -> (%c as i16[16])"), HasSubstr("at element [0, 1]"));
}

TEST(AgainstTest, RunTimeScalarsAreFollowed) {
  const auto gather = [](const char* from, const char* table) {
    return absl::StrCat("%v = load %a[", from, "]; %j = let (%v + %k) mod 8; copy ", table,
                        "[%j] -> %c[0]");
  };
  EXPECT_EQ(Verdict(gather("1, 1", "%b"),
                    "copy %a -> %t; %u = load %t[1, 1]; copy %b[(%u + %k) mod 8] -> %c[0]"),
            "proved");
  EXPECT_THAT(Verdict(gather("1, 1", "%b"), gather("1, 2", "%b")),
              HasSubstr("operand 0 of `load`"));
  EXPECT_THAT(Verdict(gather("1, 1", "%b"), gather("1, 1", "%a")), HasSubstr("error"));
  EXPECT_THAT(Verdict("fill %k -> %c", "fill 3 -> %c"), HasSubstr("error"));
  EXPECT_THAT(Verdict("fill %k * 2 -> %c", "fill %k * 3 -> %c"), HasSubstr("not proved"));
}

TEST(AgainstTest, AbortsAndCallsWithoutResultsMustStay) {
  const std::string guard = "%s = call @test(%a[0]); abort_if %s";
  EXPECT_EQ(Verdict(guard, guard), "proved");
  EXPECT_THAT(Verdict(guard, "%s = call @test(%a[0])"),
              HasSubstr("leaves out a use of `abort_if`"));
  EXPECT_THAT(Verdict(guard, "%s = call @test(%a[1]); abort_if %s"),
              HasSubstr("argument 0 of @test"));
  const std::string logs = "call @log(%a[0]); call @log(%a[1])";
  EXPECT_EQ(Verdict(logs, "call @log(%a[1]); call @log(%a[0])"), "proved");
  EXPECT_THAT(Verdict(logs, "call @log(%a[0]); call @log(%a[0])"), HasSubstr("argument 0 of @log"));
  EXPECT_THAT(Verdict(logs, "call @log(%a[0])"), HasSubstr("leaves out a use of @log"));
  EXPECT_THAT(Verdict(logs, logs + "; call @log(%a[2])"), HasSubstr("no such use of @log"));
  const std::string send = "call @send(%a) {axes = [8]}";
  EXPECT_EQ(Verdict(send, send), "proved");
  EXPECT_THAT(Verdict(send, ""), HasSubstr("leaves out a use of @send"));
  EXPECT_THAT(Verdict(send, "call @send(%a[0:4])"), HasSubstr("not proved"));
}

TEST(AgainstTest, WhatCannotBeFollowedIsNeverProved) {
  const auto itself = [](const std::string& body, int64_t steps) {
    return Verdict(body, body, steps);
  };
  EXPECT_EQ(itself("if %k {; fill 0 -> %c; }", 100'000),
            "not proved: the path depends on run-time values");
  EXPECT_EQ(itself("fill 0 -> %c[%k mod 8]", 100'000),
            "not proved: an address depends on run-time values");
  // Wherever the steps run out.
  for (int64_t steps = 0; steps < 4000; steps += 25) {
    const std::string wrong = "call @blur(%a[0:5], %c[0:4], 0); call @blur(%a[2:7], %c[4:8], 4)";
    EXPECT_NE(Verdict(kBlur, wrong, steps), "proved") << steps;
    EXPECT_THAT(itself(kBlur, steps), ContainsRegex("^proved$|too long to follow")) << steps;
  }
}

}  // namespace
}  // namespace sluice
