#include "core/ir/parser.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/ir/limits.h"
#include "core/ir/printer.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

// The printed program, or the error.
std::string Read(const std::string& text) {
  const auto module = ParseModule(text, "t.sir");
  return module.ok() ? Print(*module) : std::string(module.status().message());
}

// The body starts on line 4, and its ops are separated by ";".
std::string Program(const std::string& body) {
  return "extern @f(in i8[4], index)\n"
         "\n"
         "func @g(%n: index, in %a: i8[4, 4], out %c: i8[%n], inout %s: f32[4]) {\n" +
         absl::StrReplaceAll(body, {{";", "\n"}}) + "\n}\n";
}

std::string Repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += absl::StrReplaceAll(text, {{"#", absl::StrCat(i)}});
  return all;
}

void ExpectError(const std::string& text, const std::string& expected) {
  const std::string result = Read(text);
  EXPECT_TRUE(absl::StrContains(result, " error: ") && absl::StrContains(result, expected))
      << text.substr(0, 400) << "\ngives: " << result.substr(0, 400) << "\nnot: " << expected;
}

constexpr char kWithConstants[] = R"(const N = 4
const BYTES = 32 * N
extern @f(in i8[N, ?] align BYTES overread BYTES / 2 swizzle 8 * N) {cycles = BYTES + 1}
func @g(%n: index, in %a: i8[2 * N, %n], out %c: i8[N, %n]) {
  for %i = -N to BYTES step N {num_stages = min(N, 3), x_list = [N, -N], x_real = [0.5, N]} {
    %x = alloc i8[BYTES, 32] align BYTES swizzle 8 * N
    copy.async q0 %a[0 +: N by N / 2] -> %c
    wait q0, N - 1
  }
}
)";

TEST(ParserTest, ConstantsStandForTheirValues) {
  const std::string expanded = absl::StrReplaceAll(
      kWithConstants,
      {{"const N = 4", ""}, {"const BYTES = 32 * N", ""}, {"BYTES", "128"}, {"N", "4"}});
  EXPECT_EQ(Read(kWithConstants), Read(expanded));
  EXPECT_TRUE(absl::StrContains(Read(kWithConstants), "align 128 overread 64 swizzle 32"))
      << Read(kWithConstants);
}

TEST(ParserTest, AnOverrideReachesLaterConstants) {
  NamedConstants constants = {.overrides = {{"N", 8}, {"OTHER", 1}}};
  const auto module = ParseModule(kWithConstants, "t.sir", &constants);
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ(module->externs[0].params[0].align, 256);
  EXPECT_EQ(constants.declared, (NamedConstants::Values{{"BYTES", 256}, {"N", 8}}));
  EXPECT_EQ(ParseExterns("const BYTES = 1", "u.sir", &constants).status().message(),
            "u.sir:1:7: error: BYTES is 256 in an earlier file");
}

TEST(ParserTest, BadConstantsAreLocated) {
  ExpectError("const rows = 4", "1:7: error: expected a name in capitals");
  ExpectError("const", "1:6: error: expected a name in capitals");
  ExpectError("const A = 1\nconst A = 1", "2:7: error: A is already defined");
  ExpectError("const A = A + 1", "1:11: error: A is not defined by a 'const' line above");
  ExpectError("const A = 0.5", "1:11: error: '0.5' is not a decimal integer");
  ExpectError("const A = 0\nconst B = 1 / A", "2:13: error: a divisor must be a positive");
  ExpectError("const A = 9223372036854775807 + 1", "1:11: error: this must be known");
  ExpectError("const A = -1\nextern @f(in i8[A])", "2:17: error: expected an extent or '?'");
  ExpectError(Program("wait q0, 1 + %n"), "4:10: error: this must be known when compiling");
  ExpectError("version 1\nconst A = 1\n" + Program(""), "2:1: error: `const` needs version 2");
}

