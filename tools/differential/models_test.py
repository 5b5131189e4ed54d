"""Whole models give the reference's outputs, through the tool as it ships."""

import os
import unittest
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tools.differential import compare
from tools.testing.tool_case import ROOT, SHARED, SLUICE, ToolCase, cpu_targets, needs_shared

FULL_MATRIX = "SLUICE_FULL_MATRIX" in os.environ
DMA_MODES = ["late", "eager"]
CORTEX_M = ["--target=cortex-m4", "--target=cortex-m55"]
# //tools/budgets makes these runs of the committed and the main models, and compares their outputs.
BUDGETED = CORTEX_M if FULL_MATRIX else []


def models_in(folder: Path) -> list[Path]:
    models = compare.models_in(folder)
    assert models, f"there are no models in {folder}"
    return models


def configurations(capacities: list[str], turn: int) -> list[str]:
    """The host, then Hexagon at its default capacity and at each of these.

    The slice alternates the DMA modes, from one capacity to the next and from turn to turn.
    """
    all_flags = ["--target=host"]
    pools = ["", *(f"--pool=vtcm:{capacity}" for capacity in capacities)]
    for i, pool in enumerate(pools, start=turn):
        modes = DMA_MODES if FULL_MATRIX else [DMA_MODES[i % len(DMA_MODES)]]
        all_flags += [f"--target=hexagon-v68 {pool} --dma={mode}" for mode in modes]
    return all_flags


def threaded(capacity: str, turn: int) -> list[str]:
    """Hexagon with 2, 3 and 4 threads, under late and random DMA, and with all its VTCM or some.

    The slice takes one of those that have all, and one of the others.
    """
    all_flags = []
    for i, pool in enumerate(["", f"--pool=vtcm:{capacity}"], start=turn):
        flags = [
            f"--target=hexagon-v68 {pool} --threads={threads} --dma={mode}"
            for threads in (2, 3, 4)
            for mode in ("late", "random")
        ]
        all_flags += flags if FULL_MATRIX else [flags[(i + turn * 4) % len(flags)]]
    return all_flags


