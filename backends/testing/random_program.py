"""Runs random programs of tensor ops on a target, and compares them with the portable kernels.

SLUICE_SEEDS=FIRST:END runs other seeds than a test's usual few.
"""

import abc
import base64
import dataclasses
import json
import math
import os
import random
import re
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path


def scale(real: float) -> list[int]:
    mantissa, exponent = math.frexp(real)
    return [min(round(mantissa * 2**31), 2**31 - 1), exponent]


def exponentials(step: float) -> list[int]:
    """The table of a softmax whose input has the scale `step`."""
    return [min(round(math.exp(-step * i) * 2**31), 2**31 - 1) for i in range(256)]


@dataclasses.dataclass
class Tensor:
    shape: list[int]
    element: str = "i8"
    name: str = ""

    def type(self) -> str:
        return f"{self.element}{self.shape}"


class Program(abc.ABC):
    capacities: tuple[str, ...] = ("4K", "16K", "40K", "100K", "4M")

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.params: list[str] = []
        self.ops: list[str] = []
        self.blobs: list[str] = []
        self.inputs: list[bytes] = []
        self.outputs = 0

    @abc.abstractmethod
    def fill(self) -> None:
        """Adds the ops."""

    def input(self, shape: list[int], element: str = "i8", data: bytes = b"") -> Tensor:
        tensor = Tensor(shape, element, f"%x{len(self.inputs)}")
        self.params.append(f"in {tensor.name}: {tensor.type()}")
        self.inputs.append(data or self.random.randbytes(math.prod(shape) * int(element[1:]) // 8))
        return tensor

    def constant(self, shape: list[int], data: bytes, element: str = "i8") -> Tensor:
        tensor = Tensor(shape, element, f"%c{len(self.blobs)}")
        self.ops.append(f"{tensor.name} = constant {tensor.type()} {{blob = {len(self.blobs)}}}")
        self.blobs.append(f'blob {len(self.blobs)} = "{base64.b64encode(data).decode()}"')
        return tensor

    def op(
        self,
        name: str,
        operands: list[Tensor],
        result: Tensor,
        attributes: Mapping[str, object],
        is_output: bool = True,
    ) -> Tensor:
        result.name = f"%t{len(self.ops)}"
        if is_output:
            self.params.append(f"out {result.name}: {result.type()}")
            self.outputs += 1
        else:
            self.ops.append(f"{result.name} = alloc {result.type()}")
        views = "".join(f"in {operand.name}, " for operand in operands)
        fields = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        self.ops.append(f"tensor.{name}({views}out {result.name}) {fields and f'{{{fields}}}'}")
        return result

    def text(self) -> str:
        return "\n".join([f"func @f({', '.join(self.params)}) {{", *self.ops, "}", *self.blobs, ""])


@dataclasses.dataclass(frozen=True)
class Machine:
    flags: Callable[[Program], list[str]]
    most_stack_bytes: int


def hexagon_flags(program: Program) -> list[str]:
    capacity = program.random.choice(program.capacities)
    return ["--target=hexagon-v68", "--dma=late", f"--pool=vtcm:{capacity}"]


HEXAGON = Machine(hexagon_flags, most_stack_bytes=8192)


def compare(
    test: unittest.TestCase, program: Program, machines: Sequence[Machine], folder: Path
) -> set[str]:
    """Returns the names of the kernels that ran on the machines."""
    program.fill()
    (folder / "f.sir").write_text(program.text())
    command = [os.environ["SLUICE"], "run", f"{folder}/f.sir"]
    for i, data in enumerate(program.inputs):
        (folder / f"in{i}").write_bytes(data)
        command.append(f"--input={folder}/in{i}")

    def run(flags: list[str]) -> str:
        result = subprocess.run(command + flags, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            lines = "\n".join(line[:300] for line in program.params + program.ops)
            test.fail(f"with {flags[:3]}: {result.stderr[-2000:]}\n{lines}")
        return result.stderr

    outputs = [folder / f"out{i}" for i in range(program.outputs)]
    run(["--target=host"] + [f"--output={path}" for path in outputs])
    kernels = set()
    for machine in machines:
        flags = [
            *machine.flags(program),
            "--print-after=^select$",
            f"--report={folder}/report.json",
        ]
        dump = run(flags + [f"--expect={path}" for path in outputs])
        kernels.update(re.findall(r'kernel = "(\w+)"', dump))
        report = json.loads((folder / "report.json").read_text())
        test.assertLessEqual(report["stack_bytes"], machine.most_stack_bytes)
    return kernels


def compare_with_portable(
    test: unittest.TestCase, kind: type[Program], seeds: int, *machines: Machine
) -> set[str]:
    """On Hexagon, if there is no machine."""
    kernels = set()
    for seed in range(*map(int, os.environ.get("SLUICE_SEEDS", f"0:{seeds}").split(":"))):
        with test.subTest(seed=seed), tempfile.TemporaryDirectory() as folder:
            kernels |= compare(test, kind(seed), machines or [HEXAGON], Path(folder))
    return kernels