TEST(ParserTest, NamesThePlaceAndCauseOfABadOp) {
  const std::pair<const char*, const char*> cases[] = {
      {"copy %a[0] %c", "4:12: error: expected '->', found '%c'"},
      {"Copy %a -> %c", "4:1: error: expected an op, found 'Copy' (keywords are in lower case)"},
      {"fill 0 -> %z", "4:11: error: %z is not defined here"},
      {"if 1 {;%x = let 1;};abort_if %x", "7:10: error: %x is not defined here"},
      {"%n = let 1", "4:1: error: %n is already defined"},
      {"%x = let %a", "is a buffer, but a scalar is needed"},
      {"fill 0 -> %n", "is a scalar, but a buffer is needed"},
      {"%x = let 4 / %n", "a divisor must be a positive constant"},
      {"%x = let %n mod 0", "a divisor must be a positive constant"},
      {"%x = let 0x10", "'0x10' is not a decimal integer"},
      {"%x = let 9223372036854775808", "is not a decimal integer of 64 bits"},
      {"%x = let 9223372036854775807 + 1", "overflows 64 bits"},
      {"let 1", "has one result, which needs a name"},
      {"%x = commit q0", "has no result"},
      {"commit 0", "expected a queue such as q0"},
      {"commit q256", "a queue is one of q0 to q255"},
      {"wait q0, -1", "a wait leaves from 0 to"},
      {"fill 0 -> %a", "%a is read-only"},
      {"fill 0 -> %s", "works on integers"},
      {"%x = load %a[0]", "works on one element"},
      {"%x = load %a[0, 0, 0]", "too many subscripts"},
      {"copy %a[0] -> %c", "cannot copy i8[4] to i8[%n]"},
      {"copy %a[0] -> %s", "cannot copy i8[4] to f32[4]"},
      {"fill 0 -> %c[0 +: 2 by 0]", "step must be from 1"},
      {"%x = load (%a as i32[5])[0]", "i32[5] is larger than %a"},
      {"fill 0 -> (%c as i8[1])", "needs a buffer of constant size"},
      {"%x = alloc i8[%n]", "only a parameter's shape may vary"},
      {"%x = alloc i8[-1]", "cannot be negative"},
      {"%x = alloc i7[1]", "expected an element type"},
      {"%x = alloc i8[4] align 3", "a power of two"},
      {"%x = alloc i8[4];free %x;fill 0 -> %x", "6:1: error: %x is used after its 'free'"},
      {"%x = alloc i8[4];if 1 {;free %x;}", "in the block of its 'alloc'"},
      {"%w = constant i8[4]", "a constant needs {blob = N}"},
      {"call @h()", "@h is not declared"},
      {"call @f(%a[0])", "@f takes 2 arguments"},
      {"call @f(%a, 1)", "is i8[4, 4], but must be i8[4]"},
      {"call @f(%a[:, 0], 1)", "may have gaps"},
      {"%r = call @f(%a[0], 1)", "@f returns nothing"},
      {"for %i = 0 to 4 step 0 {;}", "step cannot be 0"},
      {"for %i = 0 to 4 step %n {;}", "step must be a constant"},
      {"%r = for %i = 0 to 4 carry(%t = 0) {;}", "carries 1 values, yields 0"},
      {"%r = if %n {;yield 1;}", "each branch must yield 1"},
      {"if %n {", "3:71: error: this block has no closing '}'"},
      {"commit q0 {stage = 1, stage = 2}", "'stage' is given twice"},
      {"commit q0 {stage = \"one\"}", "'stage' must be an integer from 0 to 31"},
      {"commit q0 {a = [1, \"b\"]}", "numbers or strings, not both"},
      {"commit q0 {a = \"b}", "no closing quote"},
      {"commit q0 \xe2\x80\x94", "unexpected byte 0xe2"},
  };
  for (const auto& [body, expected] : cases) ExpectError(Program(body), expected);
}

