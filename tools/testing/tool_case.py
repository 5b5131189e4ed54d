"""A base for tests that run the tool, which $SLUICE names, in a scratch folder."""

import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

ROOT = Path.cwd()
PTXAS = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
SLUICE = ROOT / os.environ["SLUICE"]
SHARED = Path(os.environ.get("SLUICE_SHARED") or "/nonexistent")

# tools/dev/tally.py looks for this in the logs.
SKIP_NOTICE = "skipped for want of the reference models"

Test = TypeVar("Test", bound=Callable[..., object])


def has_asan() -> bool:
    return b"__asan_init" in SLUICE.read_bytes()


def needs_shared(test: Test) -> Test:
    """Skips a test or a class, with a line in the log, if SLUICE_SHARED names no folder."""
    if SHARED.is_dir():
        return test
    print(f"{test.__qualname__} is {SKIP_NOTICE}: SLUICE_SHARED names no folder")
    return unittest.skip(SKIP_NOTICE)(test)


@functools.cache
def cpu_targets() -> list[str]:
    """Those with vector kernels that can run here. The log names the others."""
    listed = subprocess.check_output([SLUICE, "targets"], text=True)
    native = next(line for line in listed.splitlines() if line.startswith("native")).split()[-1]
    x86 = ["x86-64-v3", "x86-64-vnni"]
    count = x86.index(native) + 1 if native in x86 else 0
    for target in x86[count:]:
        print(f"{target} is left out: this machine cannot run it")
    return [*x86[:count], "aarch64-dotprod"]


class ToolCase(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tool = SLUICE
        self.env = dict(os.environ)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.scratch / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name: str) -> bytes:
        return (self.scratch / name).read_bytes()

    def command(self, *words: object, status: int = 0) -> str:
        """Checks the exit status, and returns what was printed on both streams."""
        result = subprocess.run(
            [str(word) for word in words],
            cwd=self.scratch,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, f"{words}\n{result.stdout}")
        return result.stdout

    def sluice(self, *words: object, status: int = 0) -> str:
        return self.command(self.tool, *words, status=status)

    def run_shared_model(self, model: str, *flags: object, status: int = 0) -> str:
        """Runs the model's first case, and compares its outputs."""
        folder = SHARED / "models" / model
        inputs = [f"--input={path}" for path in sorted(folder.glob("0.in*"))]
        outputs = [f"--expect={path}" for path in sorted(folder.glob("0.out*"))]
        return self.sluice("run", folder / "model.tflite", *inputs, *outputs, *flags, status=status)
