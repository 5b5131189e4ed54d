"""Spoils the planned programs of whole models. None that gives wrong bytes may pass the proof.

SLUICE_RUN_ALL_MUTANTS=1 runs the rejected ones too, to count those that give wrong bytes.
"""

import collections
import os
import subprocess
import unittest
from pathlib import Path

from tools.testing.tool_case import ROOT, SHARED, SLUICE, ToolCase, needs_shared

MUTATOR = ROOT / os.environ["MUTATOR"]
RUN_ALL = "SLUICE_RUN_ALL_MUTANTS" in os.environ
HEXAGON = "--target=hexagon-v68"


class MutantsTest(ToolCase):
    def setUp(self) -> None:
        super().setUp()
        self.tally: collections.Counter[tuple[str, str]] = collections.Counter()

    def attempt(self, *words: object) -> subprocess.CompletedProcess[str]:
        command = [str(word) for word in (SLUICE, *words)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertIn(result.returncode, (0, 1), f"{command}\n{result.stderr}")
        return result

    def gives_right_bytes(self, program: Path, model: Path, machine: list[str]) -> bool:
        files = [f"--input={path}" for path in sorted(model.glob("0.in*"))]
        files += [f"--expect={path}" for path in sorted(model.glob("0.out*"))]
        return self.attempt("run", program, *machine, *files, "--no-check").returncode == 0

    def spoil(self, model: Path, machine: list[str], goal: list[str], count: int) -> None:
        def dump(step: str) -> str:
            """Without the warnings, which go to the other stream."""
            result = self.attempt(
                "compile", model / "model.tflite", *machine, *goal, f"--stop-after={step}"
            )
            self.assertEqual(result.returncode, 0, result.stderr)
            return result.stdout

        source = self.write("source.sir", dump("select"))
        planned = self.write("planned.sir", dump("check"))
        against = [*machine, f"--against={source}"]
        self.assertEqual(self.sluice("check", planned, *against), "")
        self.command(MUTATOR, planned, self.tally.total(), count, self.scratch)
        for mutant in sorted(self.scratch.glob("*.*.sir")):
            verdict = self.attempt("check", mutant, *against)
            self.assertNotIn("cannot be proved", verdict.stderr)
            if verdict.returncode == 0:
                outcome = "accepted"
                self.assertTrue(self.gives_right_bytes(mutant, model, machine), mutant.name)
            else:
                outcome = "values" if "the source" in verdict.stderr else "hazard"
                if "both touch" in verdict.stderr:
                    outcome = "collision"
                if RUN_ALL and outcome == "values":
                    is_right = self.gives_right_bytes(mutant, model, machine)
                    outcome += ", right on this input" if is_right else ", wrong bytes"
            self.tally[mutant.suffixes[0][1:], outcome] += 1
            mutant.unlink()

    def spoil_all(self, models: list[Path], small_vtcm: str, count: int) -> None:
        for model in models:
            is_large = (model / "model.tflite").stat().st_size > 1 << 20
            for machine, goal in [
                ([HEXAGON], []),
                ([HEXAGON, f"--pool=vtcm:{'256K' if is_large else small_vtcm}"], []),
                ([HEXAGON], ["--optimize=memory"]),
                ([HEXAGON], ["--threads=4"]),
                (["--target=host"], ["--optimize=memory"]),
            ]:
                with self.subTest(model=model.name, flags=machine + goal):
                    self.spoil(model, machine, goal, count)
        for (kind, outcome), number in sorted(self.tally.items()):
            print(f"{kind:12} {outcome:28} {number:5}")

    def rejected_for_values(self, kind: str) -> int:
        return sum(n for (k, outcome), n in self.tally.items() if k == kind and "values" in outcome)

    def test_committed_models(self) -> None:
        models = [ROOT / "testdata/models" / name for name in ("arithmetic", "classifier")]
        self.spoil_all(models, "6K", 8)
        self.assertGreater(self.rejected_for_values("tile-start"), 0)

    @needs_shared
    def test_shared_models(self) -> None:
        self.spoil_all(sorted((SHARED / "models").iterdir()), "16K", 28)
        self.assertGreater(self.tally.total(), 1000)
        for kind in ("subscript", "tile-start", "operands", "constants"):
            self.assertGreater(self.rejected_for_values(kind), 10, kind)
        self.assertGreater(self.tally["no-index", "collision"], 0)


if __name__ == "__main__":
    unittest.main()
