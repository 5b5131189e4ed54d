"""A small model runs well in little VTCM, and more of it never makes the model slower."""

import json
import unittest

from backends.testing.random_filters import Filters
from backends.testing.random_program import Tensor
from tools.testing.tool_case import ToolCase

SIZES = ["1", "1K", "4K", "8K", "16K", "32K", "4M"]
MOST_SLOWDOWN = 1.03  # Against the best of the smaller sizes.
MOST_RATIOS = {"16K": 1.5, "32K": 1.25}  # Against the largest size.


class Bottleneck(Filters):
    """An inverted residual block. Its wide tensors and its last weights each exceed 32 KiB."""

    weight_zero_points = (0,)

    def fill(self) -> None:
        narrow, wide, point = [1, 10, 10, 64], [1, 10, 10, 576], [[1, 1, 0, 0]] * 2
        tensor = self.input(narrow)
        tensor = self.filter("conv", tensor, [576, 1, 1, 64], Tensor(wide), point, False)
        padded = [[1, 1, 1, 1]] * 2
        tensor = self.filter("depthwise", tensor, [1, 3, 3, 576], Tensor(wide), padded, False)
        self.filter("conv", tensor, [64, 1, 1, 576], Tensor(narrow), point)


class CapacityTest(ToolCase):
    def test_cycles_fall_as_vtcm_grows(self) -> None:
        program = Bottleneck(seed=0)
        program.fill()
        source = self.write("f.sir", program.text())
        cycles: dict[str, int] = {}
        for size in SIZES:
            flags = ["--target=hexagon-v68", f"--pool=vtcm:{size}", "--report=report.json"]
            self.sluice("run", source, *flags)
            cycles[size] = json.loads(self.read("report.json"))["run"]["cycles"]
            self.assertLessEqual(cycles[size], MOST_SLOWDOWN * min(cycles.values()), cycles)
        for size, most in MOST_RATIOS.items():
            self.assertLessEqual(cycles[size], most * cycles[SIZES[-1]], cycles)


if __name__ == "__main__":
    unittest.main()
