"""The application's DMA functions, on this machine. examples/new_chip_test.py has RISC-V."""

import shutil
import unittest

from tools.testing.tool_case import ROOT, ToolCase

DIGITS = ROOT / "examples/digits"

# Strided copies of more rows than a descriptor holds, by four tasks if there are threads.
WINDOWS = """func @windows(in %a: i8[8, 150, 9] ram, out %b: i8[8, 150, 5] ram) {
  parallel %i = 0 to 8 {
    %x = alloc i8[150, 5] scratch
    copy %a[%i, :, 3:8] -> %x
    copy %x -> %b[%i]
  }
}
"""


def option(name: str, value: str) -> str:
    return f'backend_option {{ name: "dma_{name}_function" value: "{value}" }}'


class ApplicationTest(ToolCase):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(ROOT / "examples/new_chip", self.scratch, dirs_exist_ok=True)
        self.write("windows.sir", WINDOWS)

    def target(self, text: str, base: str = "on_host.textproto") -> str:
        self.write("board.textproto", f'extends: "{base}" {text}')
        return "--target=board.textproto"

    def run_windows(self, *flags: str, status: int = 0) -> str:
        data = bytes(i % 251 for i in range(8 * 150 * 9))
        self.write("in", data)
        self.write("out", b"".join(data[row + 3 : row + 8] for row in range(0, len(data), 9)))
        return self.sluice(
            "run", "windows.sir", "--input=in", "--expect=out", *flags, status=status
        )

    def test_a_model_runs_on_them(self) -> None:
        tensors = [f"--input={DIGITS}/input.bin", f"--expect={DIGITS}/expected.bin"]
        said = self.sluice(
            "run", DIGITS / "model.tflite", self.target(""), "--link=dma.c", *tensors
        )
        self.assertRegex(said, r"[1-9]\d* of \d+ pipelined")

    def test_strided_copies_with_and_without_rows(self) -> None:
        for rows in (1, 64):
            target = self.target(f'dma_engine {{ name: "dma" max_rows: {rows} }}')
            self.assertIn("matches", self.run_windows(target, "--link=dma.c"))

    def test_each_thread_has_an_engine(self) -> None:
        source = self.read("dma.c").decode()
        for variable in ("static struct descriptor ring", "static uintptr_t"):
            source = source.replace(variable, f"_Thread_local {variable}")
        self.write("own.c", source)
        flags = [self.target("threads: 4"), "--threads=4", "--pool=scratch:4K", "--link=own.c"]
        self.assertRegex(self.run_windows(*flags), "(?s)4, in 1 parallel loop.*matches")

    def test_a_failed_wait_ends_the_run(self) -> None:
        self.write("failing.c", self.read("dma.c").replace(b"return 0;", b"return 1L << 32;"))
        self.assertIn("ERROR_DMA", self.run_windows(self.target(""), "--link=failing.c", status=1))

    def test_the_header_declares_them(self) -> None:
        self.sluice("compile", "windows.sir", "--target=chip.textproto", "-o", ".")
        header = self.read("windows.h").decode()
        self.assertIn(f"void chip_dma_start({', '.join(['intptr_t'] * 6)});", header)
        self.assertIn("intptr_t chip_dma_wait(intptr_t);", header)

    def test_without_them_the_core_copies(self) -> None:
        lines = self.read("on_host.textproto").decode().splitlines()
        self.write("plain.textproto", "\n".join(x for x in lines if "backend_option" not in x))
        self.assertIn("matches", self.run_windows("--target=plain.textproto"))
        said = self.run_windows(self.target(option("wait", "f"), "plain.textproto"), status=1)
        self.assertIn("set both dma_start_function and dma_wait_function", said)

    def test_without_an_engine_they_are_warned_of(self) -> None:
        pools = 'pool { name: "scratch" size: 1024 }'
        target = self.target(f"{pools} {option('start', 'f')} {option('wait', 'g')}", "host")
        self.assertRegex(self.run_windows(target), "(?s)warning: .* has no dma_engine.*matches")

    def test_a_wrong_description_is_refused(self) -> None:
        for text, message in {
            option("start", ""): "dma_start_function is '', which is not a name in C",
            option("wait", "a-b"): "dma_wait_function is 'a-b', which is not a name in C",
            option("wait", "chip_dma_start"): "must be two functions",
            option("wait", "while"): "@while is not a name that a C or C++ function can have",
            'dma_engine { name: "dma" ring_descriptors: 0 }': "must be at least 1",
        }.items():
            with self.subTest(text):
                self.assertIn(message, self.run_windows(self.target(text), status=1))
        self.write("windows.sir", "extern @chip_dma_wait(in i8[4])\n" + WINDOWS)
        said = self.run_windows(self.target(""), status=1)
        self.assertIn("dma_wait_function is 'chip_dma_wait', the name of another function", said)


if __name__ == "__main__":
    unittest.main()
