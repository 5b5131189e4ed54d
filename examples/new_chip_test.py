"""examples/new_chip, as RISC-V firmware under QEMU."""

import shutil
import unittest

from tools.testing.tool_case import ROOT, ToolCase

RV64 = ["TARGET=rv64.textproto", "BITS=64", "ARCH=rv64gc", "ABI=lp64d"]


class NewChipTest(ToolCase):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(ROOT / "examples/new_chip", self.scratch, dirs_exist_ok=True)

    def make(self, *settings: str, status: int = 0) -> str:
        paths = [f"SLUICE={self.tool}", f"SAMPLES={ROOT}/examples/digits"]
        return self.command("make", "-s", "run", *paths, *settings, status=status)

    def test_a_pipelined_model_gives_its_bytes_and_needs_its_waits(self) -> None:
        # Each of its waits leaves one copy too many in flight.
        late = self.read("dma.c").replace(b"(uintptr_t)in_flight", b"(uintptr_t)in_flight + 1")
        self.write("late.c", late.replace(b"kRingDescriptors = 4", b"kRingDescriptors = 8"))
        for core in ([], RV64):
            with self.subTest(core):
                said = self.make(*core)
                self.assertRegex(said, r"[1-9]\d* of \d+ pipelined")
                self.assertIn("the scores are as expected", said)
                said = self.make(*core, "DMA=late.c", "--assume-new=late.c", status=2)
                self.assertIn("the scores are wrong", said)


if __name__ == "__main__":
    unittest.main()
