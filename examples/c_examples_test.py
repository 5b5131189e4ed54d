"""Builds and runs the examples in C, with their own Makefiles."""

import array
import re
import unittest

from tools.testing.tool_case import ROOT, SLUICE, ToolCase

CORES = {"cortex-m4": "v7E-M", "cortex-m55": "v8.1-M.mainline"}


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
        for core, architecture in CORES.items():
            for abi in ("hard", "soft"):
                settings = [f"CORE={core}", f"FLOAT_ABI={abi}", f"OUT={self.scratch / core}"]
                self.assertIn("the digit is 7", self.make("firmware", *settings))
                firmware = f"{core}/firmware-{abi}.elf"
                attributes = self.command("arm-none-eabi-readelf", "-A", firmware)
                self.assertIn(f"Tag_CPU_arch: {architecture}\n", attributes)
                self.assertEqual("Tag_ABI_VFP_args: VFP registers" in attributes, abi == "hard")

    def test_cmake_builds_the_firmware_for_each_core_in_turn(self) -> None:
        for core in CORES:
            settings = [f"-DCORE={core}", f"-DSLUICE={SLUICE}"]
            self.command("cmake", "-S", ROOT / "examples/firmware", "-B", ".", *settings)
            said = self.command("cmake", "--build", ".", "--target", "run")
            self.assertIn("the digit is 7", said)
            self.assertIn(core, self.read("digits.h").decode())

    def test_a_core_without_a_board_is_refused(self) -> None:
        said = self.command("make", "-sC", ROOT / "examples/firmware", "CORE=cortex-m7", status=2)
        self.assertIn("CORE must be cortex-m4 or cortex-m55", said)


if __name__ == "__main__":
    unittest.main()
