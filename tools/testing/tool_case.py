"""A base for tests that run the tool, which $SLUICE names, in a scratch folder."""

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


def needs_shared(test: Test) -> Test:
    """Skips a test or a class, with a line in the log, if SLUICE_SHARED names no folder."""
    if SHARED.is_dir():
        return test
    print(f"{test.__qualname__} is {SKIP_NOTICE}: SLUICE_SHARED names no folder")
    return unittest.skip(SKIP_NOTICE)(test)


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
