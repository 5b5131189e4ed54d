"""Random operators other than convolutions."""

import math
import struct

from backends.testing.random_program import Program, Tensor, exponentials, scale

EXTENTS = [1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 31, 48, 64, 128, 130, 300]


class Operators(Program):
    def shape(self, rank: int, most: int = 40000) -> list[int]:
        while math.prod(shape := self.random.choices(EXTENTS, k=rank)) > most:
            pass
        return shape

    def zero_point(self) -> int:
        return self.random.choice([-128, 0, self.random.randint(-128, 127)])

    def finish(self, zero: int) -> list[int]:
        pick = self.random.choice
        return [zero, pick([-128, -128, zero]), pick([127, 127, max(zero, 90)])]

    def real(self) -> float:
        """Powers of two make ties."""
        return self.random.choice([0.5, 1, *(2 ** self.random.uniform(-3, 2) for _ in range(4))])

    def arithmetic(self, name: str, a: Tensor, b: Tensor) -> None:
        attributes: dict[str, object] = {
            "a_zero_point": self.zero_point(),
            "b_zero_point": self.zero_point(),
            "finish": self.finish(self.zero_point()),
        }
        x, y = self.real(), self.real()
        if name in ("add", "sub"):
            twice = 2 * max(x, y)
            attributes |= {"a_scale": scale(x / twice), "b_scale": scale(y / twice)}
            attributes["scale"] = scale(twice / 2**20 / self.random.choice([1, 2, x + y, 0.01]))
        else:
            attributes |= {
                "a_scale": scale(x),
                "scale": scale(y / self.random.choice([1, 64, 256])),
            }
        shape = [max(pair) for pair in zip(a.shape, b.shape, strict=True)]
        self.op(name, [a, b], Tensor(shape), attributes)

    def every_pair(self) -> None:
        a = self.input([65536], data=bytes(range(256)) * 256)
        b = self.input([65536], data=bytes(i // 256 for i in range(65536)))
        self.arithmetic(self.random.choice(["add", "add", "sub", "mul", "prelu"]), a, b)

    def broadcast(self) -> None:
        shape = self.shape(self.random.randint(1, 4))
        a, b = (
            self.input([1 if self.random.random() < odds else extent for extent in shape])
            for odds in self.random.sample([self.random.choice([0, 0, 0.3]), 0.5], 2)
        )
        self.arithmetic(self.random.choice(["add", "sub", "mul", "prelu"]), a, b)

    def lookup(self) -> None:
        shape = self.shape(2)
        element = self.random.choice(["i8", "u8", "f32"])
        floats = struct.pack("<256f", *(self.random.uniform(-9, 9) for _ in range(256)))
        data = floats if element == "f32" else self.random.randbytes(256)
        table = self.constant([256], data, element)
        self.op("lookup", [self.input(shape), table], Tensor(shape, element), {})

    def quantize(self) -> None:
        shape = self.shape(2, 4000)
        step, first = self.real(), self.zero_point() - 127
        thresholds = [(first + i) * step for i in range(255)]
        special = [*thresholds, -0.0, math.inf, -math.inf]
        values = [
            self.random.choice([self.random.choice(special), self.random.uniform(-300, 300) * step])
            for _ in range(math.prod(shape))
        ]
        operands = [
            self.input(shape, "f32", struct.pack(f"<{len(values)}f", *values)),
            self.constant([255], struct.pack("<255f", *thresholds), "f32"),
        ]
        self.op("quantize", operands, Tensor(shape, self.random.choice(["i8", "u8"])), {})

    def pool(self, shape: list[int]) -> None:
        pick = self.random.choice
        source = self.input(list(shape))
        attributes: dict[str, object] = {"finish": self.finish(0)}
        for d, size_name, slide_name in ((1, "height", "rows"), (2, "width", "columns")):
            size = pick([1, 2, 3, 3, 5, 8, 13, 16, shape[d]])
            stride = pick([1, 2, 3, size])
            before = pick([0, size // 2]) if size <= 16 else 0
            after = max(pick([0, before]), size - before - shape[d])
            shape[d] = (shape[d] + before + after - size) // stride + 1
            attributes |= {size_name: size, slide_name: [stride, 1, before, after]}
        self.op(pick(["average_pool", "max_pool"]), [source], Tensor(shape), attributes)

    def reduce(self, shape: list[int]) -> None:
        outer, count, inner = shape
        mean = {
            "input_zero_point": self.zero_point(),
            "finish": self.finish(self.zero_point()),
            "scale": scale(self.real() / count),
        }
        name, attributes = self.random.choice([("mean", mean), ("mean", mean), ("max", {})])
        self.op(name, [self.input(shape)], Tensor([outer, inner]), attributes)

    def element(self) -> str:
        return self.random.choice(["i8", "i8", "i8", "i32"])

    def rearrange(self) -> None:
        source = self.input(self.shape(self.random.randint(1, 5), 10000), self.element())
        sources = list(range(len(source.shape)))
        if self.random.random() < 0.6:
            self.random.shuffle(sources)
        shape, starts, steps = [], [], []
        for extent in (source.shape[d] for d in sources):
            step = self.random.choice([1] * 6 + [2, 3, -1, -2, 0])
            start = self.random.choice(
                [0 if step > 0 else extent - 1, self.random.randrange(extent)]
            )
            fit = len(range(start, extent if step > 0 else -1, step)) if step else 3
            shape.append(self.random.choice([fit, fit, self.random.randint(1, fit)]))
            starts.append(start)
            steps.append(step)
        attributes = {"sources": sources, "starts": starts, "steps": steps}
        self.op("rearrange", [source], Tensor(shape, source.element), attributes)

    def pad(self) -> None:
        source = self.input(self.shape(self.random.randint(1, 4), 2000), self.element())
        before, after = (self.random.choices([0, 0, 1, 3], k=len(source.shape)) for _ in range(2))
        shape = [sum(sides) for sides in zip(before, source.shape, after, strict=True)]
        attributes = {"before": before, "value": self.zero_point()}
        self.op("pad", [source], Tensor(shape, source.element), attributes)

    def concat(self) -> None:
        rows, m, n = self.shape(3)
        m *= self.random.choice([1, 1, 40 // rows + 1])
        element = self.element()
        operands = [self.input([rows, m], element), self.input([rows, n], element)]
        self.op("concat", operands, Tensor([rows, m + n], element), {})

    def resize(self, shape: list[int], ratios: list[float]) -> None:
        source = self.input(list(shape))
        blends = self.random.random() < 0.6
        attributes: dict[str, list[int]] = {"rows": [], "columns": []}
        for d, taps in enumerate(attributes.values(), 1):
            extent = shape[d]
            shape[d] = math.ceil(extent * self.random.choice(ratios))
            for i in range(shape[d]):
                low, weight = divmod(i * extent * 1024 // shape[d], 1024)
                taps += [low, min(low + 1, extent - 1), weight] if blends else [low, low, 0]
        self.op("resize", [source], Tensor(shape), attributes)

    def fill(self) -> None:
        self.every_pair()
        self.broadcast()
        self.lookup()
        self.quantize()
        self.pool([self.random.choice([1, 1, 2]), *self.shape(3)])
        self.reduce(self.shape(3))
        self.rearrange()
        self.rearrange()
        self.pad()
        self.concat()
        self.resize([self.random.choice([1, 2]), *self.shape(3, 4000)], [2, 2, 0.7])


class FewChannels(Operators):
    """Many pixels share each vector."""

    def image(self, most: int) -> list[int]:
        pick = self.random.choice
        width, channels = pick([1, 5, 16, 43, 64, 200, 333]), pick([1, 1, 2, 3, 4, 8, 21, 64])
        height = min(pick([1, 2, 7, 20]), most // (width * channels) + 1)
        return [pick([1, 1, 2]), height, width, channels]

    def fill(self) -> None:
        pick = self.random.choice
        for _ in range(3):
            self.pool(self.image(20000))
            column = [pick([1, 2]), pick([4, 50, 900]), 1, pick([1, 3, 32])]
            pick([self.pool, lambda shape: self.resize(shape, [0.4, 1, 1])])(column)
            self.resize(self.image(3000), [0.1, 0.3, 0.5, 0.9, 1, 1.6, 2, 4])
            count = pick([2, 3, 16, 49, 128, 1000, 40000])
            self.reduce([pick([1, 3, 24]) if count < 40000 else 1, count, pick([1, 1, 3, 8, 64])])


class Transpositions(Operators):
    def fill(self) -> None:
        pick = self.random.choice
        for _ in range(5):
            rows = pick([5, 24, 127, 128, 129, 525])
            columns = pick([c for c in (2, 3, 8, 16, 17, 24, 130, 400) if rows * c < 20000])
            matrices, (element, depth) = (
                pick([1, 1, 3]),
                pick([("i8", 1)] * 3 + [("i8", 2), ("i32", 1), ("i32", 2)]),
            )
            source = self.input([matrices, rows, columns, depth], element)
            attributes = {"sources": [0, 2, 1, 3], "starts": [0] * 4, "steps": [1] * 4}
            self.op(
                "rearrange", [source], Tensor([matrices, columns, rows, depth], element), attributes
            )


class Rows(Operators):
    """Softmax and arg-max, around each length at which their kernels change method."""

    COUNTS = (1, 2, 3, 4, 5, 10, 16, 21, 32, 33, 64, 65, 127, 128, 129, 256, 600, 1001, 33000)

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.counts = self.COUNTS[seed % 4 :: 4]

    def scores(self, shape: list[int]) -> Tensor:
        """Few distinct values make ties and large sums; a rare high one puts the maximum late."""
        size = math.prod(shape)
        values = self.random.choice([range(256), range(256), [128], [128, 129, 130], [5, 127]])
        data = bytearray(self.random.choices(values, k=size))
        for _ in range(self.random.choice([0, size // shape[1]])):
            data[self.random.randrange(size)] = 127
        return self.input(shape, data=bytes(data))

    def rows(self, count: int) -> int:
        return min(self.random.choice([1, 2, 7, 64, 300, 1500]), 40000 // count + 1)

    def softmax(self, shape: list[int]) -> None:
        step = self.random.choice([0, 0.004, 0.03, 0.1, 0.5, 30])
        self.op(
            "softmax", [self.scores(shape)], Tensor(shape), {"exponentials": exponentials(step)}
        )

    def arg_max(self, shape: list[int]) -> None:
        result = Tensor([shape[0], shape[2]], self.random.choice(["i32", "i64"]))
        self.op("arg_max", [self.scores(shape)], result, {})

    def fill(self) -> None:
        for count in self.counts:
            self.softmax([self.rows(count), count])
            self.arg_max([self.rows(count), count, 1])
        for count in self.random.sample([1, 3, 21, 256, 300], 2):
            self.arg_max([self.random.choice([1, 3]), count, self.random.choice([2, 64, 70, 300])])
