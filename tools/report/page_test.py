"""Opens reports in Chromium and compares what is drawn with the JSON report."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tools.report.browser import Browser

MODEL = Path("examples/digits/model.tflite")
MARKUP = "<script>"
NAMES = [MARKUP, "</script><script>throw 1</script>", "<img src=x onerror=alert(1)>", "<!--&amp;é"]

BOXES = """[...document.querySelectorAll('[data-pool]')].map((pool) =>
  [...pool.querySelectorAll('[data-buffer]')].map((box) => box.getBoundingClientRect().toJSON()))"""


class PageTest(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.browser.problems.clear()
        self.browser.resize(1280, 4000)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.problems, [])

    def open(self, *arguments: str | Path) -> Any:
        """Runs the tool, opens its page, and returns its JSON report."""
        page, report = self.folder / "r.html", self.folder / "r.json"
        command = [os.environ["SLUICE"], *arguments, f"--report={page}", f"--report={report}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        self.browser.open(page)
        return json.loads(report.read_text())

    def pack(self, rows: list[str]) -> Any:
        problem = self.folder / "problem.csv"
        problem.write_text("\n".join(["id,lower,upper,size", *rows]))
        return self.open("pack", problem, "-o", self.folder / "out.csv")

    def texts(self, selector: str) -> list[str]:
        return self.browser.evaluate(
            f"[...document.querySelectorAll('{selector}')].map((e) => e.textContent)"
        )

    def click(self, selector: str) -> None:
        self.browser.evaluate(f"document.querySelectorAll('{selector}').forEach((e) => e.click())")
        self.browser.settle()

    def hover(self, box: dict[str, float]) -> list[str]:
        self.browser.mouse("Moved", box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        return self.texts("#tooltip:not([hidden]) :is(b, dd)")

    def assert_to_scale(self, points: list[tuple[float, float]]) -> None:
        """The (value, pixel) pairs lie on one rising line."""
        (low, first), (high, last) = min(points), max(points)
        self.assertGreater(last - first, 20)
        for value, pixel in points:
            expected = first + (last - first) * (value - low) / (high - low)
            self.assertAlmostEqual(pixel, expected, delta=1.5)

    def assert_buffers_drawn(self, report: Any) -> None:
        self.assertTrue(any(pool["buffers"] for pool in report["pools"]))
        for pool, boxes in zip(report["pools"], self.browser.evaluate(BOXES), strict=True):
            buffers = [buffer for buffer in pool["buffers"] if buffer["kind"] != "constant"]
            across, up = [], []
            for buffer, box in zip(buffers, boxes, strict=True):
                across += [(buffer["start"], box["left"]), (buffer["end"], box["right"])]
                top = buffer["offset"] + buffer["size"]
                up += [(buffer["offset"], -box["bottom"]), (top, -box["top"])]
            if buffers:
                self.assert_to_scale(across)
                self.assert_to_scale(up)

    def test_run_shows_buffers_layers_and_timeline(self) -> None:
        report = self.open("run", MODEL, "--target=hexagon-v68")
        self.assert_buffers_drawn(report)
        self.assertIn(f"{report['run']['cycles']:,}", self.texts(".figures b"))
        self.assertEqual(len(self.texts("#cycles path.stall, #cycles path.copy")), 2)

        cycles = [layer["cycles"] for layer in report["layers"] if layer["end"]]
        for order in (cycles, sorted(cycles, reverse=True), sorted(cycles)):
            self.assertEqual(self.texts("#layers td:nth-child(4)"), [f"{n:,}" for n in order])
            self.click("#layers th:nth-child(4) button")

    def test_each_thread_has_its_tracks(self) -> None:
        model = Path("testdata/models/slices/model.tflite")  # Its layers are worth sharing.
        report = self.open("run", model, "--target=hexagon-v68", "--threads=3")
        self.assert_buffers_drawn(report)
        labels = [text for text in self.texts("#cycles text.axis") if text[0] in "cD"]
        tracks = [f"{unit} {thread}" for thread in range(3) for unit in ("core", "DMA")]
        self.assertEqual([label for label in labels if label != "cycle"], tracks)
        heights = self.browser.evaluate(
            "[...document.querySelectorAll('#cycles path.compute')].map((p) => p.getBBox().height)"
        )
        self.assertEqual([height > 0 for height in heights], [True] * 3)
        tasks = [str(loop["tasks"]) for loop in report["parallel_loops"]]
        self.assertEqual(self.texts("#parallel td:nth-child(3)"), tasks)
        self.assertIn("768 MACs a cycle", self.texts("#layers .lead")[0])

    def test_groups_show_when_each_call_runs(self) -> None:
        report = self.open(
            "compile", MODEL, "--target=host", "--optimize=memory", "-o", self.folder
        )
        groups = report["groups"]
        calls = [call for group in groups for call in group["calls"]]
        self.assertEqual(self.texts("#groups .loop p"), [group["remark"] for group in groups])
        marks = self.browser.evaluate(
            "[...document.querySelectorAll('#groups .ticks')].map((row) =>"
            " [...row.children].map((mark) => mark.getBoundingClientRect().left))"
        )
        self.assertEqual([call["layer"] for call in calls], [0, 1, 2, 3])
        for call, lefts in zip(calls, marks, strict=True):
            self.assert_to_scale(list(zip(call["ticks"], lefts, strict=True)))

    def test_a_microcontroller_shows_its_flash_and_ram(self) -> None:
        report = self.open("compile", MODEL, "--target=cortex-m33", "-o", self.folder)
        totals = [f"{report[memory]['bytes']:,} bytes" for memory in ("flash", "ram")]
        self.assertEqual(self.texts("#footprint h3 small"), totals)
        parts = report["flash"]["parts"] + report["ram"]["parts"]
        self.assertEqual(
            self.texts("#footprint .legend span"), [f"{p['name']} {p['bytes']:,}" for p in parts]
        )

    def test_cortex_m_has_instructions_and_none_of_hexagons_causes(self) -> None:
        for target in ("cortex-m4", "cortex-m33", "cortex-m55"):
            report = self.open("run", MODEL, f"--target={target}")
            layers = [layer for layer in report["layers"] if layer["end"]]
            self.assertEqual(self.texts("#layers th")[3:6], ["Cycles", "By cause", "Instructions"])
            for column, field in ((4, "cycles"), (6, "packets")):
                counts = [f"{layer[field]:,}" for layer in layers]
                self.assertEqual(self.texts(f"#layers td:nth-child({column})"), counts)
            shown = " ".join(self.texts("#cycles, #layers"))
            self.assertIn("branches", shown)
            self.assertNotRegex(shown, "packet|misses|stall|waiting|NaN")

    def test_measured_cycles_stand_beside_the_modelled(self) -> None:
        run = ["run", str(MODEL), "--target=hexagon-v68"]
        modelled = [layer["cycles"] for layer in self.open(*run)["layers"]]
        log = self.folder / "log"
        log.write_text("".join(f"layer {i} {3 * n}\n" for i, n in enumerate(modelled)))
        self.open(*run, f"--measured={log}")
        self.assertEqual(self.texts("#layers th")[3:6], ["Modelled", "Measured", "Ratio"])
        measured = [f"{3 * n:,}" for n in modelled if n]
        self.assertEqual(self.texts("#layers td:nth-child(5)"), measured)
        self.assertEqual(set(self.texts("#layers td:nth-child(6)")), {"3.00"})

        self.open("run", MODEL, "--target=host", f"--measured={log}")
        self.assertEqual(self.texts("#layers th")[3:], ["Measured", "In the model"])
        self.assertEqual(self.texts("#layers td:nth-child(4)"), measured)
        self.assertIn(f"{3 * sum(modelled):,}", self.texts(".figures b"))

    def test_a_timed_run_shows_each_layer(self) -> None:
        report = self.open("run", MODEL, "--target=native")
        if report["run"]["nanoseconds"] == 0:
            self.skipTest("this machine has no vector kernels")
        self.assertEqual(self.texts("#layers th")[3:5], ["Microseconds", "MACs/ns"])
        times = [layer["nanoseconds"] / 1000 for layer in report["layers"] if layer["nanoseconds"]]
        for shown, time in zip(self.texts("#layers td:nth-child(4)"), times, strict=True):
            self.assertAlmostEqual(float(shown.replace(",", "")), time, delta=0.06 + time / 100)
        self.assertIn("measured microseconds", self.texts(".figures span"))

    def test_layers_without_a_tuned_kernel_are_marked(self) -> None:
        program = self.folder / "floats.sir"
        program.write_text(
            'layer 0 = "sum" macs 0\n'
            "func @f(in %a: f32[4], out %x: f32[4]) {\n"
            "tensor.add(in %a, in %a, out %x) {layer = 0}\n}\n",
        )
        self.open("compile", program, "--target=hexagon-v68", "-o", self.folder)
        self.assertEqual(self.texts("#layers td:nth-child(2)"), ["(portable) sum"])

    def test_the_models_own_names_are_text(self) -> None:
        program = self.folder / "named.sir"
        program.write_text(
            'layer 0 = "sum" macs 1\nlayer 1 = "other" macs 1\n'
            f'func @f(in %a: f32[4] {{x_signature_name = "{NAMES[2]}"}}, out %x: f32[4])'
            f' {{x_layer_names = ["{NAMES[1]}"]}} {{\n'
            "tensor.add(in %a, in %a, out %x) {layer = 0}\n}\n",
        )
        report = self.open("compile", program, "--target=host", "-o", self.folder)
        self.assertEqual([layer["model_name"] for layer in report["layers"]], [NAMES[1], ""])
        self.assertEqual(self.texts("#layers td:last-child"), [NAMES[1], ""])
        self.assertEqual(self.texts("#tensors td:nth-child(2)"), [NAMES[2], ""])

    def test_tensor_named_script_is_text(self) -> None:
        flags = ["--target=host", "-o", str(self.folder)]
        buffers = self.open("compile", MODEL, *flags)["pools"][0]["buffers"]
        name = max((b["name"] for b in buffers if b["kind"] == "buffer"), key=len)
        renamed = self.folder / "renamed.tflite"
        markup = MARKUP.ljust(len(name), "_")
        renamed.write_bytes(MODEL.read_bytes().replace(name.encode(), markup.encode()))
        self.assert_buffers_drawn(self.open("compile", renamed, *flags))
        self.assertIn(markup, [self.hover(box)[0] for box in self.browser.evaluate(BOXES)[0]])
        self.assertEqual(len(self.texts("script")), 2)

    def test_pack_shows_names_peak_and_bound(self) -> None:
        report = self.pack([f"{name},{i},{i + 2},{1024 << i}" for i, name in enumerate(NAMES)])
        self.assert_buffers_drawn(report)
        boxes = self.browser.evaluate(BOXES)[0]
        for buffer, box in zip(report["pools"][0]["buffers"], boxes, strict=True):
            facts = [buffer["name"], f"{buffer['size']:,} bytes", f"{buffer['offset']:,}"]
            self.assertEqual(self.hover(box)[:3], facts)
        self.assertEqual(self.texts("text.note"), ["lower bound 12 KiB", "peak: 12 KiB live"])
        self.click("summary")
        self.assertEqual(self.texts("#memory td:first-child"), [NAMES[3], NAMES[2]])

    def test_drag_zooms(self) -> None:
        self.pack([f"b{i},{i},{i + 1},8" for i in range(100)])
        boxes = self.browser.evaluate(BOXES)[0]
        for action, box in (("Pressed", boxes[10]), ("Released", boxes[19])):
            self.browser.mouse(action, box["x"] + box["width"] / 2, box["y"] + 5)
        self.assertEqual(self.texts("text.inside"), [f"b{i}" for i in range(10, 20)])
        self.click(".reset")
        self.assertEqual(self.browser.evaluate(BOXES)[0], boxes)

    def test_loops_show_stages_or_the_reason(self) -> None:
        report = self.open(
            "compile", "tools/report/loops.sir", "--target=hexagon-v68", "-o", self.folder
        )
        self.assertEqual(self.texts(".loop p.faint"), [loop["remark"] for loop in report["loops"]])
        self.assertIn("not pipelined", self.texts(".loop")[2])
        steps = ["0 1 2 … n-1 ", " 0 1 … n-2 n-1"]
        self.assertEqual(
            " ".join(self.texts(".loop:nth-child(1) .stages > span")),
            f"stage 0: copy {steps[0]} stage 1: copy {steps[1]}",
        )
        self.assertEqual(self.texts(".loop:nth-child(2) .step"), ["0", "1", "2"] * 2)


if __name__ == "__main__":
    unittest.main()
