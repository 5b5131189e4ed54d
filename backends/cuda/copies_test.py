"""Copies, fills, loads and stores of every shape and alignment give what they do on `host`."""

import os
import random
import re
import unittest
from collections.abc import Sequence

from tools.testing.tool_case import PTXAS, ToolCase

BYTES = {"u8": 1, "i8": 1, "i16": 2, "u16": 2, "i32": 4, "i64": 8}
PLANES, ROWS, ROW_BYTES = 3, 8, 128
CASES = 10


def subscripts(rng: random.Random, extents: Sequence[int | str], shape: list[int]) -> str:
    """A view with these extents. `%n` is 3, and `%z` is 0."""
    parts = []
    for extent, size in zip(extents, shape, strict=True):
        count = 3 if isinstance(extent, str) else extent
        step = 2 if 2 * count <= size and rng.random() < 0.15 else 1
        last = size - 1 - (count - 1) * step
        start = rng.choice([0, rng.randint(0, last), last // 16 * 16])
        parts.append(f"{start}{rng.choice(['', ' + %z'])} +: {extent} by {step}")
    return f"[{', '.join(parts)}]"


def case(rng: random.Random, number: int) -> str:
    """Moves part of %a through a tile, which ends up whole in `%c[number]`."""
    element = rng.choice(list(BYTES))
    shape = [PLANES, ROWS, ROW_BYTES // BYTES[element]]
    array = f"{element}{shape}"
    swizzle = rng.choice(["", " swizzle 32", " swizzle 64", " swizzle 128"])
    tile = f"(%t{number} as {array})"

    def part() -> list[int | str]:
        choices: list[list[int | str]] = [[1, "%n", size, rng.randint(1, size)] for size in shape]
        return [rng.choice(each) for each in choices]

    def element_of(base: str) -> str:
        return f"{base}{[rng.randrange(size) for size in shape]}"

    extents = part()
    outputs = f"(%c as {element}{[CASES, *shape]})[{number}]"
    return f"""
    %t{number} = alloc i8[{PLANES * ROWS * ROW_BYTES}] SHARED{swizzle}
    fill {rng.getrandbits(62)} -> {tile}
    fill %n * {rng.getrandbits(60)} -> {tile}{subscripts(rng, part(), shape)}
    copy (%a as {array}){subscripts(rng, extents, shape)} -> {tile}{subscripts(rng, extents, shape)}
    %v{number} = load {element_of(rng.choice([tile, f"(%a as {array})"]))}
    store %v{number} / 3 -> {element_of(tile)}
    copy {tile} -> {outputs}
    fill %v{number} -> {outputs}{subscripts(rng, [1, 2, rng.randint(1, shape[2])], shape)}
    free %t{number}"""


def program(seed: int) -> tuple[str, bytes]:
    """Its text, and its input."""
    rng = random.Random(seed)
    size = PLANES * ROWS * ROW_BYTES
    # A tensor ends at a guard page, so spare bytes misalign it.
    given = size if seed == 0 else size + rng.choice([1, 2, 4, 8])
    cases = "".join(case(rng, number) for number in range(CASES))
    text = f"""func @f(%n: index, %z: index, in %a: i8[{given}], out %c: i8[{CASES * size}]) {{
  abort_if %n != 3 || %z != 0
  parallel %b = 0 to 1 {{threads = {rng.choice([32, 96, 256])}}} {{{cases}
  }}
}}
"""
    return text, rng.randbytes(given)


class CopiesTest(ToolCase):
    def test_they_match_the_host(self) -> None:
        for seed in range(int(os.environ.get("PROGRAMS", "5"))):
            with self.subTest(seed=seed):
                text, data = program(seed)
                self.write("gpu.sir", text.replace("SHARED", "shared"))
                self.write("host.sir", re.sub(r" SHARED.*", "", text))
                self.write("a", data)
                flags = ["--arg=n=3", "--arg=z=0", "--input=a"]
                self.sluice("run", "host.sir", "--target=host", *flags, "--output=c")
                self.sluice(
                    "run", "gpu.sir", "--target=cuda-sm80", *flags, "--expect=c", "--dma=late"
                )

    @unittest.skipUnless(PTXAS, "ptxas is not installed")
    def test_they_assemble(self) -> None:
        self.write("gpu.sir", program(1)[0].replace("SHARED", "shared"))
        self.env["SLUICE_KEEP_LLVM"] = "."
        self.sluice("compile", "gpu.sir", "--target=cuda-sm80", "-o", ".")
        for instruction in ("cg.shared.global", "ca.shared.global", "wait_group"):
            self.assertIn(f"cp.async.{instruction}".encode(), self.read("gpu.device.s"))
        self.command(PTXAS, "-arch=sm_80", "gpu.device.s")


if __name__ == "__main__":
    unittest.main()
