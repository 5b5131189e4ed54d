"""The memory that the reference problems and models in $SLUICE_SHARED take."""

import csv
import json
import unittest
from typing import Any

from tools.testing.tool_case import SHARED, ToolCase, needs_shared

KIB = 1024
LEAST = {"keyword": 7 * KIB, "resnet8": 35 * KIB // 2, "wake_words": 30 * KIB}


@needs_shared
class ReferenceTest(ToolCase):
    def height(self, problem: str, *flags: str, folder: str = "packing") -> int:
        placed = self.scratch / "placed.csv"
        self.sluice("pack", SHARED / folder / f"{problem}.csv", "-o", placed, *flags)
        with placed.open(newline="") as file:
            return max(int(row["offset"]) + int(row["size"]) for row in csv.DictReader(file))

    def run_model(self, model: str, *flags: str) -> dict[str, Any]:
        """Checks the first case's outputs, and returns the report."""
        self.run_shared_model(model, "--report=report.json", *flags)
        return json.loads(self.read("report.json"))

    def test_problems_reach_their_max_load(self) -> None:
        loads = {
            "minimalloc_A": 1048576,
            "minimalloc_C": 1039360,
            "minimalloc_E": 1048576,
            "minimalloc_G": 1048576,
            "minimalloc_I": 1048576,
            "tvm_deep_speech": 100352,
            "iree_mobilebert": 2164224,
            "somas_resnet50": 1515472556,
        }
        self.assertEqual({problem: self.height(problem) for problem in loads}, loads)

    def test_harder_problems_fit_a_capacity(self) -> None:
        # The last two are half way from first fit to the max load.
        capacities = {
            "minimalloc_D": 1048576,
            "somas_bert_large": 4314157651,
            "iopddl_S": 1530107286,
        }
        for problem, capacity in capacities.items():
            with self.subTest(problem):
                self.assertLessEqual(self.height(problem, f"--capacity={capacity}"), capacity)

    def test_repeated_sizes_pack_as_low_as_first_fit_with_ties_by_start(self) -> None:
        first_fit = 5572042815
        problem = "somas_pangu_2.6B"
        height = self.height(problem, f"--capacity={first_fit}", folder="faults")
        self.assertLessEqual(height, first_fit)

    def least(self, model: str, target: str, *flags: str) -> dict[str, Any]:
        return self.run_model(model, f"--target={target}", "--optimize=memory", *flags)

    def test_models_take_a_fraction_of_their_whole_tensors(self) -> None:
        for model, flags, most in [
            *((model, ["--io-in-pools"], most) for model, most in LEAST.items()),
            ("mobilenet_v2", ["--io-in-pools"], 256 * KIB),
            ("wake_words", [], 16 * KIB),
            ("mobilenet_v2", [], 160 * KIB),
        ]:
            with self.subTest(model, flags=flags):
                report = self.least(model, "host", *flags)
                self.assertLessEqual(report["pools"][0]["used"], most)
                self.assertLessEqual(report["stack_bytes"], 2 * KIB)
                self.assertEqual(report["proved"], "values")

    def test_the_least_memory_costs_a_microcontroller_few_cycles(self) -> None:
        for target in ("cortex-m4", "cortex-m55"):
            for model, most in LEAST.items():
                with self.subTest(model, target=target):
                    report = self.least(model, target, "--io-in-pools")
                    fastest = self.run_model(model, f"--target={target}")["run"]["cycles"]
                    self.assertLessEqual(report["pools"][0]["used"], most + 2 * KIB)
                    self.assertLessEqual(report["run"]["cycles"], 1.15 * fastest)

    def test_groups_keep_large_tensors_on_chip(self) -> None:
        report = self.run_model("mobilenet_v2", "--target=hexagon-v68", "--pool=vtcm:256K")
        self.assertLessEqual(report["run"]["dma_bytes"], 6_000_000)
        self.assertLessEqual(report["pools"][1]["used"], 256 * KIB)

    def test_shrinking_lowers_the_total_on_a_target_with_dma(self) -> None:
        def total(model: str, goal: str) -> int:
            report = self.run_model(model, "--target=hexagon-v68", f"--optimize={goal}")
            return sum(pool["used"] for pool in report["pools"])

        for model in ("keyword", "unet"):
            with self.subTest(model):
                self.assertLess(total(model, "memory"), total(model, "speed"))

    def test_weights_that_are_read_in_place_do_not_grow_the_stack(self) -> None:
        report = self.run_model("mobilenet_v2", "--target=hexagon-v68", "--optimize=memory")
        self.assertLessEqual(report["stack_bytes"], 8 * KIB)

    def test_hexagon_reads_weights_from_flash(self) -> None:
        chip = self.write(
            "chip.textproto",
            """extends: "hexagon-v68"
            pool { name: "ddr" holds_constants: false constants_apart: false }
            pool { name: "flash" size: 1000000 core: READ dma: READ holds_constants: true }""",
        )
        report = self.run_model("resnet8", f"--target={chip}")
        holders = [pool["name"] for pool in report["pools"] if pool["constant_bytes"] > 0]
        self.assertEqual(holders, ["flash"])

    def test_a_pool_that_is_short_is_told_the_least_that_would_do(self) -> None:
        for target, pool in (("host", "ram"), ("cortex-m4", "sram"), ("hexagon-v68", "ddr")):
            with self.subTest(target):
                flags = [f"--target={target}"]
                said = self.run_shared_model("keyword", *flags, f"--pool={pool}:100", status=1)
                least = int(said.split(f"--pool={pool}:")[1].split(")")[0])
                self.run_shared_model("keyword", *flags, f"--pool={pool}:{least}")
                self.run_shared_model("keyword", *flags, f"--pool={pool}:{least - 1}", status=1)

    def test_more_capacity_buys_speed(self) -> None:
        cycles = []
        for capacity in (14, 20, 32, 49):
            report = self.run_model("resnet8", "--target=cortex-m55", f"--pool=sram:{capacity}K")
            cycles.append(report["run"]["cycles"])
        self.assertEqual(cycles, sorted(cycles, reverse=True))


if __name__ == "__main__":
    unittest.main()
