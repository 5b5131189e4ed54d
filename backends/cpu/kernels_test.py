"""Random programs give the same bytes with each family's kernels as with the portable ones."""

import functools
import math
import struct
import unittest

from backends.testing import mixed_programs, random_filters, random_operators
from backends.testing.random_program import Machine, Program, Tensor, compare_with_portable
from tools.testing.tool_case import cpu_targets

FAMILIES = {"x86-64-v3": "avx2", "x86-64-vnni": "vnni", "aarch64-dotprod": "neon"}
WAYS = [[], [], ["--optimize=memory", "--io-in-pools"], ["--threads=3"]]


def flags(target: str, program: Program) -> list[str]:
    """Whole tensors, bands, or the shares of threads, which cost nothing to start."""
    return [f"--target=backends/cpu/testdata/{target}.textproto", *program.random.choice(WAYS)]


MACHINES = [Machine(functools.partial(flags, target), 16384) for target in cpu_targets()]


def whole_floats(program: Program, shape: list[int]) -> bytes:
    """Small whole numbers, whose sums are exact in any order."""
    count = math.prod(shape)
    return struct.pack(f"<{count}f", *program.random.choices(range(-8, 9), k=count))


class FloatFilters(random_filters.Filters):
    """Their weights are floats, or bytes with a scale."""

    channels = (1, 2, 3, 5, 8, 16, 24, 33, 70)

    def input(self, shape: list[int], element: str = "f32", data: bytes = b"") -> Tensor:
        return super().input(shape, "f32", whole_floats(self, shape))

    def filter(
        self,
        name: str,
        source: Tensor,
        weights: list[int],
        result: Tensor,
        slides: list[list[int]],
        is_output: bool = True,
    ) -> Tensor:
        outputs, result.element = result.shape[3], "f32"
        attributes: dict[str, object] = {"rows": slides[0], "columns": slides[1]}
        attributes["bounds"] = self.random.choice([[0.0, 600.0], [-900.0, 900.0]])
        if self.random.random() < 0.3:
            filters = self.constant(weights, self.random.randbytes(math.prod(weights)))
            attributes["scales"] = [x for k in range(outputs) for x in (1 << 30, -k % 4 - 3)]
            attributes["weight_zero_point"] = self.random.choice([0, 5])
        else:
            filters = self.constant(weights, whole_floats(self, weights), "f32")
        biases = self.constant([outputs], whole_floats(self, [outputs]), "f32")
        return self.op(name, [source, filters, biases], result, attributes, is_output)


class Multipliers(random_filters.Filters):
    """Depthwise layers that repeat their inputs, and those that become grouped convolutions."""

    offsets_all_weights = True

    def fill(self) -> None:
        for channels, multiplier in ((1, 2), (3, 2), (1, 20), (2, 9)):
            outputs = channels * multiplier
            source, result = self.input([1, 4, 11, channels]), Tensor([1, 4, 11, outputs])
            self.filter("depthwise", source, [1, 3, 3, outputs], result, [[1, 1, 1, 1]] * 2)


class Dilated(random_filters.Filters):
    """Only the rows that a tap reads are staged."""

    def fill(self) -> None:
        for name, first in (("conv", 24), ("depthwise", 1)):
            source, result = self.input([1, 20, 20, 24]), Tensor([1, 20, 20, 24])
            self.filter(name, source, [first, 3, 3, 24], result, [[1, 9, 9, 9]] * 2)


class DilatedFloats(Dilated, FloatFilters):
    pass


class ByteForms(mixed_programs.MixedFilters):
    """Raw sums, and weights with a zero point."""

    def fill(self) -> None:
        for name, form in (("conv", "bytes"), ("conv", "sums"), ("depthwise", "bytes")):
            self.window(name, form, self.random.choice(random_filters.WINDOWS), [5, 12])


