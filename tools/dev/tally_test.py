"""A run that skips the reference models passes only where they are absent."""

import json
import sys
import unittest

from tools.testing.tool_case import ROOT, ToolCase

A_TEST = """
import unittest
from tools.testing.tool_case import needs_shared

class ModelsTest(unittest.TestCase):
    @needs_shared
    def test_models(self):
        pass

unittest.main()
"""


class TallyTest(ToolCase):
    def tally(self, tests_see: str, ci_sees: str, status: int) -> str:
        self.env["SLUICE_SHARED"] = tests_see
        log = self.write("test.log", self.command(sys.executable, "-B", "-c", A_TEST))
        outputs = [{"name": "test.log", "uri": log.as_uri()}]
        result = {"status": "PASSED", "testActionOutput": outputs}
        event = {"id": {"testResult": {"label": "//a:b"}}, "testResult": result}
        events = self.write("events.json", json.dumps(event))
        tally = ROOT / "tools/dev/tally.py"
        return self.command(sys.executable, tally, events, ci_sees, "test=0", status=status)

    def test_skipping_models_that_are_there_fails(self) -> None:
        self.assertIn("failed: //a:b left out the reference models", self.tally("", "/", 1))

    def test_skipping_absent_models_is_shown(self) -> None:
        self.assertIn("skipped: //a:b left out the reference models", self.tally("", "", 0))

    def test_running_them_passes(self) -> None:
        self.assertEqual(self.tally("/", "/", 0), "1 passed, 0 failed\n")


if __name__ == "__main__":
    unittest.main()