TEST(ParserTest, NamesTheCauseOfABadFile) {
  const std::string good = Program("");
  ExpectError("", "the file has no 'func'");
  ExpectError(std::string("\xFF\xFE"
                          "f\0u\0",
                          6),
              "UTF-16");
  const std::string newer = "func @f(in %a: u16[2]) {\n}\n";
  EXPECT_EQ(Print(*ParseModule("version 2\n" + good, "t.sir")), Print(*ParseModule(good, "t.sir")));
  EXPECT_EQ(Print(*ParseModule(newer, "t.sir")), "version 2\n\n" + newer);
  ExpectError("version 1\n" + newer, "the element type u16 needs version 2");
  ExpectError("version 3\n" + good, "this file is in version 3");
  ExpectError(good + "func @h() {\n}", "only one 'func'");
  ExpectError("extern @f()\n" + good, "@f is declared twice");
  ExpectError("extern @h(in i8[4] inplace(0))\n" + good, "does not name another array");
  ExpectError(good + "blob 0 = \"!\"", "not valid base64");
  ExpectError(Program("%w = constant i8[4] {blob = 0}") + "blob 0 = \"AQ==\"",
              "blob 0 has 1 bytes");
  ExpectError(good + "layer 1 = \"a\"", "numbered in order");
}

TEST(ParserTest, RefusesWhatIsPastALimit) {
  ExpectError(Program(Repeated("if 1 {;", 100'000)), "nested at most 64 deep");
  ExpectError(Program("abort_if " + Repeated("(", 100'000)), "nested at most");
  ExpectError(Program("abort_if " + Repeated("-", 100'000)), "nested at most");
  ExpectError(Program("abort_if %n" + Repeated(" * %n", 100'000)), "at most 2000 nodes");
  ExpectError(Program("%x = alloc i8[" + Repeated("1, ", 13) + "]"), "at most 12 dimensions");
  ExpectError(Program("%x = alloc i32[65536, 65536, 65536, 65536]"), "at most 1073741824 bytes");
  ExpectError(Program("%x = alloc i8[4096, 1] align 1048576 slots"), "at most 1073741824 bytes");
  ExpectError(Program("for %i = 0 to 4 {num_stages = 33} {;}"), "from 1 to 32");
  ExpectError(Program(Repeated("commit q0;", kMaxOps + 1)), "at most 1000000 ops");
  ExpectError("extern @h(" + Repeated("index, ", kMaxParameters + 1) + ")\n" + Program(""),
              "at most 4096 parameters");
  ExpectError("func @h(" + Repeated("%p#: index, ", kMaxParameters + 1) + ") {\n}",
              "at most 4096 parameters");
  ExpectError(Program("a.b(" + Repeated("in %a, ", kMaxParameters + 1) + ")"),
              "at most 4096 operands");
}

TEST(ParserTest, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = Program("for %i = 0 to %n { // a comment;store %i -> %c[%i];}");
  const std::string expected = Read(clean);
  ASSERT_TRUE(absl::StrContains(expected, "store %i")) << expected;
  for (const char* newline : {"\r\n", "\r", " \t\n", "\n\n"}) {
    EXPECT_EQ(Read(absl::StrReplaceAll(clean, {{"\n", newline}})), expected);
  }
  EXPECT_EQ(Read("\xEF\xBB\xBF" + clean), expected);
  EXPECT_EQ(Read(absl::StrReplaceAll(clean, {{" ", "\xC2\xA0"}})), expected);
  EXPECT_EQ(Read(clean.substr(0, clean.size() - 1)), expected);
  ExpectError(absl::StrReplaceAll(Program("oops"), {{"\n", "\r\n"}}), "t.sir:4:1:");
}

TEST(ParserTest, AnyNameOrNumberSurvivesPrinting) {
  Module module = *ParseModule(Program("%x = let 1;%y = let 2;abort_if %x + %y"), "t.sir");
  for (Value& value : module.function.values) value.name = "*/ \xC3\xA9";
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  Attributes& attributes = module.function.attributes;
  attributes.Set("x_text", every_byte);
  attributes.Set("x_integers", std::vector<int64_t>{INT64_MIN, INT64_MAX});
  attributes.Set("x_reals", std::vector<double>{0.1, -1e300, 5e-324, 3, double{1e-7F}});
  const auto parsed = ParseModule(Print(module), "t.sir");
  ASSERT_TRUE(parsed.ok()) << parsed.status();
  EXPECT_EQ(parsed->function.attributes, attributes);
  EXPECT_EQ(parsed->function.body.ops[2].scalars, module.function.body.ops[2].scalars);
}

}  // namespace
}  // namespace sluice
