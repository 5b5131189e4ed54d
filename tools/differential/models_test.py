"""Whole models give the reference's outputs, through the tool as it ships."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.differential import compare

SLUICE = os.environ["SLUICE"]
SHARED = Path(os.environ.get("SLUICE_SHARED") or "/nonexistent")
FULL_MATRIX = "SLUICE_FULL_MATRIX" in os.environ

needs_shared = unittest.skipUnless(SHARED.is_dir(), "$SLUICE_SHARED does not name a folder")


def models_in(folder: Path) -> list[Path]:
    models = sorted(path.parent for path in folder.glob("*/model.tflite"))
    assert models, f"there are no models in {folder}"
    return models


def configurations(capacities: list[str]) -> list[str]:
    """The host, then Hexagon at its default capacity and at each of these."""
    pools = ["", *(f"--pool=vtcm:{capacity}" for capacity in capacities)]
    hexagon = [
        f"--target=hexagon-v68 {pool} --dma={dma}" for pool in pools for dma in ("late", "eager")
    ]
    return ["--target=host", *hexagon]


class ModelsTest(unittest.TestCase):
    def check(self, model: Path, all_flags: list[str]) -> None:
        """The slice leaves out eager copies, and gives each configuration one case in turn."""
        cases = compare.cases_of(model)
        runs = [(flags, case) for flags in all_flags for case in cases]
        if not FULL_MATRIX:
            kept = [flags for flags in all_flags if "eager" not in flags]
            runs = [(flags, cases[i % len(cases)]) for i, flags in enumerate(kept)]
        for flags, case in runs:
            with self.subTest(model=model.name, flags=flags, case=case):
                if failure := compare.run_case(SLUICE, model, case, flags.split()):
                    self.fail(failure)

    def test_every_operator(self) -> None:
        for model in models_in(Path("testdata/models")):
            self.check(model, [*configurations(["6K"]), "--target=cortex-m33 --pool=sram:2K"])

    def test_example(self) -> None:
        command = [SLUICE, "run", "examples/digits/model.tflite", "--target=hexagon-v68"]
        command += ["--input=examples/digits/input.bin", "--expect=examples/digits/expected.bin"]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)

    @needs_shared
    def test_shared_models(self) -> None:
        for model in models_in(SHARED / "models"):
            is_large = (model / "model.tflite").stat().st_size > 1 << 20
            self.check(model, configurations(["256K"] if is_large else ["64K", "16K"]))

    @needs_shared
    def test_later_hexagons(self) -> None:
        flags = [f"--target=hexagon-{cpu} --pool=vtcm:64K --dma=late" for cpu in ("v73", "v75")]
        self.check(SHARED / "models/resnet8", flags)

    @needs_shared
    def test_refusals(self) -> None:
        causes = {"int16_conv": "CONV_2D on int16", "lstm": "UNIDIRECTIONAL_SEQUENCE_LSTM"}
        for name, cause in causes.items():
            with self.subTest(name), tempfile.TemporaryDirectory() as folder:
                model = SHARED / f"models-unsupported/{name}.tflite"
                command = [SLUICE, "compile", str(model), "--target=host", "-o", folder]
                result = subprocess.run(command, capture_output=True, text=True)
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{cause} (1 use: operator 0)", result.stderr)
                self.assertEqual(os.listdir(folder), [])


if __name__ == "__main__":
    unittest.main(verbosity=2)
