"""Runs a sample of the random programs on the emulated Hexagon.

`sluice run` compares each result with that of the unpipelined program. $PROGRAMS sets their number.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

KERNELS = Path(__file__).with_name("kernels.c")
DMA_MODES = ["late", "random", "eager", "timed"]
PROGRAM = re.compile(r"// seed (\d+), threads (\d+), scalars ?(.*?)\n(.*?\n}\n)", re.S)


class HexagonTest(unittest.TestCase):
    def test_pipelined_programs_keep_their_meaning(self) -> None:
        count = int(os.environ.get("PROGRAMS", "8"))
        text = subprocess.check_output(
            [os.environ["GENERATOR"], "print", "0", str(count)], text=True
        )
        programs = PROGRAM.findall(text)
        self.assertEqual(len(programs), count)
        for seed, threads, scalars, program in programs:
            with self.subTest(seed=seed), tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "random.sir")
                path.write_text(program)
                command = [
                    os.environ["SLUICE"],
                    "run",
                    str(path),
                    "--target=hexagon-v68",
                    f"--threads={threads}",
                    f"--link={KERNELS}",
                ]
                command += [f"--dma={DMA_MODES[int(seed) % len(DMA_MODES)]}"]
                command += [
                    f"--arg={name}={value}"
                    for name, value in zip("nm", scalars.split(), strict=False)
                ]
                result = subprocess.run(command, capture_output=True, text=True, check=False)
                self.assertEqual(result.returncode, 0, f"{result.stdout}{result.stderr}\n{program}")


if __name__ == "__main__":
    unittest.main()
