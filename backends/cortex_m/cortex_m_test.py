"""Libraries for Cortex-M, run under QEMU."""

import random
import unittest

from tools.testing.tool_case import ROOT, ToolCase, needs_shared

DATA = ROOT / "backends/cortex_m/testdata"
DIGITS = ROOT / "examples/digits/model.tflite"
TRIPS = 4


class CortexMTest(ToolCase):
    def run_windows(self, target: object, *flags: str, status: int = 0) -> str:
        data = random.Random(1).randbytes(TRIPS * 100 * 75)
        rows = (data[start + 3 : start + 73] for start in range(0, len(data), 75))
        (self.scratch / "in").write_bytes(data)
        (self.scratch / "out").write_bytes(bytes(byte ^ 0xFF for row in rows for byte in row))
        program = [DATA / "windows.sir", f"--link={DATA}/invert.c", f"--arg=n={TRIPS}"]
        tensors = ["--input=in", "--expect=out"]
        return self.sluice("run", *program, *tensors, f"--target={target}", *flags, status=status)

    def engine(self, fields: str) -> object:
        text = f'extends: "cortex-m33"\ndma_engine {{ name: "pl081" {fields} }}\n'
        return self.write("chip.textproto", text)

    def on_board(self, board: str) -> str:
        """A target whose code every board's core can run."""
        core = 'extends: "cortex-m4" triple: "thumbv7m-none-eabi" cpu: "cortex-m3"'
        option = f'backend_option {{ name: "qemu_board" value: "{board}" }}'
        return f"--target={self.write('board.textproto', f'{core} {option}')}"

    def test_linked_lists_move_a_strided_window(self) -> None:
        self.assertIn("1 of 1 pipelined", self.run_windows("cortex-m33"))
        self.run_windows(self.engine("base_address: 0x50111000 channel: 1 ring_descriptors: 1"))

    def test_it_is_the_controller_that_moves_the_bytes(self) -> None:
        plain_memory = self.engine("base_address: 0x38000000")
        self.assertIn("differ", self.run_windows(plain_memory, status=1))

    def test_the_unoptimised_program_does_not_rely_on_the_controller(self) -> None:
        program = [DATA / "windows.sir", f"--link={DATA}/invert.c", f"--arg=n={TRIPS}"]
        target = f"--target={self.engine('base_address: 0x38000000')}"
        self.assertIn(
            "differs from the unoptimised", self.sluice("run", *program, target, status=1)
        )

    def test_the_application_may_supply_the_controller(self) -> None:
        target, link = DATA / "late_dma.textproto", f"--link={DATA}/late_dma.c"
        self.run_windows(target, link)
        self.assertIn("ERROR_DMA", self.run_windows(target, link, "--copt=-DFAIL", status=1))
        self.assertIn("@board_dma_start has no definition", self.run_windows(target, status=1))

    def test_limits_that_the_controller_lacks_are_refused(self) -> None:
        for fields, message in {
            "max_length: 16381": "max_length of at most 16380",
            "max_length: 4096": "needs state_bytes: 2064",
            "ring_descriptors: 128": "needs state_bytes: 2064",
            "channel: 2": "channel must be from 0 to 1",
        }.items():
            self.assertIn(message, self.run_windows(self.engine(fields), status=1))

    def test_a_stray_write_is_named(self) -> None:
        self.write("mix.c", "void mix(const int* in, int* out) { out[256 * 12] ^= 1; }")
        said = self.sluice(
            "run", DATA / "arithmetic.sir", "--target=cortex-m4", "--link=mix.c", status=1
        )
        self.assertIn("wrote byte 12288 of the output b, which has 12288 bytes", said)

    def test_every_board_names_the_same_faults(self) -> None:
        helpers = """static const int table[] = {1, 2};
            int dive(int n) { volatile int room[50]; room[0] = n; return dive(n + 1) ^ room[0]; }"""
        faults = {
            "if (in[0] != in[1]) __builtin_trap();": "a kernel trapped in mix,",
            "out[0] = *(volatile int*)32;": "the address 0x20, where it has no memory",
            "*(volatile int*)&table[in[0] & 1] = 3;": "which is read-only",
            "out[0] = dive(in[0]);": "overflowed the stack",
            "out[-1] ^= 1;": "wrote byte -4 of the output b",
        }
        for board in ("mps2-an385", "mps2-an386", "mps2-an500", "mps2-an505", "mps3-an547"):
            run = ["run", DATA / "arithmetic.sir", self.on_board(board), "--link=mix.c"]
            for body, message in faults.items():
                with self.subTest(board=board, body=body):
                    self.write("mix.c", f"{helpers} void mix(const int* in, int* out) {{ {body} }}")
                    self.assertIn(message, self.sluice(*run, status=1))

    def test_an_unknown_board_is_refused(self) -> None:
        said = self.sluice("run", DIGITS, self.on_board("microbit"), status=1)
        self.assertIn("set the backend option qemu_board to one of mps2-an385, ", said)

    def test_arithmetic_in_software_matches_the_host(self) -> None:
        (self.scratch / "in").write_bytes(random.Random(2).randbytes(2048))
        run = ["run", DATA / "arithmetic.sir", f"--link={DATA}/arithmetic.c", "--input=in"]
        self.sluice(*run, "--target=host", "--output=out")
        with_fpu = self.write(
            "fpu.textproto", 'extends: "cortex-m4" features: "" float_abi: "hard"'
        )
        for target in ("cortex-m4", "cortex-m55", with_fpu):
            self.sluice(*run, f"--target={target}", "--expect=out")

    @needs_shared
    def test_models_match_in_little_sram(self) -> None:
        for model in ("keyword", "resnet8", "wake_words"):
            for size in ("12K", "32K"):
                self.run_shared_model(model, "--target=cortex-m33", f"--pool=sram:{size}")
        self.run_shared_model("float_ends", "--target=cortex-m4")

    @needs_shared
    def test_a_model_of_megabytes_fits_the_boards(self) -> None:
        for target in ("cortex-m4", "cortex-m55"):
            self.run_shared_model("mobilenet_v2", f"--target={target}")


if __name__ == "__main__":
    unittest.main()
