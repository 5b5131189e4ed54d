"""Random programs give the same bytes with the tuned kernels as with the portable ones."""

import math
import os
import struct
import unittest

from backends.testing import mixed_programs, random_filters, random_operators
from backends.testing.random_program import Machine, Program, Tensor, compare_with_portable

FAMILY = os.environ["FAMILY"]
DATA = "backends/cortex_m/select/testdata"
TARGET = {"dsp": "--target=cortex-m4", "helium": "--target=cortex-m55"}[FAMILY]
BANDS = [TARGET, "--optimize=memory", "--io-in-pools"]
TILED = {
    "dsp": ["--target=cortex-m33"],
    "helium": [f"--target={DATA}/helium_with_dma.textproto", f"--link={DATA}/instant_dma.c"],
}[FAMILY]


def flags(program: Program) -> list[str]:
    """Whole tensors, bands, or tiles that DMA brings."""
    choices = [[TARGET], BANDS]
    choices += [[*TILED, f"--pool=sram:{size}"] for size in ("3K", "20K")]
    return program.random.choice(choices)


MACHINE = Machine(flags, most_stack_bytes=1023)


class FarTaps(random_filters.Filters):
    """Dilations, and both sides of the limit on the inputs of one stride."""

    def fill(self) -> None:
        for stride, dilation, pad in ((1, 12, 12), (1, 5, 3), (2, 3, 3), (16, 20, 0), (17, 20, 0)):
            width = 2 * (dilation - pad) + 1 + 28 * stride
            slides = [[1, 1, 1, 1], [stride, dilation, pad, pad]]
            source = self.input([1, 3, width, 2])
            self.filter("depthwise", source, [1, 3, 3, 2], Tensor([1, 3, 29, 2]), slides)
        for taps in (49, 81):
            source, slides = self.input([1, 4, 4, 2]), [[1, 1, 40, taps - 41], [1, 1, 0, 0]]
            self.filter("depthwise", source, [1, taps, 1, 2], Tensor([1, 4, 4, 2]), slides)


class Multipliers(random_filters.Filters):
    """Pixels at the edges take fewer vectors than the groups of pixels between them."""

    def fill(self) -> None:
        for channels in (2, 3, 5, 6):
            source, result = self.input([1, 3, 12, channels]), Tensor([1, 3, 12, 2 * channels])
            self.filter("depthwise", source, [1, 3, 3, 2 * channels], result, [[1, 1, 1, 1]] * 2)


class FewWeights(random_filters.Converted):
    """A large window over so few channels that LLVM could keep all its weights on the stack."""

    def fill(self) -> None:
        source, slides = self.input([1, 5, 7, 10]), [[1, 1, 2, 2], [2, 1, 2, 2]]
        self.filter("depthwise", source, [1, 5, 5, 10], Tensor([1, 5, 4, 10]), slides)


class Strided(random_operators.Operators):
    """Padded windows over few channels, in which LLVM could use gathers."""

    def fill(self) -> None:
        for channels in (2, 3, 5):
            source, slide = self.input([1, 16, 16, channels]), [2, 1, 1, 1]
            window = {"height": 3, "width": 3, "rows": slide, "columns": slide}
            self.op("average_pool", [source], Tensor([1, 8, 8, channels]), window)
            self.pool([1, 7, 9, channels])
        self.rearrange()
        self.pad()


class FloatBands(Program):
    """LLVM vectorises this filter's rows of 63, and has too few registers for the loop."""

    def floats(self, shape: list[int]) -> bytes:
        count = math.prod(shape)
        return struct.pack(f"<{count}f", *(self.random.uniform(0, 1) for _ in range(count)))

    def fill(self) -> None:
        image, weights = [1, 14, 30, 9], [4, 7, 7, 9]
        operands = [
            self.input(image, "f32", self.floats(image)),
            self.constant(weights, self.floats(weights), "f32"),
            self.constant([4], self.floats([4]), "f32"),
        ]
        slides = {"rows": [2, 1, 0, 0], "columns": [2, 1, 0, 0]}
        self.op("conv", operands, Tensor([1, 4, 12, 4], "f32"), slides)


