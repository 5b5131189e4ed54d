"""A library for RISC-V links with firmware of the same ABI, and needs nothing from it."""

import random
import struct
import unittest

from tools.testing.tool_case import ROOT, ToolCase

DATA = ROOT / "codegen/testdata"
PROGRAM = [DATA / "riscv.sir", f"--link={DATA}/riscv_mix.c"]

# The description's fields, and the firmware's -march and -mabi.
CORES = [
    ("", "rv32i", "ilp32"),
    ('features: "+m,+f" float_abi: "soft"', "rv32imf", "ilp32"),
    ('cpu: "sifive-e34" float_abi: "hard"', "rv32imafc", "ilp32f"),
    ('float_abi: "soft"', "rv64i", "lp64"),
    ('features: "+m,+d"', "rv64imfd", "lp64d"),
]


class RiscvTest(ToolCase):
    def compile(self, bits: str, fields: str, status: int = 0) -> str:
        chip = f'backend: "portable" triple: "riscv{bits}-unknown-elf" {fields}'
        self.write("chip.textproto", chip + ' pool { name: "ram" size: 65536 }')
        flags = ["--target=chip.textproto", "--name=mixer", "-o", "."]
        return self.sluice("compile", *PROGRAM, *flags, status=status)

    def test_arithmetic_matches_the_host_under_each_abi(self) -> None:
        # As floats: both zeros, the least, one, infinity and NaN.
        edges = [0, 2**31, 1, 0x3F800000, 0x7F800000, 2**32 - 1]
        pairs = b"".join(struct.pack("<II", a, b) for a in edges for b in edges)
        self.write("in", pairs + random.Random(1).randbytes(2048 - len(pairs)))
        self.sluice(
            "run", *PROGRAM, "--target=host", "--arg=status=0", "--input=in", "--output=out"
        )
        for fields, arch, abi in CORES:
            with self.subTest(arch=arch, abi=abi):
                bits = arch[2:4]
                self.compile(bits, fields)
                core = [f"--target=riscv{bits}-unknown-elf", f"-march={arch}", f"-mabi={abi}"]
                link = ["-nostdlib", "--ld-path=ld.lld-22", "-Wl,--image-base=0x80000000"]
                sources = ["-I.", DATA / "riscv_main.c", "libmixer.a"]
                self.command("clang-22", *core, "-O2", "-mcmodel=medany", *link, *sources)
                # QEMU faults on an instruction of an extension that is turned off.
                off = "".join(f",{letter}=false" for letter in "mafdc" if letter not in arch[5:])
                self.command(f"qemu-riscv{bits}", "-cpu", f"rv{bits}{off}", "a.out")

    def test_a_core_that_cannot_be_is_refused(self) -> None:
        for bits, fields, message in [
            ("32", 'features: "+m" float_abi: "hard"', "float_abi is hard, which needs"),
            ("32", 'features: "+f,+zfinx"', "features: 'f' and 'zfinx'"),
            ("64", 'cpu: "sifive-e34"', "its cpu or features are not for a core of 64 bits"),
        ]:
            with self.subTest(fields):
                self.assertIn(f"target chip: {message}", self.compile(bits, fields, status=1))


if __name__ == "__main__":
    unittest.main()
