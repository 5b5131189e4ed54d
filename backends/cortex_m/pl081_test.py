"""Compiled libraries against a mock PL081, which can be busy or fail as QEMU's cannot.

The firmware, testdata/mock_pl081.c, checks the outputs at several paces of the controller, and the
status and the controller's state after errors.
"""

import random
import unittest

from tools.testing.tool_case import ROOT, ToolCase

DATA = ROOT / "backends/cortex_m/testdata"
DIGITS = ROOT / "examples/digits"
NO_MEMORY = 0x70000000
CHANNELS = {"cortex-m33": 0, "cortex-m33-ch1": 1}
INVERT = f"--link={DATA}/invert.c"
LONG_ROWS = (DATA / "long_rows.sir", INVERT, "--pool=sram:80K")


class Pl081Test(ToolCase):
    def run_on_mock(
        self, target: str, inputs: str, *program: object, engine: str = ""
    ) -> dict[str, int]:
        """Returns what the controller counted in a run without errors."""
        fields = f'name: "pl081" base_address: {NO_MEMORY} {engine}'
        self.write("mock.textproto", f'extends: "{target}" dma_engine {{ {fields} }}')
        self.sluice("compile", *program, "--target=mock.textproto", "--name=program", "-o", ".")
        core = ["--target=arm-none-eabi", "-mcpu=cortex-m33", "-mfloat-abi=soft"]
        flags = ["-std=gnu23", "-O1", "-ffreestanding", "-fsigned-char", "-I.", "--embed-dir=."]
        macros = [f"-DBASE={NO_MEMORY}", f"-DCHANNEL={CHANNELS[target]}", f"-DINPUTS={inputs}"]
        self.command(
            "clang-22", *core, *flags, *macros, "-c", DATA / "mock_pl081.c", "-o", "mock.o"
        )
        self.command(
            "ld.lld-22", "-T", DATA / "mock_pl081.ld", "mock.o", "libprogram.a", "-o", "mock"
        )
        board = ["-M", "mps2-an505", "-display", "none", "-nic", "user,restrict=on", "-semihosting"]
        printed = self.command("timeout", 120, "qemu-system-arm", *board, "-kernel", "mock")
        counts = {name: int(count) for name, count in map(str.split, printed.splitlines())}
        self.assertGreater(counts["busy_polls"], counts["items"])
        return counts

    def write_case(self, rows: int, stride: int, skip: int, width: int) -> None:
        data = random.Random(1).randbytes(rows * stride)
        kept = (data[start + skip :][:width] for start in range(0, len(data), stride))
        self.write("in", data)
        self.write("out", bytes(byte ^ 0xFF for row in kept for byte in row))

    def test_a_pipelined_loop_with_rings_of_any_size(self) -> None:
        self.write_case(rows=300, stride=75, skip=3, width=70)
        for target in CHANNELS:
            for ring in (1, 2, 64):
                with self.subTest(target=target, ring=ring):
                    program = (DATA / "windows.sir", INVERT)
                    self.run_on_mock(
                        target, "3, input", *program, engine=f"ring_descriptors: {ring}"
                    )

    def test_a_model(self) -> None:
        self.write("in", (DIGITS / "input.bin").read_bytes())
        self.write("out", (DIGITS / "expected.bin").read_bytes())
        for target in CHANNELS:
            with self.subTest(target):
                self.run_on_mock(target, "input", DIGITS / "model.tflite", "--pool=sram:2K")

    def test_long_copies_move_the_widest_units_that_they_can(self) -> None:
        # Each of three rows goes in, with `width` bytes a transfer, and comes out in words.
        for target, skip, width, items_in, items_out in [
            ("cortex-m33", 0, 4, 5, 5),
            ("cortex-m33-ch1", 0, 4, 2, 2),
            ("cortex-m33-ch1", 2, 2, 3, 2),
            ("cortex-m33-ch1", 1, 1, 5, 2),
        ]:
            with self.subTest(target=target, skip=skip):
                self.write_case(rows=3, stride=20004, skip=skip, width=20000)
                counts = self.run_on_mock(target, f"{skip}, input", *LONG_ROWS)
                self.assertEqual(counts["items"], 3 * (items_in + items_out))
                self.assertEqual(counts["transfers"], 3 * (20000 // width + 5000))

    def test_long_copies_on_the_controller_of_qemu(self) -> None:
        for skip in range(4):
            self.write_case(rows=3, stride=20004, skip=skip, width=20000)
            tensors = [f"--arg=skip={skip}", "--input=in", "--expect=out"]
            self.sluice("run", *LONG_ROWS, "--target=cortex-m33-ch1", *tensors)


if __name__ == "__main__":
    unittest.main()
