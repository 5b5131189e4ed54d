"""For a kernel's author: constants, printing, located faults, profiles and no-alias facts."""

import json
import re
import struct
import unittest
from typing import Any

from tools.testing.tool_case import ToolCase

HOST = "--target=host"
HEXAGON = "--target=hexagon-v68"
M4 = "--target=cortex-m4"
M55 = "--target=cortex-m55"
AARCH64 = "--target=aarch64-dotprod"
CUDA = "--target=cuda-sm80"
RUNNERS = (HOST, HEXAGON, M4, AARCH64)

CALL = """extern @stir(in i8[64], out i8[64])
func @f(in %x: i8[64], out %y: i8[64]) {
  call @stir(%x, %y)
}
"""
GRID = """extern @stir(index, inout i32[32])
func @f(inout %y: i32[2, 32]) {
  parallel %b = 0 to 2 {threads = 32} {
    call @stir(%b, %y[%b])
  }
}
"""


def stir(body: str, helpers: str = "") -> str:
    """The helpers start on line 3, and the body two lines after them."""
    return (
        f"#include <stdint.h>\n#include <stdio.h>\n{helpers}\n"
        f"void stir(const int8_t* x, int8_t* y) {{\n{body}\n"
        "for (int i = 0; i < 64; ++i) y[i] = x[i];\n}\n"
    )


class KernelCase(ToolCase):
    def run_program(self, text: str, source: str, *flags: object, status: int = 0) -> str:
        link = "k.cu" if CUDA in flags else "k.c"
        self.write(link, source)
        self.write("p.sir", text)
        words = ["run", "p.sir", f"--link={link}", "--report=report.json", *flags]
        return self.sluice(*words, status=status)

    def zeros(self, size: int) -> str:
        """With an input, there is no second, unoptimised run."""
        return f"--input={self.write('zeros', bytes(size))}"

    def report(self) -> Any:
        return json.loads(self.read("report.json"))


class ConstantsTest(KernelCase):
    PROGRAM = """const ROWS = 2
const BYTES = 3 * ROWS
extern @count(out i8[BYTES])
func @f(out %y: i8[BYTES]) {
  call @count(%y)
}
"""

    def test_a_kernel_sees_the_defined_value(self) -> None:
        source = """#include "p.h"
void count(int8_t* y) { for (int i = 0; i < P_CONST_BYTES; ++i) y[i] = P_CONST_ROWS + i; }
"""
        flags = ["--define=ROWS=9", "--define", "ROWS=3", "--output=y"]
        self.run_program(self.PROGRAM, source, HOST, *flags)
        self.assertEqual(self.read("y"), bytes(range(3, 12)))

    def test_each_command_takes_the_flag(self) -> None:
        program = [self.write("p.sir", self.PROGRAM), HOST]
        self.assertIn("i8[15]", self.sluice("opt", *program, "--define=ROWS=5"))
        self.sluice("compile", *program, "--define=BYTES=7", "-o", ".")
        self.assertIn(b"P_CONST_BYTES 7\n#define P_CONST_ROWS 2\n", self.read("p.h"))
        against = self.write("plain.sir", self.sluice("opt", *program, "--define=ROWS=5"))
        self.sluice("check", *program, f"--against={against}", "--define=ROWS=5")
        self.sluice("check", against, HOST, "--against=p.sir", "--define=ROWS=5")
        self.sluice("check", *program, f"--against={against}", status=1)
        said = self.sluice("check", *program, "--define=ROWS=-1", status=1)
        self.assertRegex(said, r"p.sir:3:\d+: error: expected an extent or '\?', found -3")

    def test_a_bad_flag_is_a_usage_error(self) -> None:
        program = [self.write("p.sir", self.PROGRAM), HOST]
        for command in ("compile", "run", "opt", "check"):
            said = self.sluice(command, *program, "--define=ROWZ=1", status=2)
            self.assertIn("unknown constant 'ROWZ'; did you mean 'ROWS'?", said)
        for setting in ("ROWS", "ROWS=", "ROWS=4K", "=1", f"ROWS={1 << 63}"):
            said = self.sluice("opt", *program, f"--define={setting}", status=2)
            self.assertIn("--define takes NAME=N", said)
        said = self.sluice("opt", self.write("call.sir", CALL), "--define=N=1", status=2)
        self.assertIn("no `const` line", said)


