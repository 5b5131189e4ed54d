"""How long a compile spends on proving a large model free of hazards and equal to its source."""

import re

from tools.bench.harness import Bench, print_table

MODEL = "mobilenet_v2"
HEXAGON = "--target=hexagon-v68"
MACHINES = [
    [HEXAGON],
    [HEXAGON, "--threads=4"],
    [HEXAGON, "--optimize=memory"],
    [HEXAGON, "--pool=vtcm:256K"],
    [HEXAGON, "--pool=vtcm:16K"],
    ["--target=cortex-m33"],
]
CHECK_TIME = re.compile(r"^ *([\d.]+) s  check$", re.M)


def run(bench: Bench) -> None:
    if not bench.shared:
        bench.skip("proof")
        return
    model = bench.shared / "models" / MODEL / "model.tflite"
    rows = []
    for machine in MACHINES:
        name = " ".join(machine)
        report, usage = bench.report_and_usage(
            "compile", model, *machine, "--time-passes", "-o", bench.scratch / "proof"
        )
        seconds = sum(map(float, CHECK_TIME.findall(usage.output)))
        bench.goal(seconds > 0 and report["proved"] == "values", f"{name}: not proved")
        bench.at_most(f"the seconds to prove {MODEL} with {name}", seconds, 1)
        rows.append([name, f"{seconds:.2f}"])
    print_table(f"The check step of {MODEL}", ["", "Seconds"], rows)
