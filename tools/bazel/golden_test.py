"""The golden runner must fail whenever it should."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUNNER = Path("tools/bazel/golden.py").absolute()

# Stands in for the tool: prints its input, and rejects lines that start with "bad".
TOOL = """#!/bin/sh
[ "$1" = crash ] && exit 3
grep -v // "$2"
grep -n ^bad "$2" | sed "s|:.*|:1: error: bad line|; s|^|$2:|" | grep . >&2 && exit 1
exit 0
"""


class GoldenTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tool").write_text(TOOL)
        (self.folder / "tool").chmod(0o755)
        self.golden = self.folder / "a.golden"

    def run_file(self, text: str, *flags: str) -> tuple[int, str]:
        (self.folder / "a.sir").write_text(text)
        result = subprocess.run(
            [sys.executable, RUNNER, "--tool=tool", *flags, "a.sir"],
            cwd=self.folder,
            env=os.environ | {"BUILD_WORKSPACE_DIRECTORY": str(self.folder)},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.stderr, "")
        return result.returncode, result.stdout

    def test_difference_prints_diff_and_update_command(self) -> None:
        self.assertEqual(self.run_file("// RUN: opt\nold\n")[0], 0)
        self.assertEqual(self.golden.read_text(), "// opt\nold\n")
        self.assertEqual(self.run_file("// RUN: opt\nold\n", "--update-command=X")[0], 0)
        status, output = self.run_file("// RUN: opt\nnew\n", "--update-command=bazel run x")
        self.assertEqual(status, 1)
        self.assertIn("-old\n+new\n", output)
        self.assertIn("bazel run x", output)

    def test_missing_expected_output_fails(self) -> None:
        self.assertEqual(self.run_file("// RUN: opt\nx\n", "--update-command=X")[0], 1)

    def test_redirect_feeds_a_later_command(self) -> None:
        self.run_file("// EXEC: opt > %t/b.sir\n// RUN: opt %t/b.sir\nx\n")
        self.assertEqual(self.golden.read_text(), "// opt %t/b.sir\nx\n")

    def test_expected_errors_pass(self) -> None:
        for text in (
            "// RUN: opt\nbad // error: bad line\n",
            "\ufeff// RUN: opt\r\nbad // error: bad line\r\n",
            "// FAIL: opt\nbad\n",
        ):
            with self.subTest(text):
                self.assertEqual(self.run_file(text)[0], 0)
                self.assertIn("a.sir:2:1: error: bad line", self.golden.read_text())

    def test_updating_cannot_hide_a_failure(self) -> None:
        for text, reason in {
            "x\n": "no `// RUN:`",
            "// RUN:\n": "empty",
            "// RUN: opt 'x\n": "quotation",
            "// RUN: opt\nbad\n": "exited with 1, not 0",
            "// RUN: opt\nbad // error: other\n": "exited with 1, not 0",
            "// RUN: opt\nbad\nx // error: bad line\n": "exited with 1, not 0",
            "// RUN: opt\nx // error: bad line\n": "a.sir:2: no error here",
            "// RUN: opt\nbad // error: bad // note: why\n": "a.sir:2: no note here",
            "// FAIL: opt\nx\n": "exited with 0, not 1",
            "// FAIL: crash\n": "exited with 3, not 1",
        }.items():
            with self.subTest(text):
                status, output = self.run_file(text)
                self.assertEqual(status, 1)
                self.assertIn(reason, output)
                self.assertFalse(self.golden.exists())


if __name__ == "__main__":
    unittest.main()
