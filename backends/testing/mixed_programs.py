"""Random programs of what version 2 added: 16-bit filters, raw sums, products and formulas."""

import math
import struct

from backends.testing import random_filters
from backends.testing.random_program import Program, Tensor
from backends.testing.terms import Code, Terms

FORMATS = {"i8": "b", "i16": "h", "i32": "i", "i64": "q"}


def packed(element: str, values: list[int]) -> bytes:
    return struct.pack(f"<{len(values)}{FORMATS[element]}", *values)


class MixedFilters(random_filters.Filters):
    """Each layer takes one of the integer forms. Those of i8 have a weight zero point."""

    def weights(self, count: int) -> bytes:
        return self.random.randbytes(count)

    def form(self, name: str, form: str, shapes: list[list[int]], slides: list[list[int]]) -> None:
        pick = self.random.choice
        source, weights, result = shapes
        outputs = result[3]
        products = math.prod(weights) // outputs
        attributes: dict[str, object] = {"rows": slides[0], "columns": slides[1]}
        element, bias = ("i8" if form in ("bytes", "sums") else "i16"), "i32"
        scales = self.scales(outputs, products)
        biases = [self.random.randint(-2000, 2000) for _ in range(outputs)]
        if element == "i8":
            zero_points = [-128, 127, self.random.randint(-128, 127)]
            attributes["input_zero_point"] = pick(zero_points)
            attributes["weight_zero_point"] = pick(zero_points + [0] * 3 * (form == "sums"))
            attributes["finish"] = [-3, pick([-128, -3]), 127]
        else:
            bounds = pick([[-32768, 32767]] * 2 + [[0, 32767], [-128, 127], [-9000, 20000]])
            attributes["finish"] = [0, *bounds]
            biases = [value << 10 for value in biases]
        if form in ("words", "longs"):
            bias = "i64"
        if form == "words":
            scales[1::2] = [min(shift, -2) for shift in scales[1::2]]
        if form == "longs":
            biases[-1], scales[-1] = pick([(-5 << 33, -24), (1 << 31, -18), (7, -1)])
        if form != "sums":
            attributes["scales"] = scales
        operands = [
            self.input(source, element),
            self.constant(weights, self.weights(math.prod(weights))),
            self.constant([outputs], packed(bias, biases), bias),
        ]
        self.op(name, operands, Tensor(result, "i32" if form == "sums" else element), attributes)

    def window(self, name: str, form: str, taps: list[int], size: list[int]) -> None:
        pick = self.random.choice
        channels = pick([1, 2, 3, 4, 6, 8, 13, 16, 24, 40])
        rows, height = self.slide(size[0], taps[0], plain=taps == [1, 1])
        columns, width = self.slide(size[1], taps[1], plain=taps == [1, 1])
        groups = pick([1, 1, 1, 2]) if name == "conv" else 1
        if name == "conv":
            outputs = groups * pick([3, 4, 8, 13, 22])
            weights = [outputs, *taps, channels]
        else:
            outputs = channels * pick([1, 1, 2])
            weights = [1, *taps, outputs]
        shapes = [[1, *size, groups * channels], weights, [1, height, width, outputs]]
        self.form(name, form, shapes, [rows, columns])

    def fill(self) -> None:
        pick = self.random.choice
        for form in ("bytes", "sums", "halves", "words", "longs"):
            size = [pick([1, 3, 8]), pick([1, 5, 12])]
            self.window("conv", form, pick([[3, 3], [1, 1], [2, 4]]), size)
            self.window("conv", form, [1, 1], [1, pick([1, 1, 3])])
            if form not in ("sums", "longs"):
                self.window("depthwise", form, pick(random_filters.WINDOWS), size)


class LargestSums(MixedFilters):
    """Both sides of the depth at which a sum of 16-bit products may need more than 32 bits."""

    def weights(self, count: int) -> bytes:
        return b"\x80" * count

    def input(self, shape: list[int], element: str = "i8", data: bytes = b"") -> Tensor:
        lowest = {"i8": -128, "i16": -32768}[element]
        return super().input(shape, element, packed(element, [lowest] * math.prod(shape)))

    def scales(self, count: int, products: int) -> list[int]:
        return [2**31 - 1, -7 - products.bit_length()] * count

    def fill(self) -> None:
        plain = [[1, 1, 0, 0]] * 2
        for form, depth in (("words", 511), ("words", 513), ("halves", 600)):
            self.form("conv", form, [[1, 1, 2, depth], [5, 1, 1, depth], [1, 1, 2, 5]], plain)
        for form in ("bytes", "bytes", "words"):
            self.form("depthwise", form, [[1, 3, 4, 8], [1, 3, 3, 8], [1, 1, 2, 8]], plain)


