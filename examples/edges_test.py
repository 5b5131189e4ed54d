"""The blur and the Sobel filter of examples/edges run as a group."""

import json
import unittest
from pathlib import Path

from tools.testing.tool_case import ToolCase

FOLDER = Path("examples/edges").resolve()
RUN = ["run", str(FOLDER / "edges.sir"), f"--link={FOLDER}/kernel.c", "--report=report.json"]
WIDTH, HEIGHT = 1920, 1080


class EdgesTest(ToolCase):
    def test_the_blurred_image_never_reaches_ddr(self) -> None:
        for capacity in ("32K", "256K", "4M"):
            with self.subTest(capacity):
                self.sluice(*RUN, "--target=hexagon-v68", f"--pool=vtcm:{capacity}", "--dma=late")
                report = json.loads(self.read("report.json"))
                self.assertEqual([b["kind"] for b in report["pools"][1]["buffers"]], ["dma"])
                self.assertEqual(report["proved"], "values")

    def test_a_step_in_brightness_becomes_a_line(self) -> None:
        (self.scratch / "frame").write_bytes(bytes(WIDTH * 500) + b"\x80" * (WIDTH * 580))
        self.sluice(*RUN, "--target=host", "--optimize=memory", "--input=frame", "--output=edges")
        column = list((self.scratch / "edges").read_bytes()[WIDTH // 2 :: WIDTH])
        self.assertEqual(column, [0] * 498 + [16, 48, 48, 16] + [0] * (HEIGHT - 502))
        self.assertEqual(json.loads(self.read("report.json"))["pools"][0]["used"], 3 * WIDTH)


if __name__ == "__main__":
    unittest.main()
