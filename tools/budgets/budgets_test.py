"""No model's modelled cycles, memory or code size may rise by 2% unnoticed."""

import unittest

from tools.budgets import budgets
from tools.testing.tool_case import needs_shared


class BudgetsTest(unittest.TestCase):
    def check(self, cases: list[tuple[str, str]], shared: bool) -> None:
        recorded = budgets.parse(budgets.FILE.read_text())
        expected = [
            case for case in recorded if case[0].startswith(budgets.SHARED_PREFIX) == shared
        ]
        self.assertEqual(set(expected) - set(cases), set(), "these no longer compile, or are gone")
        if lines := budgets.overruns(recorded, budgets.measure(cases)):
            self.fail("\n".join(["", *lines, "If that is the price of your change: ./dev budgets"]))

    def test_committed_models(self) -> None:
        self.check(budgets.committed_cases(), shared=False)

    @needs_shared
    def test_shared_models(self) -> None:
        self.check(budgets.shared_cases(), shared=True)

    def test_a_rise_of_two_percent_fails(self) -> None:
        recorded = budgets.parse("model hexagon cycles=1000 vtcm=0\n")

        def overruns(**figures: int) -> list[str]:
            return budgets.overruns(recorded, {("model", "hexagon"): figures})

        self.assertEqual(overruns(cycles=1019, vtcm=0), [])
        self.assertEqual(overruns(cycles=1020), ["model hexagon: cycles rose from 1,000 to 1,020"])
        self.assertEqual(overruns(vtcm=1), ["model hexagon: vtcm rose from 0 to 1"])
        self.assertEqual(overruns(code=1), ["model hexagon: code has no budget"])


if __name__ == "__main__":
    unittest.main()