class ProductsAndPools(MixedFilters):
    def product(self) -> None:
        pick = self.random.choice
        batch, rows, columns = pick([1, 3]), pick([1, 5, 30]), pick([1, 4, 7, 34])
        depth = pick([1, 3, 8, 24, 29, 70])
        attributes = {
            "scale": self.scales(1, depth),
            "a_zero_point": pick([-128, 0, 21]),
            "b_zero_point": pick([-128, 0, 127, -9]),
            "finish": [5, pick([-128, 5]), 127],
        }
        operands = [self.input([batch, count, depth]) for count in (rows, columns)]
        self.op("matmul", operands, Tensor([batch, rows, columns]), attributes)

    def pool(self, name: str) -> None:
        pick = self.random.choice
        channels, taps, stride, pad = pick([2, 5, 8, 19]), pick([2, 4]), pick([1, 2]), pick([0, 1])
        slide, size = [stride, 1, pad, pad], (9 + 2 * pad - taps) // stride + 1
        attributes = {"height": taps, "width": taps, "rows": slide, "columns": slide}
        attributes["finish"] = [0, pick([-32768, 0]), pick([32767, 9000])]
        result = Tensor([1, size, size, channels], "i16")
        self.op(name, [self.input([1, 9, 9, channels], "i16")], result, attributes)

    def fill(self) -> None:
        for name in ("max_pool", "average_pool"):
            self.product()
            self.pool(name)


class Formulas(Program):
    """Every code, on the ends of the range too. Each term goes into the result."""

    edges = (0, 1, -1, 2, 31, 32, -(2**31), 2**31 - 1, 1 << 30, -(1 << 30), 3 << 14, -3 << 14)
    codes = (
        *map(Code, range(Code.ADD, Code.EQUAL + 1)),
        *(Code.LOOKUP, Code.LEADING_ZEROS, Code.SELECT),
        *(Code.LOOKUP, Code.ROUNDING_SHIFT_RIGHT, Code.MULTIPLY_Q31),
    )

    def operand(self, work: list[int], is_whole: bool) -> Tensor:
        pick = self.random.choice
        shape = [extent if is_whole else pick([1, extent]) for extent in work]
        element = "i32" if is_whole else pick(["i8", "u8", "i16", "i32"])
        if element != "i32":
            return self.input(shape, element)
        words = [self.word() for _ in range(math.prod(shape))]
        return self.input(shape, element, packed(element, words))

    def word(self) -> int:
        any_word = self.random.randrange(-(2**31), 2**31) >> self.random.choice([0, 12, 27])
        return self.random.choice([self.random.choice(self.edges), any_word])

    def formula(self, work: list[int], reductions: list[Code], ends_reduced: bool = False) -> None:
        pick = self.random.choice
        inputs = [self.operand(work, is_whole=i == 0) for i in range(pick([2, 3, 4]))]
        terms = Terms()
        values = [terms.add(Code.INPUT, i) for i in range(len(inputs))]
        values += [terms.add(Code.POSITION)] if reductions else []
        codes = [*self.codes, *reductions]
        self.random.shuffle(codes)
        result = values[0]
        for i, code in enumerate(codes):
            a, b, c = (pick([0, pick(values)]) for _ in range(3))
            if code == Code.LOOKUP:
                bits = pick([8, 16, 32])
                entries = [self.random.getrandbits(bits) - (1 << bits - 1) for _ in range(30)]
                values.append(terms.lookup(a, entries))
            else:
                values.append(terms.add(code, a, pick([b, terms.constant(self.word())]), c))
            result = terms.add(Code.ADD if i % 2 else Code.XOR, result, values[-1])
        axis, shape = self.random.randrange(len(work)), list(work)
        if ends_reduced:
            terms.add(Code.SUM, result)
            shape[axis] = 1
        output = Tensor(shape, pick(["i32", "i32", "i16", "i8"]))
        self.op("formula", inputs, output, terms.attributes(axis))

    def fill(self) -> None:
        pick = self.random.choice
        self.formula([pick([1, 3]), pick([2, 64, 1001])], [])
        self.formula([pick([3, 40]), pick([5, 16, 23])], [Code.SUM, Code.LARGEST])
        self.formula([2, pick([3, 8]), pick([4, 7])], [Code.LARGEST], ends_reduced=True)


class FloatFormula(Program):
    """Every code for floats, and the integer ones that a small core has no instruction for."""

    def fill(self) -> None:
        terms = Terms()
        result = terms.add(Code.INPUT)
        x = terms.add(Code.TO_FLOAT, result)
        total = terms.add(Code.FLOAT_SUM, x)
        largest = terms.add(Code.FLOAT_LARGEST, x)
        values = [terms.add(Code.TO_INTEGER, total), terms.add(Code.LEADING_ZEROS, x)]
        floats = map(Code, range(Code.FLOAT_ADD, Code.FLOAT_EQUAL + 1))
        values += [
            terms.add(code, x, largest) for code in (*floats, Code.DIVIDE, Code.MULTIPLY_Q31)
        ]
        for value in values:
            result = terms.add(Code.ADD, result, value)
        self.op("formula", [self.input([3, 9])], Tensor([3, 9], "i32"), terms.attributes(axis=1))
