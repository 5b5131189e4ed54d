// Compiles planned programs and runs them on the host.

#include "codegen/library.h"

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/host/run.h"
#include "codegen/run_request.h"
#include "codegen/test_kernels.h"
#include "core/interp/interpreter.h"
#include "core/ir/parser.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

Target Host() {
  return {.name = "host",
          .backend = "host",
          .position_independent = true,
          .pools = {{.name = "ram",
                     .size = 1 << 30,
                     .align = 16,
                     .core = {true, true},
                     .holds_constants = true}}};
}

testing::AssertionResult Says(const absl::Status& status, const std::string& text) {
  if (status.ToString().find(text) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status;
}

std::string Words(const std::vector<int32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int32_t)};
}

class LibraryTest : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    options_.bitcode = {{TestKernels().data(), TestKernels().size()}};
  }

  void Link(const std::string& name, const std::string& text) {
    options_.link.push_back(folder_ + "/" + name);
    ASSERT_TRUE(os::WriteFile(options_.link.back(), text).ok());
  }

  absl::Status Compile(const std::string& text) {
    SLUICE_ASSIGN_OR_RETURN(module_, ParseModule(text, "test.sir"));
    SLUICE_ASSIGN_OR_RETURN(library_, CompileLibrary(module_, target_, options_));
    return absl::OkStatus();
  }

  absl::Status Run(const std::vector<RunArgument>& arguments) {
    SLUICE_ASSIGN_OR_RETURN(const RunRequest request,
                            MakeRunRequest(module_, target_, library_, arguments, folder_));
    SLUICE_ASSIGN_OR_RETURN(result_, host::Run(request));
    return absl::OkStatus();
  }

  void ExpectSameAsInterpreter(const std::vector<int64_t>& scalars) {
    const std::vector<Argument> noise = *NoiseArguments(module_, scalars, /*seed=*/1);
    const absl::StatusOr<Outcome> expected = Interpret(module_, noise);
    ASSERT_TRUE(expected.ok()) << expected.status();
    std::vector<RunArgument> arguments;
    for (const Argument& argument : noise) arguments.push_back({argument.scalar, argument.bytes});
    ASSERT_EQ(Run(arguments), absl::OkStatus());
    EXPECT_EQ(result_.status, expected->status);
    for (size_t i = 0; i < result_.outputs.size(); ++i) {
      EXPECT_EQ(result_.outputs[i], expected->arguments[library_.interface.outputs[i].param].bytes);
    }
    EXPECT_LE(result_.stack_bytes, library_.stack_bytes);
  }

  const std::string folder_ = testing::TempDir() + "library_test";
  Target target_ = Host();
  LibraryOptions options_ = {.name = "net"};
  Module module_;
  Library library_;
  RunResult result_;
};

TEST_F(LibraryTest, ScalarsAndControlFlowMatchTheInterpreter) {
  ASSERT_EQ(Compile(R"(
func @f(%a: index, %b: index, in %s: i8[2] ram, in %u: u8[2] ram, inout %r: i64[12] ram) {
  store %a / 3 -> %r[0]
  store %a mod 3 -> %r[1]
  store %a / 4 + 100 * (%a mod 4) -> %r[2]
  store min(%a, %b) * max(%a, 2) -> %r[3]
  store (%a < %b) + 2 * (%a <= %b) + 4 * (%a == %b) + 8 * (%a && %b) + 16 * (%a || %b) -> %r[4]
  store select(%b, %a, 5000000000) -> %r[5]
  %x = load %s[1]
  %y = load %u[1]
  store %x * 1000 + %y -> %r[6]
  %p, %q = for %i = %a to %b step 2 carry(%m = 1, %n = 2) {
    yield %n, %m + %i
  }
  store %p * 1000 + %q -> %r[7]
  %down = for %i = %b to %a step -3 carry(%t = 0) {
    %next = if %i mod 2 {
      yield %t * 2
    } else {
      yield %t + %i
    }
    yield %next
  }
  store %down -> %r[8]
  abort_if (%a == 7) * 42
  store 1 -> %r[9]
})"),
            absl::OkStatus());
  for (const std::vector<int64_t>& scalars :
       {std::vector<int64_t>{-7, 9}, {-6, 0}, {0, 0}, {7, 7}, {5, -2}, {2, 3}}) {
    ExpectSameAsInterpreter(scalars);
  }
}

