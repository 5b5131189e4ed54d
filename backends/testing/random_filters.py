"""Random chains of convolutions."""

import math
import struct

from backends.testing.random_program import Program, Tensor

WINDOWS = [[3, 3]] * 5 + [[1, 1], [2, 4], [5, 5], [1, 7], [3, 2], [3, 1]]


class Filters(Program):
    channels: tuple[int, ...] = (
        1,
        2,
        3,
        4,
        5,
        8,
        13,
        16,
        24,
        32,
        33,
        48,
        64,
        96,
        128,
        130,
        144,
        192,
        300,
    )
    sizes: tuple[int, ...] = (1, 2, 3, 5, 7, 8, 12, 16, 19)
    depthwise_share = 0.45
    plain_share = 0.4
    weight_zero_points: tuple[int, ...] = (0, 0, 0, -7)
    offsets_all_weights = False  # Or else only those of 1x1 convolutions.

    def slide(self, extent: int, taps: int, plain: bool) -> tuple[list[int], int]:
        if plain:
            return [1, 1, 0, 0], extent
        stride = self.random.choice([1, 1, 1, 2, 2, 3])
        dilation = self.random.choice([1, 1, 1, 1, 2, 3])
        span = (taps - 1) * dilation + 1
        before = self.random.choice([0, span // 2, span // 2, span + 1])
        after = max(self.random.choice([0, span // 2, span]), span - before - extent)
        return [stride, dilation, before, after], (extent + before + after - span) // stride + 1

    def scales(self, count: int, products: int) -> list[int]:
        """Most keep the results in range. A few lanes get a zero, tiny or enlarging scale."""
        usual = -round(math.log2(70 * math.sqrt(products)))
        odd = self.random.random() < 0.25

        is_unshifted = products % 3 == 0 and count % 2 == 0  # As the ONNX importer writes them.

        def scale() -> list[int]:
            multiplier = self.random.choice([1 << 30, self.random.randrange(1 << 30, 1 << 31)])
            if odd and self.random.random() < 0.2:
                return self.random.choice([[0, 0]] + [[multiplier, s] for s in (-31, -1, 0, 2)])
            shift = usual + self.random.randint(-1, 1)
            return [multiplier >> -shift, 0] if is_unshifted else [multiplier, shift]

        if self.random.random() < 0.3:
            return scale() * count
        return [field for _ in range(count) for field in scale()]

    def layer(self, source: Tensor, is_output: bool) -> Tensor:
        pick = self.random.choice
        batch, height, width, channels = source.shape
        depthwise = self.random.random() < self.depthwise_share
        plain = not depthwise and self.random.random() < self.plain_share
        taps = [1, 1] if plain else pick(WINDOWS)
        rows, height = self.slide(height, taps[0], plain)
        columns, width = self.slide(width, taps[1], plain)
        if depthwise:
            outputs = channels * (pick([1, 1, 2, 3]) if channels < 20 else 1)
            weights = [1, *taps, outputs]
        else:
            outputs = pick(self.channels)
            groups = pick([1, 1, 1, 1, math.gcd(outputs, channels)])
            weights = [outputs, *taps, channels // groups]
        result = Tensor([batch, height, width, outputs])
        name = "depthwise" if depthwise else "conv"
        return self.filter(name, source, weights, result, [rows, columns], is_output)

    def filter(
        self,
        name: str,
        source: Tensor,
        weights: list[int],
        result: Tensor,
        slides: list[list[int]],
        is_output: bool = True,
    ) -> Tensor:
        pick = self.random.choice
        outputs = result.shape[3]
        offset = self.offsets_all_weights or (name == "conv" and weights[1:3] == [1, 1])
        biases = [self.random.randint(-2000, 2000) for _ in range(outputs)]
        zero = self.random.randint(-128, 127)
        attributes = {
            "rows": slides[0],
            "columns": slides[1],
            "input_zero_point": self.random.randint(-128, 127),
            "weight_zero_point": pick(self.weight_zero_points) if offset else 0,
            "finish": [zero, pick([-128, -128, zero]), pick([127, max(zero, 90)])],
            "scales": self.scales(outputs, math.prod(weights) // outputs),
        }
        operands = [
            source,
            self.constant(weights, self.random.randbytes(math.prod(weights))),
            self.constant([outputs], struct.pack(f"<{outputs}i", *biases), "i32"),
        ]
        return self.op(name, operands, result, attributes, is_output)

    def fill(self) -> None:
        pick = self.random.choice
        for _ in range(3):
            tensor = self.input(
                [pick([1, 1, 1, 2]), pick(self.sizes), pick(self.sizes), pick(self.channels)]
            )
            self.layer(self.layer(tensor, False), True)


class NarrowFilters(Filters):
    """Many pixels of few channels, which suit the planar kernel."""

    channels = (1, 2, 3, 3, 4, 6, 8, 12, 16, 21, 24, 32, 40)
    sizes = (1, 2, 5, 8, 16, 27, 32, 33, 48, 70)
    depthwise_share = 0.1


class LongRows(Filters):
    """Few pixels of many channels, which suit dot products."""

    channels = (3, 10, 29, 200, 640, 1001)
    sizes = (1, 1, 1, 2, 3)
    depthwise_share = 0
    plain_share = 1.0


class Signals(Filters):
    """Rows far longer than the smallest VTCM holds, and mostly only one of them."""

    channels = (1, 2, 4, 7, 16, 24, 40)

    def fill(self) -> None:
        pick = self.random.choice
        for height in (1, 1, 3):
            channels, outputs = pick(self.channels), pick(self.channels)
            taps, length = [pick([1, 3]), pick([2, 3, 9, 16])], pick([2000, 4099, 9001])
            rows, output_height = self.slide(height, taps[0], plain=taps[0] == 1)
            columns, width = self.slide(length, taps[1], plain=False)
            source = self.input([1, height, length, channels])
            result = Tensor([1, output_height, width, outputs])
            self.filter("conv", source, [outputs, *taps, channels], result, [rows, columns])


class SharedWeights(Filters):
    """Layers with the same weights. Most, not all, have proportional scales."""

    def fill(self) -> None:
        pick = self.random.choice
        inputs, outputs = pick([3, 40, 96, 130, 300]), pick([2, 12, 33, 96, 288])
        weights = self.constant([outputs, 1, 1, inputs], self.random.randbytes(outputs * inputs))
        reals = [self.random.uniform(0.3, 1) / 70 / math.sqrt(inputs) for _ in range(outputs)]

        def proportional(factor: float) -> list[int]:
            parts = [math.frexp(real * factor) for real in reals]
            return [field for m, shift in parts for field in (int(m * 2**31), shift)]

        for scales, bias in [
            (proportional(1), 2000),
            (proportional(1), 0),
            (proportional(self.random.uniform(0.2, 3)), 2000),
            (proportional(self.random.uniform(0.2, 3)), 2**30),
            (self.scales(outputs, inputs), 2000),
            (proportional(1)[:2] * outputs, 2000),
            (proportional(0.7)[:2] * outputs, 2000),
        ]:
            rows = pick([1, 1, 2, 12, 12])
            biases = [self.random.randint(-bias, bias) for _ in range(outputs)]
            operands = [
                self.input([1, rows, 1, inputs]),
                weights,
                self.constant([outputs], struct.pack(f"<{outputs}i", *biases), "i32"),
            ]
            attributes = {"input_zero_point": self.random.randint(-128, 127), "scales": scales}
            self.op("conv", operands, Tensor([1, rows, 1, outputs]), attributes)


class WideWindows(Filters):
    """Rows share their padding, so one's last tap and the next one's first read the same bytes."""

    capacities = ("4M",)

    def fill(self) -> None:
        for width, taps, dilation in ((1, 3, 1), (2, 5, 1), (4, 3, 4)):
            shape, pad = [1, 64, width, 4], taps // 2
            slides = [[1, 1, pad, pad], [1, dilation, pad * dilation, pad * dilation]]
            self.filter("conv", self.input(shape), [4, taps, taps, 4], Tensor(shape), slides)


class Columns(Filters):
    """Signals one pixel wide, which depthwise layers lay down and dense ones may dilate far."""

    def fill(self) -> None:
        pick = self.random.choice
        for name in ("depthwise", "depthwise", "conv"):
            length, channels, taps = pick([5, 100, 1500]), pick([1, 3, 8, 32]), pick([2, 3, 9, 17])
            rows, height = self.slide(length, taps, plain=False)
            if name == "conv":
                taps, rows, height = 3, [1, 300, 600, 0], length
            weights = [channels if name == "conv" else 1, taps, 1, channels]
            source, result = self.input([2, length, 1, channels]), Tensor([2, height, 1, channels])
            self.filter(name, source, weights, result, [rows, [pick([1, 2]), 1, 0, 0]])


class LargeWindows(Filters):
    """Unrolled over several rows of output, these would spill past the stack's limit."""

    def fill(self) -> None:
        for height, width in ([8, 8], [9, 9], [13, 13], [127, 1]):
            source = self.input([1, height + 3, width + 3, 32])
            weights = [1, height, width, 32]
            self.filter("depthwise", source, weights, Tensor([1, 4, 4, 32]), [[1, 1, 0, 0]] * 2)


class Converted(Filters):
    """As a converter leaves them: no weight is -128, and most windows are small and padded."""

    channels = (1, 3, 4, 8, 8, 10, 16, 20, 32, 64, 136)
    depthwise_share = 0.6
    weight_zero_points = (0,)

    def constant(self, shape: list[int], data: bytes, element: str = "i8") -> Tensor:
        if element == "i8":
            data = data.replace(b"\x80", b"\x81")
        return super().constant(shape, data, element)

    def slide(self, extent: int, taps: int, plain: bool) -> tuple[list[int], int]:
        stride = 1 if plain else self.random.choice([1, 1, 2])
        outputs = math.ceil(extent / stride)
        padding = max((outputs - 1) * stride + taps - extent, 0)
        if extent >= taps and self.random.random() < 0.2:
            outputs, padding = (extent - taps) // stride + 1, 0
        return [stride, 1, padding // 2, padding - padding // 2], outputs


class Depthwise(Filters):
    """Every way to walk along a row: strides, dilations and padding, in small layers."""

    channels = (1, 2, 3, 4, 6, 8, 19)
    depthwise_share = 1


class Groups(Converted):
    def fill(self) -> None:
        pick = self.random.choice
        for size, taps, inputs in ((5, 3, pick([1, 3, 4])), (3, 1, pick([9, 16])), (1, 1, 16)):
            groups, outputs = pick([2, 3]), pick([3, 4, 8, 13])
            slide, extent = self.slide(size, taps, plain=taps == 1)
            source = self.input([1, size, size, groups * inputs])
            result = Tensor([1, extent, extent, groups * outputs])
            self.filter("conv", source, [groups * outputs, taps, taps, inputs], result, [slide] * 2)


class Extremes(Program):
    """The largest sums, on both sides of each limit at which a kernel changes its arithmetic."""

    def fill(self) -> None:
        for name, weights, channels, values in [
            ("conv", [4, 1, 1, 516], 516, [127]),  # The last depth whose sums fit 24 bits.
            ("conv", [4, 1, 1, 516], 516, [-127]),
            ("conv", [4, 1, 1, 520], 520, [-127]),
            ("conv", [4, 1, 1, 1024], 1024, [-128]),
            ("conv", [4, 1, 1, 8], 8, [-128]),
            ("depthwise", [1, 1, 4, 8], 8, [-128]),
            ("depthwise", [1, 1, 4, 8], 8, [-128] * 8 + [-127] * 8),
        ]:
            outputs = weights[0] if name == "conv" else channels
            count = math.prod(weights)
            filters = struct.pack(f"{count}b", *(values * (count // len(values))))
            for width in (weights[2], weights[2] + 2):
                shape = [1, 1, width, channels]
                operands = [
                    self.input(shape, data=b"\x80" * math.prod(shape)),
                    self.constant(weights, filters),
                    self.constant([outputs], bytes(4 * outputs), "i32"),
                ]
                shift = -math.ceil(math.log2(128 * count // outputs))
                result = Tensor([1, 1, width - weights[2] + 1, outputs])
                self.op(name, operands, result, {"scales": [1 << 30, shift] * outputs})


class Ties(Filters):
    """Small sums and scales that are powers of two, so that many results are halves."""

    channels = (1, 4, 9, 16)

    def constant(self, shape: list[int], data: bytes, element: str = "i8") -> Tensor:
        if element == "i8":
            data = bytes(self.random.choices([0, 0, 1, 255], k=len(data)))
        else:
            data = bytes(len(data))
        return super().constant(shape, data, element)

    def scales(self, count: int, products: int) -> list[int]:
        shifts = self.random.choice([[-2], [-1], [-2, -3], [-2, -1, 0, 1]])
        return [field for _ in range(count) for field in (1 << 30, self.random.choice(shifts))]
