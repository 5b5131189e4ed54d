"""Weights that many layers use are stored once, and fetched once if they fit."""

import json
import math
import unittest

from backends.testing.random_program import Program, Tensor
from tools.testing.tool_case import ToolCase

CHANNELS = 128
LAYERS = 8


class Recurrence(Program):
    """The same filter again and again, with scales that drift by a factor for each layer."""

    def __init__(self, side: int, taps: int, drift: float) -> None:
        super().__init__(seed=0)
        self.side, self.taps, self.drift = side, taps, drift
        self.weight_bytes = (CHANNELS * taps) ** 2

    def fill(self) -> None:
        shape = [1, self.side, self.side, CHANNELS]
        data = self.random.randbytes(self.weight_bytes)
        reals = [self.random.uniform(0.3, 1) / 800 / self.taps for _ in range(CHANNELS)]
        slide = [1, 1, self.taps // 2, self.taps // 2]
        tensor = self.input(shape)
        for layer in range(LAYERS):
            parts = [math.frexp(real * self.drift**layer) for real in reals]
            scales = [field for m, shift in parts for field in (int(m * 2**31), shift)]
            # Converters often repeat a constant.
            weights = self.constant([CHANNELS, self.taps, self.taps, CHANNELS], data)
            bias = self.constant([CHANNELS], bytes(4 * CHANNELS), "i32")
            attributes = {"rows": slide, "columns": slide, "scales": scales}
            is_last = layer == LAYERS - 1
            tensor = self.op("conv", [tensor, weights, bias], Tensor(shape), attributes, is_last)


class SharingTest(ToolCase):
    def copies_of_weights(self, program: Recurrence, vtcm: str) -> tuple[int, int]:
        """How many times they are stored, and how many times fetched."""
        program.fill()
        self.write("f.sir", program.text())
        run = ["run", "f.sir", f"--input={self.write('input', program.inputs[0])}"]
        self.sluice(*run, "--target=host", "--output=output")
        flags = ["--target=hexagon-v68", f"--pool=vtcm:{vtcm}", "--report=report.json"]
        self.sluice(*run, *flags, "--expect=output")
        report = json.loads(self.read("report.json"))
        stored = sum(pool["constant_bytes"] for pool in report["pools"])
        return stored // program.weight_bytes, report["run"]["dma_bytes"] // program.weight_bytes

    def test_fully_connected_layers_may_differ_in_scales(self) -> None:
        self.assertEqual(self.copies_of_weights(Recurrence(1, 1, 1.1), "4M"), (1, 1))

    def test_weights_that_do_not_fit_stream_for_each_layer(self) -> None:
        stored, fetched = self.copies_of_weights(Recurrence(1, 1, 1.1), "14K")
        self.assertEqual(stored, 1)
        self.assertGreaterEqual(fetched, LAYERS)

    def test_convolutions_may_differ_in_scales(self) -> None:
        self.assertEqual(self.copies_of_weights(Recurrence(4, 3, 1.1), "4M"), (1, 1))

    def test_convolutions_with_equal_scales(self) -> None:
        self.assertEqual(self.copies_of_weights(Recurrence(4, 3, 1), "4M"), (1, 1))


if __name__ == "__main__":
    unittest.main()
