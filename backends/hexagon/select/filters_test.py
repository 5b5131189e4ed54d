"""Random chains of convolutions give the same bytes on HVX as with the portable kernels.

SLUICE_SEEDS=FIRST:END runs other seeds than the usual few.
"""

import base64
import math
import os
import random
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

CHANNELS = [1, 2, 3, 4, 5, 8, 13, 16, 24, 32, 33, 48, 64, 96, 128, 130, 144, 192, 300]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.params, self.ops, self.blobs, self.inputs = [], [], [], []
        self.outputs = 0

    def constant(self, type_, data):
        name = f"%c{len(self.blobs)}"
        self.ops.append(f"{name} = constant {type_} {{blob = {len(self.blobs)}}}")
        self.blobs.append(f'blob {len(self.blobs)} = "{base64.b64encode(data).decode()}"')
        return name

    def slide(self, extent, taps, plain):
        if plain:
            return [1, 1, 0, 0], extent
        stride = self.random.choice([1, 1, 1, 2, 2, 3])
        dilation = self.random.choice([1, 1, 1, 1, 2, 3])
        span = (taps - 1) * dilation + 1
        before = self.random.choice([0, span // 2, span // 2, span + 1])
        after = max(self.random.choice([0, span // 2, span]), span - before - extent)
        return [stride, dilation, before, after], (extent + before + after - span) // stride + 1

    def scales(self, count, products):
        """Most keep the results in range. A few lanes get a zero, tiny or enlarging scale."""
        usual = -round(math.log2(70 * math.sqrt(products)))
        odd = self.random.random() < 0.25

        def scale():
            multiplier = self.random.choice([1 << 30, self.random.randrange(1 << 30, 1 << 31)])
            if odd and self.random.random() < 0.2:
                return self.random.choice([[0, 0]] + [[multiplier, s] for s in (-31, -1, 0, 2)])
            return [multiplier, usual + self.random.randint(-1, 1)]

        if self.random.random() < 0.3:
            return scale() * count
        return [field for _ in range(count) for field in scale()]

    def layer(self, source, shape, is_output):
        pick = self.random.choice
        batch, height, width, channels = shape
        depthwise = self.random.random() < 0.45
        plain = not depthwise and self.random.random() < 0.4
        taps = [1, 1] if plain else pick([[3, 3]] * 5 + [[1, 1], [2, 4], [5, 5], [1, 7], [3, 2]])
        rows, height = self.slide(height, taps[0], plain)
        columns, width = self.slide(width, taps[1], plain)
        if depthwise:
            outputs = channels * (pick([1, 1, 2, 3]) if channels < 20 else 1)
            weights = [1, *taps, outputs]
        else:
            outputs = pick(CHANNELS)
            groups = pick([1, 1, 1, 1, math.gcd(outputs, channels)])
            weights = [outputs, *taps, channels // groups]
        biases = [self.random.randint(-2000, 2000) for _ in range(outputs)]
        zero = self.random.randint(-128, 127)
        attributes = {
            "rows": rows,
            "columns": columns,
            "input_zero_point": self.random.randint(-128, 127),
            "weight_zero_point": pick([0, 0, 0, -7]) if plain else 0,
            "finish": [zero, pick([-128, -128, zero]), pick([127, max(zero, 90)])],
            "scales": self.scales(outputs, math.prod(weights) // outputs),
        }
        operands = [
            source,
            self.constant(f"i8{weights}", self.random.randbytes(math.prod(weights))),
            self.constant(f"i32[{outputs}]", struct.pack(f"<{outputs}i", *biases)),
        ]
        shape = [batch, height, width, outputs]
        result = f"%t{len(self.ops)}"
        if is_output:
            self.params.append(f"out {result}: i8{shape}")
            self.outputs += 1
        else:
            self.ops.append(f"{result} = alloc i8{shape}")
        self.ops.append(
            f"tensor.{'depthwise' if depthwise else 'conv'}(in {', in '.join(operands)}, "
            f"out {result}) {{{', '.join(f'{k} = {v}' for k, v in attributes.items())}}}"
        )
        return result, shape

    def chain(self):
        pick = self.random.choice
        sizes = [1, 2, 3, 5, 7, 8, 12, 16, 19]
        shape = [pick([1, 1, 1, 2]), pick(sizes), pick(sizes), pick(CHANNELS)]
        tensor = f"%x{len(self.inputs)}"
        self.params.append(f"in {tensor}: i8{shape}")
        self.inputs.append(self.random.randbytes(math.prod(shape)))
        for is_output in (False, True):
            tensor, shape = self.layer(tensor, shape, is_output)

    def text(self):
        return "\n".join([f"func @f({', '.join(self.params)}) {{", *self.ops, "}", *self.blobs, ""])


class FiltersTest(unittest.TestCase):
    def check(self, seed, folder):
        program = Program(seed)
        for _ in range(3):
            program.chain()
        (folder / "f.sir").write_text(program.text())
        run = [os.environ["SLUICE"], "run", folder / "f.sir"]
        for i, data in enumerate(program.inputs):
            (folder / f"in{i}").write_bytes(data)
            run.append(f"--input={folder}/in{i}")
        outputs = [folder / f"out{i}" for i in range(program.outputs)]
        capacity = program.random.choice(["4K", "16K", "40K", "100K", "4M"])
        hexagon = ["--target=hexagon-v68", "--dma=late", f"--pool=vtcm:{capacity}"]
        for flags in (
            ["--target=host"] + [f"--output={path}" for path in outputs],
            hexagon + [f"--expect={path}" for path in outputs],
        ):
            result = subprocess.run(run + flags, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 0, f"at {capacity}: {result.stderr}")

    def test_matches_portable_kernels(self):
        for seed in range(*map(int, os.environ.get("SLUICE_SEEDS", "0:10").split(":"))):
            with self.subTest(seed=seed), tempfile.TemporaryDirectory() as folder:
                self.check(seed, Path(folder))


if __name__ == "__main__":
    unittest.main()
