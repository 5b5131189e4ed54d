"""Holds today's header to the layouts and constants of ABI 1.0."""

import hashlib
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

CURRENT = Path("plugins/api")
FROZEN = CURRENT / "v1_0"
FROZEN_SHA256 = "19c96f0a11a2b4f4c36d2f27eb9a1b0427a0647f273d34a231461ea3db517f1a"


def measure(folder: Path, expressions: list[str]) -> dict[str, int]:
    """Evaluates each C expression against the header in `folder`."""
    prints = "".join(f'printf("%ld\\n", (long)({e}));\n' for e in expressions)
    source = f'#include <stdio.h>\n#include "sluice_plugin.h"\nint main(void) {{\n{prints}}}\n'
    with tempfile.TemporaryDirectory() as scratch:
        program = f"{scratch}/measure"
        command = ["cc", "-std=c99", "-pedantic-errors", f"-I{folder}", "-xc", "-", "-o", program]
        subprocess.run(command, input=source, text=True, check=True)
        values = subprocess.check_output([program], text=True).split()
    return dict(zip(expressions, map(int, values), strict=True))


class LayoutTest(unittest.TestCase):
    def test_the_frozen_header_is_untouched(self) -> None:
        digest = hashlib.sha256((FROZEN / "sluice_plugin.h").read_bytes()).hexdigest()
        self.assertEqual(digest, FROZEN_SHA256)

    def test_every_field_and_constant_keeps_its_place(self) -> None:
        text = re.sub(r"/\*.*?\*/", "", (FROZEN / "sluice_plugin.h").read_text(), flags=re.S)
        pinned = ["SLUICE_ABI_MAJOR"]
        for body in re.findall(r"enum \{(.*?)\}", text, re.S):
            pinned += re.findall(r"SLUICE_\w+", body)
        for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S):
            fields = [a or b for a, b in re.findall(r"\(\*(\w+)\)|(\w+);", body)]
            for field in fields:
                pinned += [f"offsetof({name}, {field})", f"sizeof((({name}*)0)->{field})"]
            if fields[0] != "struct_size":
                pinned.append(f"sizeof({name})")
        self.assertGreater(len(pinned), 450)
        self.assertEqual(measure(CURRENT, pinned), measure(FROZEN, pinned))


if __name__ == "__main__":
    unittest.main()
