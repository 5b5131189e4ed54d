"""Every wait in the shared models' programs is needed.

SLUICE_ALL_WAITS=1 adds the large model, and more capacities.
"""

import os
import re
import unittest

from tools.testing.tool_case import SHARED, ToolCase, needs_shared

QUICK = [
    ("anomaly", "64K"),
    ("keyword", "16K"),
    ("odd_sizes", "16K"),
    ("resnet8", "16K"),
    ("unet", "2K"),
    ("wake_words", "8K"),
    ("wake_words", "64K"),
]


def cases() -> list[tuple[str, str]]:
    if not os.environ.get("SLUICE_ALL_WAITS"):
        return QUICK
    models = sorted(path.name for path in (SHARED / "models").iterdir())
    return [(model, size) for model in models for size in ("4M", "256K", "64K", "16K")]


@needs_shared
class WaitsTest(ToolCase):
    def test_no_wait_can_be_deleted(self) -> None:
        deleted = 0
        for model, size in cases():
            target = ["--target=hexagon-v68", f"--pool=vtcm:{size}"]
            source = SHARED / "models" / model / "model.tflite"
            program = self.sluice("compile", source, *target, "--stop-after=insert-waits")
            self.sluice("check", self.write("whole.sir", program), *target)
            lines = program.split("\n")
            waits = [i for i, line in enumerate(lines) if re.match(r" *wait q", line)]
            self.assertEqual(bool(waits), "copy.async" in program)
            for i in waits:
                with self.subTest(model=model, size=size, line=i + 1):
                    mutant = self.write("mutant.sir", "\n".join(lines[:i] + lines[i + 1 :]))
                    self.assertIn("running", self.sluice("check", mutant, *target, status=1))
            deleted += len(waits)
        self.assertGreater(deleted, 100)
        print(f"deleted {deleted} waits")


if __name__ == "__main__":
    unittest.main()