TEST_F(LibraryTest, CopiesAndFillsMatchTheInterpreter) {
  ASSERT_EQ(Compile(R"(
blob 0 = "AQIDBAUGBwg="
func @f(%n: index, in %a: i16[%n, 6, 50] ram, inout %b: i16[%n, 6, 50] ram, out %c: i8[8] ram) {
  %t = alloc i16[3, 50] ram {offset = 16}
  %w = constant i8[8] ram {blob = 0, offset = 32}
  copy %w -> %c
  copy %a[:, 0 +: 2, :] -> %b[:, 4 +: 2, :]
  for %i = 0 to %n {
    copy %a[%i, 1 +: 3 by 2] -> %t
    copy %t[:, 0 +: %i by 3] -> %b[%i, 0 +: 3, 7 +: %i]
  }
  fill -300 -> %b[:, 3, 10 +: 20 by 2]
  fill 0 -> %b[:, 3, 0 +: %n]
  fill 9 -> %c[6 +: 2]
})"),
            absl::OkStatus());
  EXPECT_EQ(library_.undefined, std::vector<std::string>());
  for (const int64_t n : {0, 1, 5}) ExpectSameAsInterpreter({n});
}

TEST_F(LibraryTest, ALongProgramPassesScalarsBetweenItsPartsInLittleStack) {
  std::string text = "func @f(%v0: index, inout %r: i32[8] ram) {\n";
  for (int i = 1; i <= 1000; ++i) {
    absl::StrAppend(&text, "%x", i, " = load %r[", i % 8, "]\n%v", i, " = let (%x", i, " + %v",
                    i - 1, " + %v", i - std::min(i, i % 50 == 0 ? 150 : 2), ") mod 1024\n");
    absl::StrAppend(&text, "store %v", i, " -> %r[%v", i, " mod 8]\n");
  }
  ASSERT_EQ(Compile(text + "}\n"), absl::OkStatus());
  ExpectSameAsInterpreter({3});
  EXPECT_LT(library_.stack_bytes, 512);
}

TEST_F(LibraryTest, SpecialisesOnceForEachSetOfConstants) {
  ASSERT_EQ(Compile(R"(
extern @a(in i32[3], out i32[3]) {kernel = "scale_and_reverse", constants = [3, 2]}
extern @b(in i32[3], out i32[3]) {kernel = "scale_and_reverse", constants = [3, -5]}
extern @c(in i32[3], out i32[3]) {kernel = "scale_and_reverse", constants = [3, 2], cycles = 1}
func @f(in %x: i32[3] ram, out %y: i32[3] ram) {
  %t = alloc i32[2, 3] ram {offset = 0}
  call @a(%x, %t[0])
  call @b(%t[0], %t[1])
  call @c(%t[1], %y)
})"),
            absl::OkStatus());
  ASSERT_EQ(Run({{.data = Words({1, 2, 3})}, {}}), absl::OkStatus());
  EXPECT_EQ(result_.outputs[0], Words({-60, -40, -20}));
  EXPECT_NE(library_.archive.bytes.find("scale_and_reverse.2"), std::string::npos);
  EXPECT_EQ(library_.archive.bytes.find("scale_and_reverse.3"), std::string::npos);
  EXPECT_LT(library_.stack_bytes, 512) << "the kernel's array is on the stack";
}

TEST_F(LibraryTest, CallsTheUsersCByTheConvention) {
  // It has a kernel's name, and `int` for two of its integers.
  Link("sum.c", R"(
#include <stdint.h>
int scale_and_reverse(const int32_t* x, intptr_t rows, intptr_t stride, int column) {
  int sum = 0;
  for (intptr_t i = 0; i < rows; ++i) sum += x[i * stride / 4 + column];
  return sum;
})");
  ASSERT_EQ(Compile(R"(
extern @scale_and_reverse(in i32[?, 2] strided, index) -> index
extern @k(in i32[1], out i32[1]) {kernel = "scale_and_reverse", constants = [1, 7]}
func @f(%n: index, in %x: i32[%n, 3] ram, out %y: i32[2] ram) {
  %sum = call @scale_and_reverse(%x[:, 1 +: 2], 1)
  store %sum / 2 -> %y[0]
  call @k(%x[0, 0 +: 1], %y[1 +: 1])
})"),
            absl::OkStatus());
  ASSERT_EQ(Run({{.value = 2}, {.data = Words({1, 2, 3, 4, 5, -9})}, {}}), absl::OkStatus());
  EXPECT_EQ(result_.outputs[0], Words({-3, 7}));
}

constexpr const char* kCallsPoke = R"(
extern @poke(in i8[4], out i8[4], index)
func @f(%n: index, in %x: i8[4] ram, out %y: i8[4] ram) {
  call @poke(%x, %y, %n)
})";

