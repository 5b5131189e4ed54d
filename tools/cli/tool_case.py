"""A test case that runs the tool in a scratch folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SLUICE = Path(os.environ["SLUICE"]).absolute()
ROOT = Path.cwd()
STREAM = ROOT / "tools/cli/testdata/stream.sir"
TARGET = f"--target={ROOT}/tools/cli/testdata/dma_host.textproto"
LINK = f"--link={ROOT}/tools/cli/testdata/double_row.c"


class ToolCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tool = SLUICE
        self.env = dict(os.environ)

    def sluice(self, *words: str | Path, status: int = 0) -> str:
        """Returns standard output, then standard error."""
        result = subprocess.run(
            [self.tool, *words], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        output = result.stdout + result.stderr
        self.assertEqual(result.returncode, status, output)
        return output

    def write(self, name: str, content: str | bytes) -> str:
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()
