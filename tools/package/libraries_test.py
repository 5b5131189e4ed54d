"""The check that a package needs nothing but an old enough glibc."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.package import libraries


class OutsideNeedsTest(unittest.TestCase):
    def needs(self, call: str, *flags: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            source = f"unsigned {call}(void); int main(void) {{ return {call}(); }}"
            command = ["cc", "-xc", "-", "-o", f"{folder}/program", *flags]
            subprocess.run(command, input=source, text=True, check=True)
            return libraries.outside_needs(Path(folder))

    def test_old_symbols_pass(self) -> None:
        self.assertEqual(self.needs("getuid"), [])

    def test_a_newer_symbol(self) -> None:
        self.assertEqual(self.needs("arc4random"), ["program needs GLIBC_2.36"])

    def test_another_library(self) -> None:
        self.assertEqual(self.needs("zlibCompileFlags", "-lz"), ["program needs libz.so.1"])


if __name__ == "__main__":
    unittest.main()