class Tuned(random_operators.Operators):
    def fill(self) -> None:
        self.every_pair()
        self.broadcast()
        self.broadcast()
        self.lookup()
        self.pool([self.random.choice([1, 1, 2]), *self.shape(3, 8000)])
        self.pool([1, self.random.choice([9, 20]), self.random.choice([16, 300]), 5])
        self.pool([1, 7, 21, self.random.choice([1, 2, 3])])
        self.reduce(self.shape(3))


class Softmaxes(random_operators.Rows):
    def fill(self) -> None:
        for count in self.counts:
            self.softmax([self.rows(count), count])


class KernelsTest(unittest.TestCase):
    def check(self, kind: type[Program], seeds: int, *names: str) -> set[str]:
        kernels = compare_with_portable(self, kind, seeds, MACHINE)
        self.assertLessEqual({f"{FAMILY}_{name}" for name in names}, kernels)
        return kernels

    def test_filters(self) -> None:
        self.check(random_filters.Filters, 8, "staged_conv", "depthwise_conv")

    def test_converted_filters(self) -> None:
        self.check(random_filters.Converted, 10, "staged_conv", "depthwise_conv")

    def test_depthwise(self) -> None:
        self.check(random_filters.Depthwise, 10, "depthwise_conv")
        self.check(Multipliers, 1, "depthwise_conv")
        self.check(FewWeights, 4, "depthwise_conv")

    def test_groups(self) -> None:
        self.assertNotIn(
            "portable_conv", self.check(random_filters.Groups, 4, "staged_conv", "direct_conv")
        )

    def test_long_rows(self) -> None:
        self.check(random_filters.LongRows, 5, "staged_conv", "direct_conv")

    def test_signals(self) -> None:
        self.check(random_filters.Signals, 1, "staged_conv")
        self.check(random_filters.Columns, 3, "staged_conv", "depthwise_conv")

    def test_odd_windows(self) -> None:
        self.check(random_filters.WideWindows, 1, "staged_conv")
        self.check(FarTaps, 1, "depthwise_conv")
        self.check(random_filters.LargeWindows, 1, "depthwise_conv")

    def test_extremes(self) -> None:
        self.check(random_filters.Extremes, 1, "staged_conv", "direct_conv", "depthwise_conv")

    def test_ties(self) -> None:
        self.check(random_filters.Ties, 4, "staged_conv", "depthwise_conv")

    def test_vectorised_floats(self) -> None:
        in_bands = Machine(lambda _: BANDS, MACHINE.most_stack_bytes)
        self.assertEqual(compare_with_portable(self, FloatBands, 1, in_bands), {"portable_conv"})

    def test_portable_kernels(self) -> None:
        portable = Machine(lambda _: [TARGET, "--option=select.kernels=portable"], 8192)
        for kind in (Strided, random_filters.Depthwise, random_operators.FewChannels):
            kernels = compare_with_portable(self, kind, 3, portable)
            self.assertEqual({kernel.split("_")[0] for kernel in kernels}, {"portable"})

    def test_operators(self) -> None:
        self.check(Tuned, 8, "binary", "lookup", "pool", "reduce")

    def test_softmax(self) -> None:
        self.check(Softmaxes, 4, "softmax")

    def test_mixed_filters(self) -> None:
        self.check(mixed_programs.MixedFilters, 2, "staged_conv", "direct_conv", "depthwise_conv")
        kernels = self.check(mixed_programs.LargestSums, 1)
        self.assertEqual({kernel.split("_")[0] for kernel in kernels}, {FAMILY})

    def test_products_and_pools(self) -> None:
        self.check(mixed_programs.ProductsAndPools, 2, "matmul", "wide_pool")

    def test_formulas(self) -> None:
        self.assertFalse({k for k in self.check(mixed_programs.Formulas, 2) if "portable" in k})

    def test_float_formulas(self) -> None:
        baseline = "--target=backends/cortex_m/testdata/m0plus.textproto"
        machine = Machine(lambda _: [baseline if FAMILY == "dsp" else TARGET], 1023)
        compare_with_portable(self, mixed_programs.FloatFormula, 1, machine)


if __name__ == "__main__":
    unittest.main()
