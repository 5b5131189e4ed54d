"""The summary's table of layers, and the board's figures that --measured adds to it."""

import json
import re
import unittest
from typing import Any

from tools.testing.tool_case import ROOT, ToolCase

DIGITS = ROOT / "examples/digits/model.tflite"

# The second layer has no code.
PROGRAM = """
layer 0 = "0 CONV_2D"
layer 1 = "1 RELU"
layer 2 = "sum (1+1), é 2"
func @f(in %a: f32[4], out %x: f32[4], out %y: f32[4]) {
  tensor.add(in %a, in %a, out %x) {layer = 0}
  tensor.add(in %a, in %x, out %y) {layer = 2}
}
"""
LOG = "layer 0 CONV_2D 3000\nlayer 1 RELU 0\nlayer 2 sum (1+1), é 2 1000\n"


def table(summary: str) -> list[list[str]]:
    """The cells of each row, from the heading on."""
    [rows] = re.findall(r"^  layers (.*\n(?: {9}.*\n)*)", summary, re.M)
    return [re.split(r"  +", row.strip()) for row in rows.splitlines()]


class LayerTimesTest(ToolCase):
    def run_program(self, *words: object) -> tuple[str, Any]:
        summary = self.sluice("run", *words, "--report=r.json")
        return summary, json.loads(self.read("r.json"))

    def measure(self, log: str | bytes, *flags: str, status: int = 0) -> str:
        self.write("log", log)
        program = self.write("f.sir", PROGRAM)
        return self.sluice("run", program, "--target=host", "--measured=log", *flags, status=status)

    def test_the_slowest_layers_come_first_and_the_rest_are_summed(self) -> None:
        sizes = [4 * (1 + 5 * i % 12) for i in range(12)]
        text = "".join(f'layer {i} = "add{i}"\n' for i in range(12))
        params = [f"in %a{i}: f32[{n}], out %x{i}: f32[{n}]" for i, n in enumerate(sizes)]
        ops = [f"tensor.add(in %a{i}, in %a{i}, out %x{i}) {{layer = {i}}}\n" for i in range(12)]
        text += f"func @f({', '.join(params)}) {{\n{''.join(ops)}}}\n"
        summary, report = self.run_program(self.write("f.sir", text), "--target=hexagon-v68")
        layers = sorted(report["layers"], key=lambda layer: -layer["cycles"])
        rows = [(layer["cycles"], layer["name"]) for layer in layers[:7]]
        rows.append((sum(layer["cycles"] for layer in layers[7:]), "5 other layers"))
        total = report["run"]["cycles"]
        self.assertEqual(
            table(summary),
            [["modelled", "share", "layer"]]
            + [[f"{n:,}", f"{100 * n / total:.1f}%", name] for n, name in rows],
        )

    def test_cortex_m_has_instructions_and_none_of_hexagons_causes(self) -> None:
        for target in ("cortex-m4", "cortex-m33", "cortex-m55"):
            summary, report = self.run_program(DIGITS, f"--target={target}")
            self.assertIn(f"{report['run']['packets']:,} instructions", summary)
            self.assertNotRegex(summary, "packet|misses|stall")
            slowest = max(report["layers"], key=lambda layer: layer["cycles"])
            cycles, _, rate, name = table(summary)[1]
            self.assertEqual((cycles, name), (f"{slowest['cycles']:,}", slowest["name"]))
            self.assertEqual(rate, f"{slowest['macs'] / slowest['cycles']:.2f}")

    def test_an_untimed_run_has_no_table(self) -> None:
        self.assertNotIn("layers", self.sluice("run", DIGITS, "--target=host"))

    def test_measured_cycles_stand_beside_the_modelled(self) -> None:
        layers = self.run_program(DIGITS, "--target=hexagon-v68")[1]["layers"]
        doubled = [2 * layer["cycles"] for layer in layers]
        self.write("log", "".join(f"layer {i} {n}\n" for i, n in enumerate(doubled)))
        summary, report = self.run_program(DIGITS, "--target=hexagon-v68", "--measured=log")
        self.assertEqual([layer["measured_cycles"] for layer in report["layers"]], doubled)
        self.assertEqual(report["run"]["measured_cycles"], sum(doubled))
        heading, *rows = table(summary)
        self.assertEqual(heading, ["modelled", "share", "measured", "share", "ratio", "layer"])
        self.assertEqual(
            [[row[2], *row[4:]] for row in rows],
            [[f"{2 * x['cycles']:,}", "2.00", x["name"]] for x in layers if x["cycles"]],
        )

    def test_a_program_without_layers_has_a_total(self) -> None:
        self.write("f.sir", "func @f(in %a: i8[4], out %x: i8[4]) {\ncopy %a -> %x\n}\n")
        self.write("log", "layer 0 f 1234")
        summary = self.sluice("run", "f.sir", "--target=host", "--measured=log")
        self.assertIn("cycles   1,234 measured\n", summary)

    def test_logs_as_consoles_save_them(self) -> None:
        logs: dict[str, str | bytes] = {
            "plain": LOG,
            "Windows": "\ufeff" + LOG.replace("\n", "\r\n\r\n"),
            "CR": LOG.replace("\n", "\r"),
            "UTF-16": LOG.encode("utf-16"),
            "case": LOG.swapcase().replace("É", "é"),
            "noise": b"\xff\x00\xfebooting: 3 layers, player 1\n" + LOG.encode() + b"done",
            "prefixes": "".join(f"[12:00:01] \x1b[32mI: {x}\x1b[0m\n" for x in LOG.splitlines()),
            "no names": "layer 2: 1000 cycles\nlayer 0 = 3000",
            "separators": 'layer,0,"CONV_2D",3000,\nlayer;1;RELU;0\n| layer\t2 |\xa01000 |',
        }
        for name, log in logs.items():
            with self.subTest(name):
                self.assertEqual(
                    table(self.measure(log))[1:],
                    [["3,000", "75.0%", "0 CONV_2D"], ["1,000", "25.0%", "sum (1+1), é 2"]],
                )

    def test_a_wrong_log_is_refused_with_its_line_and_cause(self) -> None:
        cases: list[tuple[str | bytes, str]] = [
            ("", "log: error: no line has the form"),
            (b"\xff\xfel\0a", "log: error: it starts as UTF-16"),
            ("layer 0 5", "log: error: it has no line for layer 2"),
            ("layer 0 0\nlayer 2 0", "log: error: every layer has 0 cycles"),
            ("\r\n\r\nlayer 3 5", "log:3: error: there is no layer 3: the program has 3 layers"),
            (LOG + LOG, "log:4: error: layer 0 (CONV_2D) is here again"),
            ("layer 1 RELU 5", "log:1: error: layer 1 (RELU) has cycles here, but no code"),
            ("layer 0 ADD 5", "log:1: error: expected 'layer 0 CONV_2D CYCLES', not 'layer 0 ADD"),
            ("layer 0 CONV_2D", "log:1: error: layer 0 (CONV_2D) has no cycles after it"),
            (f"layer 0 {2**64}", "cycles, over the limit"),
            *[
                (f"layer 0 CONV_2D {n}", f"log:1: error: the cycles of layer 0 (CONV_2D) are '{n}'")
                for n in ("1,234", "1 234", "1.234", "-5", "0x10", "12 ms")
            ],
        ]
        for log, error in cases:
            with self.subTest(log):
                self.assertIn(error, self.measure(log, status=1))

    def test_the_log_is_not_overwritten(self) -> None:
        self.assertIn("will not overwrite", self.measure(LOG, "--output=log", status=2))


if __name__ == "__main__":
    unittest.main()
