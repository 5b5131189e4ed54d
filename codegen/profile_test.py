"""When a library that was compiled with --profile calls the application."""

import itertools
import json
import re
import unittest
from typing import Any

from tools.testing.tool_case import ROOT, ToolCase

DIGITS = ROOT / "examples/digits/model.tflite"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-I."]

LAYERS = """
extern @work(index)
layer 0 = "a"
layer 1 = "b"
layer 2 = "c"
"""

# Prints each layer's number as it starts, and a letter for each call of @work.
PRINTER = """
#include <stdio.h>
#include <stdlib.h>
#include "net.h"
void net_profile(int32_t layer) { printf("%d ", (int)layer); }
void work(intptr_t n) { printf("%c ", (int)('a' + n)); }
int main(int argc, char** argv) {
  const net_inputs inputs = {argc > 1 ? atoi(argv[1]) : 0};
  printf("= %d", (int)net_run(argc > 1 ? &inputs : NULL, NULL, NULL));
}
"""

NAMES = """
#include <stdio.h>
#include "net.h"
int main(void) {
  static const char* const names[NET_LAYER_COUNT] = NET_LAYER_NAMES;
  for (int i = 0; i < NET_LAYER_COUNT; ++i) printf("%s|", names[i]);
}
"""

# Traps unless the layers of EXPECTED start in that order.
CHECKER = """
#include "model.h"
void model_profile(int32_t layer) {
  static const int32_t expected[] = {EXPECTED};
  static unsigned next;
  if (next == sizeof(expected) / sizeof(*expected) || layer != expected[next++]) __builtin_trap();
}
"""


def work(layer: int) -> str:
    return f"call @work({layer}) {{layer = {layer}}}\n"


def block(head: str, *body: str) -> str:
    return f"{head} {{\n{''.join(body)}}}\n"


def layer_order(report: Any) -> list[int]:
    """As the layers start. Those of a group take turns, by its timetable."""
    turns = {i: [i] for i, layer in enumerate(report["layers"]) if layer["end"]}
    for group in report["groups"]:
        calls = group["calls"]
        turns |= {call["layer"]: [] for call in calls}
        turns[calls[0]["layer"]] = [
            call["layer"]
            for tick in range(group["ticks"])
            for call in calls
            if tick in call["ticks"]
        ]
    order = sorted(turns, key=lambda i: report["layers"][i]["start"])
    return [layer for layer, _ in itertools.groupby(each for i in order for each in turns[i])]


