"""Builds and runs the examples in C, with their own Makefiles."""

import array
import re
import unittest

from tools.testing.tool_case import ROOT, SLUICE, ToolCase


class CExamplesTest(ToolCase):
    def make(self, example: str, *settings: str) -> str:
        folder = ROOT / "examples" / example
        return self.command(
            "make", "-sC", folder, f"SLUICE={SLUICE}", f"OUT={self.scratch}", *settings
        )

    def test_each_way_to_use_pools_gives_the_expected_scores(self) -> None:
        printed = self.make("pools")
        scores = array.array("b", (ROOT / "examples/digits/expected.bin").read_bytes())
        programs = [path.stem for path in (ROOT / "examples/pools").glob("*.c")]
        self.assertEqual(len(programs), 5)
        for program in programs:
            self.assertIn(f"{program}: {' '.join(map(str, scores))}\n", printed)
        fast, flash = re.findall(r"(\d+) bytes of constants in fast_rom, (\d+) in flash", printed)[
            0
        ]
        self.assertTrue(0 < int(fast) <= 1024 and int(flash) > 0, printed)

    def test_one_library_links_into_hard_and_soft_float_firmware(self) -> None:
        for abi in ("hard", "soft"):
            self.assertIn("the digit is 7", self.make("firmware", f"FLOAT_ABI={abi}"))
            attributes = self.command("arm-none-eabi-readelf", "-A", f"firmware-{abi}.elf")
            self.assertEqual("Tag_ABI_VFP_args: VFP registers" in attributes, abi == "hard")


if __name__ == "__main__":
    unittest.main()
