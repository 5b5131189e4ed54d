"""Flash and RAM in the summary and the report, against the archive and the header."""

import json
import re
import unittest
from typing import Any

from tools.testing.tool_case import ROOT, ToolCase

DIGITS = ROOT / "examples/digits/model.tflite"

PROGRAM = """
extern @kernel(in i8[8], out i8[16])
func @f(%n: index, in %table: i8[8] flash, in %a: i8[8], in %rows: i8[%n], out %y: i8[16]) {
  call @kernel(%a, %y)
}
"""
KERNEL = """
static volatile char initialised[100] = {1};
static volatile char zeroed[1000];
static const char table[256] = {1, 2, 3};
void kernel(const unsigned char* a, char* y) {
  y[0] = initialised[a[0]]++ + zeroed[a[1]]++ + ((const volatile char*)table)[a[2]];
}
"""


def parts(footprint: Any) -> dict[str, int]:
    return {part["name"]: part["bytes"] for part in footprint["parts"]}


class FootprintTest(ToolCase):
    def compile(self, *words: object) -> Any:
        self.summary = self.sluice("compile", *words, "--name=net", "-o", ".", "--report=r.json")
        return json.loads(self.read("r.json"))

    def macro(self, name: str) -> int:
        return int(re.findall(rf"#define NET_{name}_SIZE (\d+)", self.read("net.h").decode())[0])

    def archive_sizes(self) -> list[int]:
        """Text, data and bss."""
        totals = self.command("llvm-size-22", "--totals", "libnet.a").splitlines()[-1]
        return [int(size) for size in totals.split()[:3]]

    def test_every_way_to_own_memory(self) -> None:
        for target, pools in [("cortex-m4", ["sram"]), ("cortex-m33", ["sram", "dram"])]:
            for flags in [[], ["--static-pools"], ["--io-in-pools"], ["--external-constants"]]:
                with self.subTest(target=target, flags=flags):
                    report = self.compile(DIGITS, f"--target={target}", *flags)
                    self.check_flash(report["flash"], "--external-constants" in flags)
                    needs = {f"pool {pool}": self.macro(pool.upper()) for pool in pools}
                    needs["stack"] = self.macro("STACK")
                    if "--io-in-pools" not in flags:
                        needs["inputs"] = self.macro("INPUT_IMAGE")
                        needs["outputs"] = self.macro("OUTPUT_IDENTITY")
                    self.assertEqual(parts(report["ram"]), {k: n for k, n in needs.items() if n})
                    self.assertEqual(report["ram"]["bytes"], sum(needs.values()))
                    self.assertIn(f"{sum(needs.values()):,} bytes of RAM: pool sram", self.summary)

    def check_flash(self, flash: Any, external: bool) -> None:
        text, data, _ = self.archive_sizes()
        self.assertEqual(flash["bytes"], text + data)
        self.assertEqual(flash["bytes"], sum(parts(flash).values()))
        self.assertIn(
            f"{text + data:,} bytes of flash: code {parts(flash)['code']:,}", self.summary
        )
        constants = None if external else self.macro("FLASH_CONSTANTS")
        self.assertEqual(parts(flash).get("constants"), constants)
        self.assertEqual(flash["excludes"], "the external constants" if external else "")

    def test_the_data_of_linked_code_counts(self) -> None:
        program, kernel = self.write("f.sir", PROGRAM), self.write("k.c", KERNEL)
        report = self.compile(program, "--target=cortex-m4", f"--link={kernel}")
        text, data, bss = self.archive_sizes()
        self.assertEqual((data, bss), (100, 1000))
        self.assertEqual(report["flash"]["bytes"], text + data)
        self.assertGreaterEqual(parts(report["flash"])["data"], 100 + 256)
        self.assertEqual(parts(report["ram"])["data"], 1100)

    def test_what_cannot_be_counted_is_named(self) -> None:
        ram = self.compile(self.write("f.sir", PROGRAM), "--target=cortex-m4")["ram"]
        self.assertEqual(parts(ram), {"stack": self.macro("STACK"), "inputs": 8, "outputs": 16})
        self.assertIn("; besides the tensor rows, the stack of kernel\n", self.summary)

    def test_constants_in_a_writable_pool_take_ram_too(self) -> None:
        chip = 'extends: "cortex-m4"\npool { name: "sram" holds_constants: true }'
        report = self.compile(DIGITS, "--target", self.write("chip.textproto", chip))
        needed = self.macro("SRAM") + self.macro("SRAM_CONSTANTS")
        self.assertEqual(parts(report["ram"])["pool sram"], needed)
        self.assertEqual(report["flash"]["bytes"], sum(self.archive_sizes()[:2]))

    def test_targets_with_an_operating_system_have_neither(self) -> None:
        for target in ("host", "hexagon-v68"):
            self.assertFalse({"flash", "ram"} & self.compile(DIGITS, f"--target={target}").keys())
            self.assertNotIn("RAM", self.summary)


if __name__ == "__main__":
    unittest.main()