class PrintTest(KernelCase):
    FORMATS = r"""
const char word[3] = {'a', 'b', 'c'};
printf("<%d %5u|%-4x|%hhd %hu %ld %lld %zu %c%%>\n", -1, 2u, 255, 511, -1, -3L, -(1LL << 40),
       sizeof(short), 'z');
printf("<%.2f %g %s %.3s %*d|%.*s %p>\n", 1.5f, 1e-9, "text", word, -3, 7, 2, word, (void*)16);
printf("<%s>\n", LONG);
"""

    def test_every_runner_prints_alike_and_once(self) -> None:
        source = stir(self.FORMATS.replace("LONG", f'"{"o" * 3000}"'))
        for target in (*RUNNERS, M55):
            with self.subTest(target):
                self.assertEqual(
                    re.findall("<(.*)>\n", self.run_program(CALL, source, target)),
                    [
                        "-1     2|ff  |-1 65535 -3 -1099511627776 2 z%",
                        "1.50 1e-09 text abc 7  |ab 0x10",
                        "o" * 3000,
                    ],
                )

    def test_a_bad_format_is_shown_as_it_is(self) -> None:
        source = stir(r'printf("<%d %n %d>\n", 1, (int*)y, 2); printf("<%");')
        self.assertIn("<1 %n %d>\n<%", self.run_program(CALL, source, AARCH64, self.zeros(64)))

    def test_only_the_call_costs_cycles(self) -> None:
        for target in (HEXAGON, M4):
            cycles = set()
            for text in ("a", "a" * 2000):
                source = stir(f'printf("%s", "{text}");')
                self.assertIn(text, self.run_program(CALL, source, target, self.zeros(64)))
                cycles.add(self.report()["run"]["packets"])
            self.assertEqual(len(cycles), 1)

    def test_tasks_print_whole_lines(self) -> None:
        program = "extern @say(index)\nfunc @f() {\nparallel %i = 0 to 40 {\ncall @say(%i)\n}\n}\n"
        source = '#include <stdio.h>\nvoid say(long i) { printf("<%ld %s>\\n", i, "ok"); }'
        for flag in ("--real-threads", "--dma=random"):
            said = self.run_program(program, source, HEXAGON, "--threads=4", flag)
            self.assertEqual(sorted(map(int, re.findall(r"<(\d+) ok>", said))), list(range(40)))

    def test_a_gpu_kernel_prints_and_its_fault_is_located(self) -> None:
        source = r"""extern "C" __device__ void stir(intptr_t b, int32_t* y) {
  if (threadIdx.x == 5) printf("<%d %.1f>\n", (int)b, 0.5f);
  __syncthreads();
  if (y[0] == 0) __builtin_trap();
}
"""
        said = self.run_program(GRID, source, CUDA, self.zeros(256), "--dma=late", status=1)
        self.assertRegex(said, r"<[01] 0.5>\n")
        self.assertIn("a kernel trapped in stir, at k.cu:4,", said)
        self.sluice("compile", "p.sir", CUDA, "--link=k.cu", "-o", ".")
        self.assertIn(b"vprintf", self.read("libp.a"))


