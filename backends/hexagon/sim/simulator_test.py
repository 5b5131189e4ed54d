"""The simulator as `sluice run` shows it: what it counts, and the faults that it finds."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

TOOL = os.path.abspath(os.environ["SLUICE"])

# Each trip is five packets: one scalar access to VTCM, one new line of DDR, and three vectors.
COUNTED = r"""
#include <stdint.h>
void kernel(const int8_t* far, int8_t* near, intptr_t trips) {
  __asm__ volatile(
      "loop0(1f, %2)\n"
      "1: v0 = vmem(%0++#1)\n"
      "{ v1 = vmem(%1 + #0); memb(%1 + #0) = r0 }\n"
      "q0 = vsetq(%2)\n"
      "if (q0) vmem(%1 + #0) = v0\n"
      "{ nop }:endloop0\n"
      : "+r"(far) : "r"(near), "r"(trips) : "v0", "v1", "q0", "lc0", "sa0", "memory");
}
"""

# Each trip is eight packets, and stalls once for each reason that a warm cache leaves.
STALLED = r"""
#include <stdint.h>
void kernel(const int8_t* far, int8_t* near, intptr_t trips) {
  _Alignas(128) int8_t line[128];
  __asm__ volatile(
      "loop0(1f, %2)\n"
      "1: v0 = vmemu(%1 + #0)\n"
      "v1 = vror(v0, %2)\n"
      "r7 = vextract(v1, %2)\n"
      "vmem(%0 + #0) = v1\n"
      "dcfetch(%0 + #32)\n"
      "r7 = memw(%0 + #32)\n"
      "vmem(%0 + #0) = v1\n"
      "{ v0 = vmem(%0 + #0) }:endloop0\n"
      : : "r"(line), "r"(near), "r"(trips) : "v0", "v1", "r7", "lc0", "sa0", "memory");
}
"""

CALL = """
extern @kernel(in i8[16384] align 128, scratch i8[128] align 128, index)
func @f(%n: index, in %a: i8[16384] ddr align 128) {
  %x = alloc i8[128] vtcm
  call @kernel(%a, %x, %n)
}
"""

RELAY = """
func @f(%n: index, in %a: i8[4, 3200] ddr, out %b: i8[3200] ddr) {
  %x = alloc i8[3200] vtcm
  copy.async q0 %a[%n] -> %x
  commit q0
  wait q0, 0
  copy.async q1 %x -> %b
  commit q1
  wait q1, 0
}
"""


class SimulatorTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def sluice(self, program: str, *flags: str, **environment: str) -> tuple[int, str]:
        (self.folder / "f.sir").write_text(program)
        result = subprocess.run(
            [TOOL, "run", "f.sir", "--target=hexagon-v68", "--no-check", *flags],
            cwd=self.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        return result.returncode, result.stderr

    def measure(self, program: str, *flags: str) -> Any:
        self.assertEqual(self.sluice(program, "--report=r.json", *flags), (0, ""))
        return json.loads((self.folder / "r.json").read_text())["run"]

    def fails(self, message: str, program: str, *flags: str, **environment: str) -> None:
        status, errors = self.sluice(program, *flags, **environment)
        self.assertEqual(status, 1, errors)
        self.assertRegex(errors, message)

    def link(self, source: str) -> str:
        (self.folder / "k.c").write_text(source)
        return "--link=k.c"

    def assert_each_trip(self, source: str, **expected: int) -> None:
        few, many = (self.measure(CALL, self.link(source), f"--arg=n={n}") for n in (10, 110))
        causes = [cause for cause in few if cause == "packets" or cause.endswith("cycles")]
        counted = {c: (many[c] - few[c]) / 100 for c in causes if many[c] != few[c]}
        self.assertEqual(counted, expected | {"cycles": sum(expected.values())})

    def test_counts_each_cause_exactly(self) -> None:
        self.assert_each_trip(COUNTED, packets=5, scalar_access_cycles=50, cache_miss_cycles=150)
        self.assert_each_trip(
            STALLED,
            packets=8,
            unaligned_cycles=1,
            interlock_cycles=1,
            slow_instruction_cycles=32,
            l1_miss_cycles=14,
            reload_cycles=14,
        )

    def test_every_mode_takes_the_same_time(self) -> None:
        timed = self.measure(RELAY, "--arg=n=1")
        self.assertEqual((timed["dma_busy_cycles"], timed["dma_bytes"]), (2 * 166, 6400))
        on_core = [event for event in timed["timeline"] if event["kind"] != "copy"]
        self.assertEqual(sum(e["end"] - e["start"] for e in on_core), timed["cycles"])
        for mode in ("late", "eager", "random"):
            self.assertEqual(self.measure(RELAY, "--arg=n=1", f"--dma={mode}"), timed)

    def test_a_missing_wait_shows(self) -> None:
        unread = RELAY.replace(
            "wait q0, 0", "%v = load %x[0]\nwait q0, 0\n%w = load %x[0]\nabort_if %v != %w"
        )
        self.assertEqual(self.sluice(unread, "--arg=n=1", "--dma=eager")[0], 0)
        self.fails("returned 1", unread, "--arg=n=1", "--dma=late")
        self.fails("returns while a copy", RELAY.replace("wait q1, 0", ""), "--arg=n=1")

    def test_an_engine_error_makes_the_library_return(self) -> None:
        self.fails("descriptor reads 3200 bytes at offset 12800 .* returned -1", RELAY, "--arg=n=4")

    def test_a_stray_access_names_its_function(self) -> None:
        kernel = "__attribute__((noinline)) void kernel(char* a, char* x, int n) { x[n] = 1; }"
        stray = "in kernel, at k.c:1: the core writes 1 byte at offset 128 of pool vtcm"
        self.fails(stray, CALL, self.link(kernel), "--arg=n=128")
        self.fails(
            "in kernel, at k.c:1: .* address 0x[0-9a-f]{8}, where it has no memory",
            CALL,
            self.link(kernel),
            "--arg=n=500000000",
        )

    def test_a_missing_tool_is_named_with_its_package(self) -> None:
        self.fails("qemu-hexagon.*qemu-user", RELAY, "--arg=n=1", PATH=str(self.folder))


if __name__ == "__main__":
    unittest.main()