class ModelsTest(ToolCase):
    """This is the longest test and the last to end, so its runs share the cores."""

    def setUp(self) -> None:
        super().setUp()
        self.pool = self.enterContext(ThreadPoolExecutor(len(os.sched_getaffinity(0))))
        self.started: list[Future[str | None]] = []

    def tearDown(self) -> None:
        if failures := [failure for run in self.started if (failure := run.result())]:
            self.fail("\n".join(failures))

    def check(self, model: Path, all_flags: list[str]) -> None:
        """The slice gives each configuration one case in turn."""
        cases = compare.cases_of(model)
        runs = [(flags, case) for flags in all_flags for case in cases]
        if not FULL_MATRIX:
            runs = [(flags, cases[i % len(cases)]) for i, flags in enumerate(all_flags)]
        for flags, case in runs:
            self.started.append(
                self.pool.submit(compare.run_case, str(SLUICE), model, case, flags.split())
            )

    def test_every_operator(self) -> None:
        for turn, model in enumerate(models_in(ROOT / "testdata/models")):
            self.check(
                model,
                [*configurations(["6K"], turn), "--target=cortex-m33 --pool=sram:2K", *BUDGETED],
            )

    def test_example(self) -> None:
        digits = ROOT / "examples/digits"
        files = [f"--input={digits}/input.bin", f"--expect={digits}/expected.bin"]
        self.sluice("run", digits / "model.tflite", "--target=hexagon-v68", *files)

    @needs_shared
    def test_shared_models(self) -> None:
        for turn, model in enumerate(models_in(SHARED / "models")):
            is_large = (model / "model.tflite").stat().st_size > 1 << 20
            self.check(model, configurations(["256K"] if is_large else ["64K", "16K"], turn))

    def test_every_operator_on_threads(self) -> None:
        for turn, model in enumerate(models_in(ROOT / "testdata/models")):
            self.check(model, threaded("24K", turn))

    @needs_shared
    def test_shared_models_on_threads(self) -> None:
        models = [*models_in(SHARED / "models"), *models_in(SHARED / "models-slow")]
        for turn, model in enumerate([*models, SHARED / "models-wider/yolo_int8"]):
            is_large = (model / "model.tflite").stat().st_size > 1 << 20
            self.check(model, threaded("512K" if is_large else "64K", turn))
        self.check(SHARED / "models/wake_words", ["--target=hexagon-v79 --threads=6 --dma=late"])

    @needs_shared
    def test_floats_round_alike_on_any_number_of_threads(self) -> None:
        model = SHARED / "models/resnet8_float"
        command = ["run", model / "model.tflite", f"--input={model}/0.in0", "--output=out.bin"]
        for target, counts in (("host", (2, 3, 7)), ("hexagon-v68", (3,))):
            outputs = set()
            for flags in ([], *([f"--threads={count}"] for count in counts)):
                self.sluice(*command, f"--target={target}", *flags)
                outputs.add(Path(self.scratch, "out.bin").read_bytes())
            self.assertEqual(len(outputs), 1, target)

    @needs_shared
    def test_shared_models_on_cortex_m(self) -> None:
        for model in models_in(SHARED / "models"):
            self.check(model, BUDGETED)
        for model in models_in(SHARED / "models-slow"):
            self.check(model, CORTEX_M)
        self.check(SHARED / "models-wider/yolo_int8", ["--target=cortex-m4"])

    @needs_shared
    def test_later_hexagons(self) -> None:
        cpus = ("v73", "v75", "v79")
        flags = [f"--target=hexagon-{cpu} --pool=vtcm:64K --dma=late" for cpu in cpus]
        for name in ("resnet8", "odd_sizes"):
            self.check(SHARED / "models" / name, flags)

    @needs_shared
    def test_wider_models(self) -> None:
        all_flags = [
            "--target=hexagon-v68 --pool=vtcm:96K --dma=late",
            "--target=host --optimize=memory",
        ]
        all_flags += ["--target=host", *CORTEX_M] if FULL_MATRIX else []
        for model in models_in(SHARED / "models-wider"):
            self.check(model, all_flags)

    def test_onnx_models(self) -> None:
        for turn, model in enumerate(models_in(ROOT / "testdata/onnx")):
            tiled = f"--target=hexagon-v68 --pool=vtcm:12K --threads={1 + turn % 3} --dma=late"
            self.check(model, ["--target=host --optimize=memory", tiled, CORTEX_M[turn % 2]])

    def test_all_targets_give_an_onnx_model_the_same_bytes(self) -> None:
        model = ROOT / "testdata/onnx/qdq"
        host, *others = (
            compare.integer_bytes(str(SLUICE), model, "1", [target])
            for target in ["--target=host", "--target=hexagon-v68", *CORTEX_M, "--target=native"]
        )
        self.assertIsNotNone(host)
        self.assertEqual(others, [host] * 4)

    @needs_shared
    def test_shared_onnx_models(self) -> None:
        budgeted = ["--target=hexagon-v68", "--target=cortex-m55"] if FULL_MATRIX else []
        for model in models_in(SHARED / "models-onnx"):
            self.check(model, ["--target=host", *budgeted])

    def check_on_cpus(self, folders: list[Path]) -> None:
        """The slice gives each model one target, and one way to plan."""
        ways = ["", "--threads=2", "", "--optimize=memory"]
        targets = cpu_targets()
        for turn, model in enumerate(model for each in folders for model in models_in(each)):
            one = f"--target={targets[turn % len(targets)]} {ways[turn % len(ways)]}"
            every = [f"--target={target} {way}" for target in targets for way in set(ways)]
            self.check(model, every if FULL_MATRIX else [one])

    def test_committed_models_on_cpus(self) -> None:
        self.check_on_cpus([ROOT / "testdata/models", ROOT / "testdata/onnx"])

    @needs_shared
    def test_shared_models_on_cpus(self) -> None:
        self.check_on_cpus([SHARED / f"models{kind}" for kind in ("", "-slow", "-wider", "-onnx")])

    @needs_shared
    def test_models_that_the_first_release_refused(self) -> None:
        for model in SHARED.glob("models-unsupported/*.tflite"):
            self.assertIn("matches", self.sluice("run", model, "--target=cortex-m55"))


if __name__ == "__main__":
    unittest.main(verbosity=2)