class FaultTest(KernelCase):
    def fault(self, target: str, body: str, helpers: str = "") -> str:
        return self.run_program(CALL, stir(body, helpers), target, self.zeros(64), status=1)

    def test_a_trap_is_told_from_its_neighbours_after_what_was_printed(self) -> None:
        check = "static void check(int ok) { if (!ok) __builtin_trap(); }"
        body = 'printf("<%d>", x[0]);\ncheck(x[1] == 0);\ncheck(x[2] == 1);\ncheck(x[3] == 0);'
        for target in RUNNERS:
            with self.subTest(target):
                self.assertRegex(
                    self.fault(target, body, check),
                    "<0>.*a kernel trapped in check, at k.c:3, called from stir, at k.c:7,",
                )

    def test_a_target_without_a_c_library_has_assert(self) -> None:
        said = self.fault(M4, "assert(x[0] == 0);\nassert(x[1] == 1);", "#include <assert.h>")
        self.assertIn("a kernel trapped in stir, at k.c:6,", said)

    def test_a_kernel_includes_the_header_that_run_is_told_to_name(self) -> None:
        source = stir("", '#include "mine.h"')
        self.assertIn("matches", self.run_program(CALL, source, HOST, "--name=mine"))

    def test_a_wild_access_has_a_line(self) -> None:
        for target in RUNNERS:
            with self.subTest(target):
                said = self.fault(target, "*(volatile int*)32 = 5;")
                self.assertIn("the address 0x20,", said)
                self.assertIn("in stir, at k.c:5", said)

    def test_a_stray_write_has_a_line(self) -> None:
        for target in (HOST, HEXAGON, M4):
            with self.subTest(target):
                said = self.fault(target, "((volatile int8_t*)y)[64] ^= 1;")
                self.assertRegex(said, "(byte|offset) 64 of (the )?output y")
                self.assertIn("in stir, at k.c:5", said)

    def test_without_a_symbolizer_a_trap_still_names_its_kernel(self) -> None:
        self.write("llvm-symbolizer-22", "#!/bin/sh\nexit 1\n").chmod(0o755)
        self.env["PATH"] = f"{self.scratch}:{self.env['PATH']}"
        self.assertIn("trapped in stir, as", self.fault(HOST, "if (!x[0]) __builtin_trap();"))

    def test_a_compiled_library_has_no_line_tables(self) -> None:
        self.write("k.c", stir('if (x[0]) __builtin_trap(); printf("a");'))
        said = self.sluice("compile", self.write("p.sir", CALL), M4, "--link=k.c", "-o", ".")
        self.assertRegex(said, "needs +printf from the application")
        self.assertNotIn(b".debug", self.read("libp.a"))


class ProfileTest(KernelCase):
    PROGRAM = """extern @light(inout i32[1])
extern @unused()
extern @heavy(inout i32[1])
func @f(inout %y: i32[1]) {
  for %i = 0 to 4 {
    call @heavy(%y)
    call @light(%y)
  }
}
"""
    SOURCE = """
void light(int* y) { for (int i = 0; i < 200; ++i) *(volatile int*)y += 1; }
void heavy(int* y) { for (int i = 0; i < 2000; ++i) *(volatile int*)y += 1; }
"""

    def test_each_kernel_has_a_row(self) -> None:
        for target in (HEXAGON, M4, "--target=native"):
            with self.subTest(target):
                said = self.run_program(self.PROGRAM, self.SOURCE, target, self.zeros(4))
                report = self.report()
                light, heavy = report["layers"]
                self.assertEqual((light["name"], heavy["name"]), ("light", "heavy"))
                if report["run"]["cycles"] or report["run"]["nanoseconds"]:
                    self.assertRegex(said, r"% +heavy\n.*% +light\n")
                if report["run"]["cycles"]:
                    self.assertAlmostEqual(heavy["cycles"] / light["cycles"], 10, delta=2)

    def test_a_lone_kernel_has_all_the_cycles_and_no_mark(self) -> None:
        self.run_program(CALL, stir("if (x[0]) __builtin_trap();"), HEXAGON, self.zeros(64))
        ran = self.report()
        self.assertEqual(
            [(layer["name"], layer["cycles"]) for layer in ran["layers"]],
            [("stir", ran["run"]["cycles"])],
        )
        self.sluice("compile", "p.sir", HEXAGON, "--link=k.c", "-o", ".", "--report=report.json")
        self.assertEqual(self.report()["code_bytes"], ran["code_bytes"])