TEST_F(LibraryTest, TheHostNamesStrayAccesses) {
  Link("poke.c", "void poke(char* x, char* y, long n) { if (n) y[n] ^= 1; else x[1] = 0; }");
  ASSERT_EQ(Compile(kCallsPoke), absl::OkStatus());
  const auto poke = [&](int64_t n) { return Run({{.value = n}, {.data = "abcd"}, {}}); };
  EXPECT_EQ(poke(3), absl::OkStatus());
  EXPECT_TRUE(Says(poke(4), "touched byte 4 of the output y, which has 4 bytes"));
  EXPECT_TRUE(Says(poke(-1), "wrote byte -1 of the output y"));
  EXPECT_TRUE(Says(poke(0), "touched byte 1 of the input x, which is read-only"));
}

TEST_F(LibraryTest, AnUndefinedExternCompilesButDoesNotRun) {
  ASSERT_EQ(Compile(kCallsPoke), absl::OkStatus());
  EXPECT_EQ(library_.undefined, std::vector<std::string>{"poke"});
  EXPECT_EQ(library_.unmeasured, std::vector<std::string>{"poke"});
  EXPECT_TRUE(
      Says(Run({{}, {.data = "abcd"}, {}}), "test.sir:2:1: error: @poke has no definition"));
}

TEST_F(LibraryTest, MeasuresTheUsersFramesAndNamesThoseItCannot) {
  Link("poke.c", R"(
__attribute__((noinline)) static long walk(long n) { return n < 2 ? n : walk(n - 1) ^ (walk(n - 2) * 3); }
void poke(const char* x, char* y, long n) {
  volatile char big[3000];
  for (int i = 0; i < 3000; ++i) big[i] = x[i % 4];
  y[0] = big[n] + walk(n);
})");
  ASSERT_EQ(Compile(kCallsPoke), absl::OkStatus());
  ASSERT_EQ(Run({{.value = 1}, {.data = "abcd"}, {}}), absl::OkStatus());
  EXPECT_GT(result_.stack_bytes, 3000);
  EXPECT_GE(library_.stack_bytes, result_.stack_bytes);
  EXPECT_EQ(library_.unmeasured, std::vector<std::string>{"walk"});
}

TEST_F(LibraryTest, RefusesBadFilesToLink) {
  const auto with = [&](const std::string& name, const std::string& text) {
    options_.link.clear();
    Link(name, text);
    return Compile(kCallsPoke);
  };
  EXPECT_TRUE(Says(with("a.c", "void poke(char* x, char* y) {}"),
                   "which means void poke(const int8_t*, int8_t*, intptr_t)"));
  EXPECT_TRUE(Says(with("a.c", "int poke;"), "@poke is not a function"));
  EXPECT_TRUE(Says(with("a.c", "void poke("), "a.c: error: clang cannot compile it"));
  EXPECT_TRUE(Says(with("a.o", "text"), "a.o: error: --link takes C source"));
  EXPECT_TRUE(Says(with("a.bc",
                        "BC\xc0\xde"
                        "broken.."),
                   "a.bc: error: "));
  EXPECT_TRUE(Says(with("a.c", R"(void poke(char* x, char* y, long n) { __asm__("nonsense"); })"),
                   "LLVM cannot compile the program for host"));
}

TEST_F(LibraryTest, RefusesWhatTheTargetLacks) {
  const std::string program =
      "func @f(%n: index, out %y: i8[1] ram) {\n store %n < 5000000000 -> %y[0]\n}";
  target_.triple = "thumbv7em-none-eabi";
  EXPECT_TRUE(Says(Compile(program), "test.sir:2:2: error: 5000000000 does not fit an index"));
  target_.features = "+warp";
  EXPECT_TRUE(Says(Compile(program), "'+warp' is not + or - and a feature"));
  target_.cpu = "cortex-z9";
  EXPECT_TRUE(Says(Compile(program), "LLVM knows no cpu 'cortex-z9'"));
  target_.triple = "abacus";
  EXPECT_TRUE(Says(Compile(program), "the triple 'abacus'"));
  target_ = Host();
  target_.backend_options["llvm_options"] = "-help";
  EXPECT_TRUE(Says(Compile(program), "LLVM has no option '-help'"));
}

TEST_F(LibraryTest, NeedsNoCLibraryOnAnyArchitecture) {
  target_.position_independent = false;
  for (const char* triple : {"aarch64-linux-gnu", "hexagon-unknown-linux-musl",
                             "riscv32-unknown-elf", "thumbv7em-none-eabi"}) {
    target_.triple = triple;
    ASSERT_EQ(Compile(R"(
func @f(%n: index, in %a: i32[%n] ram, out %b: i32[%n] ram, out %c: i8[%n] ram) {
  copy %a -> %b
  fill 0 -> %c
})"),
              absl::OkStatus());
    EXPECT_EQ(library_.undefined, std::vector<std::string>()) << triple;
  }
}

}  // namespace
}  // namespace sluice