class ProfileTest(ToolCase):
    def compile(self, text: str, *flags: object, status: int = 0) -> str:
        program = self.write("net.sir", text)
        words = ["compile", program, "--target=host", "-o", ".", "--profile", *flags]
        return self.sluice(*words, status=status)

    def build(self, *body: str, head: str = LAYERS) -> None:
        self.compile(head + block("func @f(%n: index)", *body))
        self.command("gcc", *STRICT, self.write("main.c", PRINTER), "-L.", "-lnet")

    def assert_prints(self, by_n: dict[int, str]) -> None:
        for n, printed in by_n.items():
            self.assertEqual(self.command("./a.out", n), printed)

    def test_it_is_called_only_when_the_layer_changes(self) -> None:
        self.build(work(2), work(2), block("for %i = 0 to %n", work(0)), work(0), work(2))
        self.assert_prints({2: "2 c c 0 a a a 2 c -1 = 0", 0: "2 c c 0 a 2 c -1 = 0"})

    def test_layers_that_take_turns_in_a_loop(self) -> None:
        self.build(block("for %i = 0 to %n", work(0), work(1), work(0)), work(0))
        self.assert_prints({2: "0 a 1 b 0 a a 1 b 0 a a -1 = 0"})

    def test_a_layer_that_a_branch_skips_does_not_start(self) -> None:
        self.build(block("for %i = 0 to %n", block("if %i == 1", work(0)), work(1)))
        self.assert_prints({1: "1 b -1 = 0", 3: "1 b 0 a 1 b b -1 = 0"})

    def test_what_lies_between_kernels_counts_towards_the_next(self) -> None:
        other = "call @work(23)\n"
        self.build(other, work(0), other, work(1), other)
        self.assert_prints({0: "0 x a 1 x b x -1 = 0"})

    def test_the_running_layer_is_known_throughout_a_long_program(self) -> None:
        self.build(*[block("if %n", work(1))] * 300)
        self.assert_prints({1: f"1 {'b ' * 300}-1 = 0"})

    def test_an_error_ends_the_profile_too(self) -> None:
        self.build(work(0), work(1), "abort_if %n\n", work(1))
        self.assert_prints({7: "0 a 1 b -1 = 7"})
        self.assertEqual(self.command("./a.out"), "-1 = -4")

    def test_a_program_without_layers_has_one_for_each_kernel(self) -> None:
        head = "extern @unused()\nextern @work(index)\nextern @rest(index)\n"
        self.compile(head + block("func @f()", "call @rest(1)\ncall @work(0)\n"))
        self.command("gcc", *STRICT, self.write("names.c", NAMES))
        self.assertEqual(self.command("./a.out"), "work|rest|")

    def test_a_program_without_kernels_is_one_layer(self) -> None:
        self.build("abort_if %n\n", head="")
        self.assert_prints({0: "0 -1 = 0"})
        self.command("gcc", *STRICT, self.write("names.c", NAMES))
        self.assertEqual(self.command("./a.out"), "f|")

    def test_names_stay_text(self) -> None:
        names = ['"}; */ \\', "??/", "é1", "", "%s\n#error"]
        escaped = ["".join(f"\\x{byte:02x}" for byte in name.encode()) for name in names]
        lines = [f'layer {i} = "{name}"\n' for i, name in enumerate(escaped)]
        self.compile("".join(lines) + "func @f() {\n}\n")
        self.assertTrue(self.read("net.h").isascii())
        for compiler in (["gcc", "-std=c99"], ["clang-22", "-xc++"]):
            self.command(*compiler, *STRICT, self.write("names.c", NAMES))
            self.assertEqual(self.command("./a.out"), "|".join(names) + "|")

    def test_the_name_is_reserved_only_with_the_flag(self) -> None:
        text = "extern @net_profile()\nfunc @f() {\ncall @net_profile()\n}\n"
        said = self.compile(text, status=1)
        self.assertIn("net.sir:1:1: error: @net_profile is a name of the generated", said)
        self.sluice("compile", "net.sir", "--target=host", "-o", ".")
        self.assertNotIn(b"LAYER", self.read("net.h"))

    def test_a_linked_definition_must_have_its_type(self) -> None:
        for code in ("int net_profile;", "void net_profile(void* layer) {}"):
            said = self.compile("func @f() {\n}\n", "--link", self.write("p.c", code), status=1)
            self.assertIn("not as the function void net_profile(int32_t layer)", said)

    def test_the_stack_bound_covers_the_function_if_it_is_linked(self) -> None:
        said = self.compile("func @f() {\n}\n")
        self.assertRegex(said, r"(?s)stack .*, besides net_profile\n.*needs +net_profile")
        self.write("p.c", "void net_profile(int n) { volatile char big[5000]; big[big[0]] = n; }")
        self.assertNotIn("net_profile", self.compile("func @f() {\n}\n", "--link=p.c"))
        [stack] = re.findall(rb"NET_STACK_SIZE (\d+)", self.read("net.h"))
        self.assertGreater(int(stack), 5000)

    def test_a_model_runs_on_every_kind_of_target(self) -> None:
        self.write("check.c", CHECKER)
        for flags in [
            ["--target=host", "--optimize=memory"],
            ["--target=cortex-m4"],
            ["--target=cortex-m33", "--pool=sram:1K"],
            ["--target=hexagon-v68", "--pool=vtcm:2K", "--dma=late"],
        ]:
            with self.subTest(flags):
                run = ["run", str(DIGITS), "--profile", *flags]
                self.assertIn("matches", self.sluice(*run, "--report=r.json"))
                expected = "".join(f"{i}," for i in layer_order(json.loads(self.read("r.json"))))
                run.append("--link=check.c")
                self.assertIn("matches", self.sluice(*run, f"--copt=-DEXPECTED={expected}-1"))
                self.sluice(*run, f"--copt=-DEXPECTED={expected}0", status=1)

    def test_a_hexagon_library_stays_position_independent(self) -> None:
        self.sluice("compile", DIGITS, "--target=hexagon-v68", "--profile", "-o", ".")
        link = ["-shared", "-z", "text", "--fatal-warnings", "--whole-archive", "libmodel.a"]
        self.command("ld.lld-22", *link, "-o", "model.so")
        needed = self.command("llvm-nm-22", "-D", "-u", "--just-symbol-name", "model.so")
        self.assertEqual(needed.split(), ["model_profile"])


if __name__ == "__main__":
    unittest.main()
