"""A model's CUSTOM operator becomes a call to the user's function; its gathers return a status."""

import struct
import unittest

from tools.testing.tool_case import ROOT, ToolCase

# Its one operator, "Scaled.Sum", takes two i8[64, 512] to one, and its options are the byte 3.
MODEL = ROOT / "tools/cli/testdata/custom.tflite"
SIZE = 64 * 512

ROWS = "i8[?, 512] {window0 = [0, 1, 1, 0, 1]}"
TILED = f"extern @Scaled_Sum(in {ROWS}, in {ROWS}, in u8[?], out {ROWS})\n"
SUM = """#include <stdint.h>
void Scaled_Sum(const int8_t* a, intptr_t a_rows, const int8_t* b, intptr_t b_rows,
                const uint8_t* options, intptr_t option_bytes, int8_t* sum, intptr_t rows) {
  for (intptr_t i = 0; i < rows * 512; ++i) sum[i] = (int8_t)(a[i] * options[0] + b[i]);
}
"""


class CustomOperatorsTest(ToolCase):
    def run_model(self, declarations: str, source: str, *flags: str, status: int = 0) -> str:
        links = [
            f"--link={self.write('ops.sir', declarations)}",
            f"--link={self.write('ops.c', source)}",
        ]
        return self.sluice("run", MODEL, *links, *flags, status=status)

    def test_is_tiled_if_it_has_windows(self) -> None:
        a, b = (bytes(i * step % 251 for i in range(SIZE)) for step in (1, 7))
        files = [f"--input={self.write('a', a)}", f"--input={self.write('b', b)}"]
        expected = bytes((3 * x + y) % 256 for x, y in zip(a, b, strict=True))
        files.append(f"--expect={self.write('sum', expected)}")
        self.run_model(TILED, SUM, "--target=host", "--threads=2", *files)
        flags = ["--target=hexagon-v68", "--pool=vtcm:16K", "--dma=late", "--remarks=tile"]
        self.assertRegex(
            self.run_model(TILED.replace("] {", "] pools(vtcm) {"), SUM, *flags, *files),
            r"cut \[64\] into",
        )

    def test_its_declarations_take_constants(self) -> None:
        declarations = "const WIDTH = 1\n" + TILED.replace("512", "WIDTH")
        source = '#include "custom.h"\n' + SUM.replace("512", "CUSTOM_CONST_WIDTH")
        said = self.run_model(declarations, source, "--target=host", "--define=WIDTH=512")
        self.assertIn("matches the unoptimised", said)

    def test_is_compared_on_noise_with_its_own_function(self) -> None:
        self.assertIn("matches the unoptimised", self.run_model(TILED, SUM, "--target=cortex-m4"))

    def test_may_be_flat_and_return_a_status(self) -> None:
        flat = (
            "\ufeffextern @Scaled_Sum(in i8[?], in i8[?], out i8[?], scratch i32[8]) -> index\r\n"
        )
        source = (
            "#include <stdint.h>\nintptr_t Scaled_Sum(const int8_t* a, intptr_t n, const int8_t* b,"
            "intptr_t m, int8_t* y, intptr_t size, int32_t* scratch) { return size / 1024; }"
        )
        self.assertIn("returned 32", self.run_model(flat, source, "--target=host", status=1))

    def test_says_what_is_wrong_with_a_declaration(self) -> None:
        for declarations, message in (
            ("", "declare `extern @Scaled_Sum(...)` in a .sir file"),
            ("extern @Scaled_Sum(in i8[?], out i8[?])", "must have 2 `in` arrays"),
            (
                TILED.replace("out i8", "out i16"),
                "parameter 3 of @Scaled_Sum cannot take i8[64, 512]",
            ),
            (TILED.replace("512", "500"), "parameter 0 of @Scaled_Sum cannot take i8[64, 512]"),
            (TILED.replace("in u8[?]", "index"), "may take only arrays"),
            ("\nextern Scaled_Sum()", "ops.sir:2:8: error"),
        ):
            with self.subTest(declarations):
                self.assertIn(message, self.run_model(declarations, SUM, "--target=host", status=1))


class GatherTest(ToolCase):
    def test_an_index_out_of_range_is_a_status(self) -> None:
        for width in (3, 128):  # A kernel's, and copies.
            program = self.write(
                "g.sir",
                f"func @g(in %t: i8[1, 5, {width}], in %i: i32[2], out %y: i8[1, 2, {width}]) {{\n"
                "  tensor.gather(in %t, in %i, out %y)\n}\n",
            )
            table = f"--input={self.write('t', bytes(5 * width))}"
            for target, index in (("host", 5), ("hexagon-v68", -1), ("cortex-m4", 1 << 30)):
                with self.subTest(width=width, target=target):
                    indices = f"--input={self.write('i', struct.pack('<2i', 4, index))}"
                    said = self.sluice(
                        "run", program, f"--target={target}", table, indices, status=1
                    )
                    self.assertIn("G_ERROR_INDEX", said)


if __name__ == "__main__":
    unittest.main()