class LargeBiases(random_filters.Filters):
    """Sums on both sides of the size up to which requantisation has a shorter way."""

    def fill(self) -> None:
        for bias in (2**29 - 2**18, 2**29, 2**31 - 2**18):
            biases = [bias, -bias] * 6
            scales = [x for shift in (-23, -24, -28, -29, -30, -31) for x in [2**31 - 1, shift] * 2]
            operands = [
                self.input([1, 1, 9, 4]),
                self.constant([12, 1, 1, 4], self.random.randbytes(48)),
                self.constant([12], struct.pack("<12i", *biases), "i32"),
            ]
            self.op("conv", operands, Tensor([1, 1, 9, 12]), {"scales": scales})


class Products(mixed_programs.ProductsAndPools):
    def fill(self) -> None:
        self.product()
        self.product()
        pick = self.random.choice
        batch, rows, columns, depth = pick([1, 2]), pick([1, 13]), pick([3, 16, 70]), pick([1, 21])
        shapes = [[batch, rows, depth], [batch, columns, depth]]
        operands = [self.input(shape, "f32", whole_floats(self, shape)) for shape in shapes]
        self.op("matmul", operands, Tensor([batch, rows, columns], "f32"), {})


class Elementwise(random_operators.Operators):
    def dequantize(self) -> None:
        step, zero, shape = self.real(), self.zero_point(), self.shape(2)
        values = [step * ((byte ^ 128) - 128 - zero) for byte in range(256)]
        table = self.constant([256], struct.pack("<256f", *values), "f32")
        self.op("lookup", [self.input(shape), table], Tensor(shape, "f32"), {})

    def fill(self) -> None:
        self.every_pair()
        shape = self.shape(2)
        self.arithmetic(self.random.choice(["add", "sub"]), self.input(shape), self.input(shape))
        self.broadcast()
        self.lookup()
        self.quantize()
        self.dequantize()


class KernelsTest(unittest.TestCase):
    def check(self, kind: type[Program], seeds: int, *names: str) -> set[str]:
        kernels = compare_with_portable(self, kind, seeds, *MACHINES)
        wanted = {f"{FAMILIES[target]}_{name}" for target in cpu_targets() for name in names}
        self.assertLessEqual(wanted, kernels)
        return kernels

    def check_filters(self, kind: type[Program], seeds: int) -> None:
        kernels = self.check(kind, seeds, "filter")
        self.assertLessEqual({k for k in kernels if "portable" in k}, {"portable_rearrange"})

    def test_filters(self) -> None:
        self.check_filters(random_filters.Filters, 3)
        self.check_filters(random_filters.Converted, 2)
        self.check_filters(random_filters.Groups, 2)

    def test_depthwise(self) -> None:
        self.check_filters(random_filters.Depthwise, 3)
        self.check_filters(Multipliers, 1)

    def test_long_rows_and_large_windows(self) -> None:
        self.check_filters(random_filters.LongRows, 1)
        self.check_filters(random_filters.Signals, 1)
        self.check_filters(random_filters.Columns, 1)
        self.check_filters(random_filters.LargeWindows, 1)
        self.check(Dilated, 1, "filter")
        self.check(DilatedFloats, 1, "filter")

    def test_requantisation(self) -> None:
        self.check_filters(random_filters.Ties, 3)
        self.check_filters(random_filters.Extremes, 1)
        self.check_filters(LargeBiases, 1)

    def test_other_forms(self) -> None:
        self.check_filters(ByteForms, 2)
        self.check_filters(FloatFilters, 3)

    def test_products(self) -> None:
        self.check(Products, 3, "pack", "filter")

    def test_elementwise(self) -> None:
        kernels = self.check(Elementwise, 4, "add", "lookup", "formula_1", "formula_2")
        self.assertNotIn("portable_quantize", kernels)

    def test_formulas(self) -> None:
        self.check(mixed_programs.Formulas, 1)
        self.check(mixed_programs.FloatFormula, 1, "formula_1")


if __name__ == "__main__":
    unittest.main()
