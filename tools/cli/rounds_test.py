"""The files that `sluice run` takes, round after round, and how it compares them."""

import struct
import unittest

from tools.testing.tool_case import ToolCase

PROGRAM = """func @f(in %x: i8[4], out %y: i8[4] {x_signature_name = "boxes"}, out %z: i8[4]) {
  copy %x -> %y
  copy %x -> %z
  %first = load %x[0]
  abort_if select(%first < 0, -10, 0)
}
"""
DELAY = """func @f(in %x: i8[4], out %y: i8[4], inout %last: i8[4] {state = [9]}) {
  copy %last -> %y
  copy %x -> %last
}
"""


class RoundsTest(ToolCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("f.sir", PROGRAM)
        for name, values in [("a", [1, 2, 3, 4]), ("b", [1, 2, 3, 6]), ("bad", [-1, 0, 0, 0])]:
            self.write(name, struct.pack("4b", *values))

    def run_with(self, flags: str, status: int = 0) -> str:
        return self.sluice("run", "f.sir", "--target=host", *flags.split(), status=status)

    def test_files_go_round_after_round(self) -> None:
        self.run_with("--input=a --input=b --output=y1 --output=z1 --output=y2 --output=z2")
        self.assertEqual([self.read("z1"), self.read("y2")], [self.read("a"), self.read("b")])
        said = self.run_with("--input=a --input=b --expect=a --expect=a --expect=a --expect=b", 1)
        self.assertIn("the output 'y' or 'boxes' in round 2 differs from a in 1 of 4", said)
        self.assertEqual(said.count("matches"), 3)

    def test_only_one_round_may_leave_out_files(self) -> None:
        self.run_with("--input=a --expect=a")
        said = self.run_with("--input=a --input=b --expect=a --expect=b", 2)
        self.assertIn("--expect is given 2 times, but 2 rounds of 2 outputs need 4", said)

    def test_a_state_file_carries_on_from_the_last_good_run(self) -> None:
        self.assertIn("has no state", self.run_with("--input=a --state=s", 2))
        self.write("f.sir", DELAY)
        self.run_with("--input=a --state=s --output=y")
        self.assertEqual(self.read("y"), bytes([9] * 4))
        self.run_with("--input=b --state=s --expect=b", 1)
        self.run_with("--input=b --state=s --expect=a")
        self.assertIn(
            "both the state and an output", self.run_with("--input=a --state=s --output=s", 2)
        )
        self.assertIn("--state needs --input", self.run_with("--state=s", 2))
        self.write("s", "short")
        self.assertIn("s: error: it has 5 bytes, but", self.run_with("--input=a --state=s", 1))

    def test_a_status_names_its_round(self) -> None:
        said = self.run_with("--input=a --input=bad", 1)
        self.assertIn("F_ERROR_INDEX (an index is outside its table) in round 2", said)

    def test_a_tolerance_bounds_the_largest_error_and_the_mean(self) -> None:
        for tolerances, status, said in [
            ("2", 0, "matches b within 2; the error is at most 2, and 0.5 on average"),
            ("2,0.5", 0, "within 2, and 0.5 on average"),
            ("0 2", 0, "matches a within 0"),
            ("2 0", 1, "by at most 2, not within 0"),
            ("2,0.4", 1, "by 0.5 on average, not within 0.4"),
            ("1 1 1", 2, "--tolerance is given 3 times, but the program has 2 outputs"),
            *[(bad, 2, "takes MAX or MAX,MEAN") for bad in ("-1", "nan", "1,", "1,2,3", "x")],
        ]:
            with self.subTest(tolerances):
                flags = "".join(f" --tolerance={each}" for each in tolerances.split())
                self.assertIn(
                    said, self.run_with(f"--input=a --expect=a --expect=b{flags}", status)
                )
        self.assertIn("needs an --expect", self.run_with("--input=a --tolerance=1", 2))


if __name__ == "__main__":
    unittest.main()
