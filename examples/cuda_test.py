"""The programs of examples/cuda give exact results in emulation, and suit NVIDIA's tools."""

import operator
import random
import re
import struct
import unittest
from collections.abc import Sequence
from pathlib import Path

from tools.testing.tool_case import PTXAS, ToolCase

FOLDER = Path("examples/cuda").resolve()
TOOLKIT = Path(PTXAS).resolve().parents[1] if PTXAS else Path("/usr/local/cuda")
DRIVER_STUB = next(TOOLKIT.glob("lib*/stubs/libcuda.so"), None)

Matrix = list[list[int]]


def program(name: str) -> list[str]:
    return [f"{FOLDER / name}.sir", "--target=cuda-sm80", f"--link={FOLDER / name}.cu"]


def integers(rows: int, columns: int, limit: int, seed: int = 0) -> Matrix:
    choices = random.Random(seed).choices
    return [choices(range(-limit, limit + 1), k=columns) for _ in range(rows)]


def pack(code: str, rows: Sequence[Sequence[float]]) -> bytes:
    return b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)


def pack_bf16(rows: Matrix) -> bytes:
    """Rounds to 8 significant bits, ties to even. Then the upper half of an f32 is the bf16."""

    def rounded(value: int) -> int:
        step = 1 << max(value.bit_length() - 8, 0)
        return round(value / step) * step

    words = pack("f", [[rounded(value) for value in row] for row in rows])
    return memoryview(words).cast("H")[1::2].tobytes()


def clamp(index: int, count: int) -> int:
    return min(max(index, 0), count - 1)


class EmulationTest(ToolCase):
    """The inputs are small integers, so no sum depends on its order."""

    def expect(self, name: str, inputs: Sequence[bytes], result: bytes, **sizes: int) -> None:
        flags = [f"--arg={size}={value}" for size, value in sizes.items()]
        flags += [f"--input={self.write(f'in{i}', data)}" for i, data in enumerate(inputs)]
        for dma in ("late", "random"):
            with self.subTest(dma=dma, **sizes):
                (self.scratch / "result").unlink(missing_ok=True)
                self.sluice("run", *program(name), *flags, f"--dma={dma}", "--output=result")
                self.assertEqual(self.read("result"), result)

    def test_matmul(self) -> None:
        for m, n, k in [
            (128, 128, 320),  # Whole tiles, and more of them than the pipeline has stages.
            (136, 152, 88),  # Ragged, with rows that start on 16 bytes.
            (129, 37, 147),  # Rows that start on 2 bytes.
            (1030, 3, 2),  # A second band.
            (5, 7, 0),
            (0, 7, 5),
        ]:
            a, b = integers(m, k, 8, seed=1), integers(n, k, 8, seed=2)
            c = [[sum(map(operator.mul, row, column)) for column in b] for row in a]
            self.expect("matmul", [pack_bf16(a), pack_bf16(b)], pack_bf16(c), m=m, n=n, k=k)

    def test_gather(self) -> None:
        for rows, width, n in [(20, 2048, 32), (9, 1096, 18), (9, 1031, 21), (3, 8, 0)]:
            table = integers(rows, width, 1000)
            indices = [2**31 - 1, -(2**31), *random.Random(0).choices(range(-1, rows + 1), k=n)][:n]
            result = pack("f", [table[clamp(index, rows)] for index in indices])
            inputs = [pack("e", table), pack("i", [indices])]
            self.expect("gather", inputs, result, rows=rows, width=width, n=n)

    def test_gather_refuses_an_empty_table(self) -> None:
        sizes = ["--arg=rows=0", "--arg=width=8", "--arg=n=2"]
        self.assertIn("returned 1", self.sluice("run", *program("gather"), *sizes, status=1))

    def test_stencil(self) -> None:
        taps = [(i, j, (2 - abs(i)) * (2 - abs(j)) / 16) for i in (-1, 0, 1) for j in (-1, 0, 1)]
        for height, width in [(64, 384), (150, 140), (33, 131), (1, 1), (0, 5)]:
            x = integers(height, width, 1000)
            y = [
                [
                    sum(w * x[clamp(i + di, height)][clamp(j + dj, width)] for di, dj, w in taps)
                    for j in range(width)
                ]
                for i in range(height)
            ]
            self.expect("stencil", [pack("f", x)], pack("f", y), height=height, width=width)

    def test_stream(self) -> None:
        for n in (32768, 20484, 2051, 0):
            x = integers(1, n, 1000)
            self.expect("stream", [pack("f", x)], pack("f", [[2 * v + 1 for v in x[0]]]), n=n)


class ToolkitTest(ToolCase):
    @unittest.skipUnless(PTXAS, "the CUDA toolkit's ptxas is not installed")
    def test_nothing_lands_in_local_memory(self) -> None:
        self.env["SLUICE_KEEP_LLVM"] = str(self.scratch)
        for name in ("matmul", "gather", "stencil", "stream"):
            self.sluice("compile", *program(name), "-o", "out")
            for arch in ("sm_80", "sm_90"):
                with self.subTest(name, arch=arch):
                    log = self.command(PTXAS, f"-arch={arch}", "-v", f"{name}.device.s")
                    sizes = re.findall(r"(\d+) bytes (?:stack frame|spill)", log)
                    self.assertEqual(set(sizes), {"0"}, log)

    @unittest.skipUnless(
        DRIVER_STUB and (TOOLKIT / "include/cuda.h").exists(),
        "the CUDA toolkit's cuda.h and stub of libcuda.so are not installed",
    )
    def test_main_links_with_the_driver_alone(self) -> None:
        self.sluice("compile", *program("stream"), "-o", "out")
        flags = ["-Wall", "-Wextra", "-Werror", "-Iout", "-isystem", str(TOOLKIT / "include")]
        self.command("cc", *flags, FOLDER / "main.c", "out/libstream.a", DRIVER_STUB, "-o", "main")
        self.assertIn(b"libcuda.so.1", self.read("main"))


if __name__ == "__main__":
    unittest.main(verbosity=2)  # The log then says what was skipped, and why.