class NoAliasTest(KernelCase):
    STENCIL = """extern @smooth(in i16[3, 256], out i16[256])
func @f(in %x: i16[34, 256], out %y: i16[32, 256]) {
  for %i = 0 to 32 {
    call @smooth(%x[%i +: 3], %y[%i])
  }
}
"""
    SMOOTH = """
#define ACROSS(row) (in[256 * row + x - 1] + in[256 * row + x] + in[256 * row + x + 1])
void smooth(const short* in, short* out) {
  out[0] = out[255] = 0;
  for (int x = 1; x < 255; ++x) out[x] = (ACROSS(0) + ACROSS(1) + ACROSS(2)) >> 3;
}
"""

    def test_a_stencil_gains_and_stays_vectorised(self) -> None:
        pixels = self.write("x", bytes(i * i % 251 for i in range(34 * 512)))
        for target, bound in ((M4, 0.87), (HEXAGON, 0.87), (M55, 1.01)):
            cycles = []
            for flags in (["--no-check", "--output=y"], ["--expect=y"]):
                self.run_program(self.STENCIL, self.SMOOTH, target, f"--input={pixels}", *flags)
                cycles.append(self.report()["run"]["cycles"])
            self.assertLess(cycles[1], bound * cycles[0], target)

    def test_pointers_that_may_be_equal_get_no_fact(self) -> None:
        """Each call of `twice` has equal pointers: by `inplace`, or from another kernel."""
        source = """
void twice(const int* a, int* b) { *b = *a + 1; *b = *a + 1; }
void outer(int* y) { twice(y, y); }
"""
        for clause, call, expected in (
            ("inplace(0)", "call @twice(%y[0 +: 1], %y[0 +: 1])", (2, 0)),
            ("", "call @outer(%y[0 +: 1])\ncall @twice(%y[0 +: 1], %y[1 +: 1])", (2, 3)),
        ):
            program = (
                f"extern @twice(in i32[1], out i32[1] {clause})\nextern @outer(inout i32[1])\n"
                f"func @f(inout %y: i32[2]) {{\n{call}\n}}\n"
            )
            self.run_program(program, source, HOST, self.zeros(8), "--output=y")
            self.assertEqual(struct.unpack("<2i", self.read("y")), expected)

    def test_a_kernel_may_reach_a_view_through_a_kept_pointer(self) -> None:
        program = """extern @keep(inout i32[1])
extern @step(inout i32[1], out i32[1])
func @f(inout %y: i32[2]) {
  call @keep(%y[0 +: 1])
  call @step(%y[0 +: 1], %y[1 +: 1])
}
"""
        source = """
static int* volatile kept;
void keep(int* state) { kept = state; }
void step(int* state, int* y) { *state = 5; ++*kept; *y = *state; }
"""
        self.run_program(program, source, HOST, self.zeros(8), "--output=y")
        self.assertEqual(struct.unpack("<2i", self.read("y")), (6, 6))

    def test_a_kernel_with_a_computed_goto_may_be_called_from_c_too(self) -> None:
        program = """extern @count(inout i32[1])
extern @again(inout i32[1])
func @f(inout %y: i32[2]) {
  call @count(%y[0 +: 1])
  call @again(%y[1 +: 1])
}
"""
        source = """
__attribute__((noinline)) void count(int* y) {
  static void* const next[] = {&&even, &&odd};
  int sum = 0, i = 0;
  goto *next[*y & 1];
even: sum += 3; if (++i == 8) goto done; goto *next[sum & 1];
odd: sum = sum * 5 + 1; if (++i == 8) goto done; goto *next[sum & 1];
done: *y = sum;
}
void again(int* y) { count(y); *y += 1; }
"""
        self.run_program(program, source, HOST, self.zeros(8), "--output=y")
        self.assertEqual(struct.unpack("<2i", self.read("y")), (2496, 2497))


if __name__ == "__main__":
    unittest.main()
