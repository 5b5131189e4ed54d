"""Whole models on hexagon-v68, over a ladder of VTCM sizes."""

import itertools

from tools.bench.harness import Bench, print_table
from tools.bench.models import MODELS, TARGET, run_model

SIZES = ["1", "1K", "2K", "4K", "8K", "16K", "32K", "64K", "256K", "4M"]
MOST_SLOWDOWN = 1.03  # Against the best of the smaller sizes.
# A model's cycles at this size, at most, against those at the largest.
MOST_RATIOS = {"mobilenet_v2": ("64K", 1.25)}


def run(bench: Bench) -> None:
    if bench.shared is None:
        bench.skip("capacity")
        return
    rows = []
    for name in (model.name for model in MODELS if bench.wants(model.name)):
        folder = bench.shared / "models" / name
        reports = [run_model(bench, folder, TARGET, f"--pool=vtcm:{size}") for size in SIZES]
        cycles = [report["run"]["cycles"] for report in reports]
        best = itertools.accumulate(cycles, min)
        slowdown = max(each / least for each, least in zip(cycles, best, strict=True))
        bench.at_most(f"{name}'s slowdown with more VTCM", slowdown, MOST_SLOWDOWN)
        if name in MOST_RATIOS:
            size, most = MOST_RATIOS[name]
            ratio = cycles[SIZES.index(size)] / cycles[-1]
            bench.at_most(f"{name}'s cycles with {size} against {SIZES[-1]}", ratio, most)
        rows.append([name, *(f"{each:,}" for each in cycles), f"{slowdown - 1:.1%}"])
    print_table("Modelled cycles by bytes of VTCM", ["Model", *SIZES, "Worst slowdown"], rows)
