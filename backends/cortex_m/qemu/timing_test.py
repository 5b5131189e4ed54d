"""The timing model as `sluice run` shows it, on loops whose costs are worked out here."""

import json
import shutil
import unittest
from typing import Any

from tools.testing.tool_case import ROOT, ToolCase

DIGITS = ROOT / "examples/digits/model.tflite"
CAUSES = ("scalar_access", "slow_instruction", "interlock", "unaligned")

CALL = """extern @kernel(scratch i32[64], in i8[8], index)
func @f(%n: index, in %a: i8[8]) {
  %x = alloc i32[64] sram
  fill 0 -> %x
  call @kernel(%x, %a, %n)
}
"""

# r0 points at zeros, r1 at the input, and lr counts the trips.
KERNEL = r"""
__attribute__((naked)) void kernel(int* zeros, const signed char* input, int trips) {{
  __asm__("push {{r4-r7, lr}}; mov lr, r2; movs r2, #0; {before}; 1: {body}; pop {{r4-r7, pc}}");
}}
"""
AGAIN = "subs lr, lr, #1; bne 1b"


class TimingTest(ToolCase):
    def run_loop(
        self, core: str, body: str, before: str = "", trips: int = 1, status: int = 0
    ) -> str:
        self.write("kernel.c", KERNEL.format(before=before, body=body))
        flags = [f"--target=cortex-{core}", f"--arg=n={trips}", "--report=report.json"]
        return self.sluice(
            "run", self.write("f.sir", CALL), "--link=kernel.c", *flags, status=status
        )

    def report(self) -> Any:
        return json.loads(self.read("report.json"))

    def trip(self, core: str, body: str, before: str = "") -> dict[str, int]:
        """The counters that one more trip of the loop adds to."""
        runs = []
        for trips in (3, 4):
            self.run_loop(core, body, before, trips)
            runs.append(self.report()["run"])
        names = ("packets", "cycles", *(f"{cause}_cycles" for cause in CAUSES))
        added = {name.removesuffix("_cycles"): runs[1][name] - runs[0][name] for name in names}
        return {name: count for name, count in added.items() if count != 0}

    def assert_costs(self, core: str, *rows: tuple[str, int]) -> None:
        """Each row is an instruction and its cycles. The loop adds 2 instructions and 4 cycles."""
        trip = self.trip(core, "; ".join([*(text for text, _ in rows), AGAIN]))
        self.assertEqual(trip["packets"], len(rows) + 2)
        self.assertEqual(trip["cycles"], sum(cycles for _, cycles in rows) + 4)
        causes = sum(trip.get(cause, 0) for cause in CAUSES)
        self.assertEqual(trip["cycles"], trip["packets"] + causes)

    def test_m4_loads_overlap_unless_one_needs_the_last(self) -> None:
        self.assert_costs(
            "m4",
            ("ldr r3, [r0]", 2),
            ("ldrb r4, [r0, #1]", 1),
            ("ldr r5, [r0, r4]", 2),
            ("ldrsh r5, [r0, r3]", 1),
            ("str r5, [r0]", 1),
            ("ldr r5, [sp]", 2),
        )

    def test_m4_other_costs(self) -> None:
        self.assert_costs(
            "m4",
            ("ldrd r3, r4, [r0]", 3),
            ("strd r3, r4, [r0]", 3),
            ("ldm r0, {r3-r7}", 6),
            ("udiv r3, r0, r0", 7),
            ("smlad r3, r4, r5, r3", 1),
            ("cbnz r2, 2f", 1),
            ("cbz r2, 2f; udf #0; 2:", 3),
            ("ldr r3, [r0, #2]", 3),
            ("ldrh r3, [r0, #2]", 1),
            ("strh r2, [r0, #1]", 2),
        )

    def test_m55_vectors_wait_for_their_unit(self) -> None:
        self.assert_costs(
            "m55",
            ("vldrb.u8 q0, [r0]", 1),
            ("vldrb.s16 q1, [r0, #1]", 2),
            ("vmladava.s8 r4, q0, q1", 1),
            ("vqrdmulh.s32 q2, q0, q1", 2),
            ("vrshl.s32 q2, q2, q1", 1),
            ("vqmovnb.s32 q2, q2", 2),
            ("vmov q2[2], q2[0], r2, r2", 1),
            ("vadd.i8 q2, q2, q2", 1),
            ("vldrb.u16 q2, [r0, q0]", 8),
            ("vldrw.u32 q2, [r0, q0]", 4),
            ("vstrw.32 q0, [r0]", 2),
            ("vctp.8 r2", 1),
            ("vpst", 1),
            ("vstrbt.8 q0, [r0]", 1),
        )

    def test_m55_scalar_costs(self) -> None:
        self.assert_costs(
            "m55",
            ("ldr r3, [r0]", 1),
            ("ldrd r3, r4, [r0]", 1),
            ("ldm r0, {r3-r7}", 3),
            ("vldm r0, {d0-d3}", 4),
            ("sdiv r3, r0, r0", 7),
            ("ldr r3, [r0, #1]", 2),
        )

    def test_the_end_of_a_loop_is_free_and_hides_no_neighbour(self) -> None:
        trip = self.trip("m55", "vadd.i8 q0, q0, q0; le lr, 1b", before="dls lr, lr")
        self.assertEqual(trip, {"packets": 2, "cycles": 2, "interlock": 1})

    def test_a_loop_across_a_page_costs_the_same(self) -> None:
        before = "b 1f; .balign 1024; .space 1020"
        trip = self.trip("m4", f"nop; nop.w; {AGAIN}", before)
        self.assertEqual(trip, {"packets": 4, "cycles": 6, "slow_instruction": 2})

    def test_a_tensor_is_timed_as_if_it_started_on_a_word(self) -> None:
        self.assert_costs(
            "m4", ("ldr r3, [r1]", 2), ("ldr r3, [r1, #4]", 1), ("ldr r3, [r1, #3]", 2)
        )

    def test_a_misaligned_vector_is_a_fault(self) -> None:
        self.run_loop("m55", "adds r0, #2; vldrh.u16 q0, [r0]; adds r0, #1; vldrb.u32 q0, [r0]")
        said = self.run_loop("m55", "adds r0, #2; vldrw.u32 q0, [r0]", status=1)
        self.assertRegex(said, r"in kernel, at \S+: a vector with lanes of 4 bytes is misaligned")

    def test_layers_and_the_trace_account_for_the_run(self) -> None:
        for core in ("m4", "m33", "m55"):
            with self.subTest(core):
                flags = ["--report=report.json", "--trace=trace.json"]
                self.sluice("run", DIGITS, f"--target=cortex-{core}", *flags)
                run, layers = self.report()["run"], self.report()["layers"]
                for layer in layers:
                    self.assertGreaterEqual(
                        layer["cycles"] * run["peak_macs_per_cycle"], layer["macs"]
                    )
                in_layers = sum(layer["cycles"] for layer in layers)
                self.assertTrue(0.98 * run["cycles"] < in_layers < run["cycles"])
                events = json.loads(self.read("trace.json"))["traceEvents"]
                self.assertEqual(sum(event.get("dur", 0) for event in events), run["cycles"])

    def test_a_qemu_that_refuses_the_plugin_runs_without_cycles(self) -> None:
        # The real QEMU, asked for a plugin that is not there.
        wrapper = f'#!/bin/bash\nexec {shutil.which("qemu-system-arm")} "${{@/%.so/.absent}}"\n'
        self.write("qemu-system-arm", wrapper).chmod(0o755)
        self.env["PATH"] = f"{self.scratch}:{self.env['PATH']}"
        said = self.sluice("run", DIGITS, "--target=cortex-m4", "--report=report.json")
        self.assertIn("matches", said)
        self.assertEqual(self.report()["run"]["cycles"], 0)


if __name__ == "__main__":
    unittest.main()
