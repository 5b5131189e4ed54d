"""Whole models on Hexagon's threads, against the same on one."""

import pathlib

from tools.bench.harness import Bench, print_table
from tools.bench.models import run_model

V68 = ("hexagon-v68", "4M")
# By model, target and VTCM: the threads, and the least that they gain.
GOALS = {
    ("mobilenet_v2", *V68): (4, 3.3),
    ("mobilenet_v2", "hexagon-v68", "512K"): (4, 3.0),
    ("mobilenet_v2", "hexagon-v79", "4M"): (6, 4.3),
    ("yolo_int8", *V68): (4, 2.8),
    ("resnet8", *V68): (4, 2.5),
}


def models_in(shared: pathlib.Path) -> dict[str, pathlib.Path]:
    files = [*shared.glob("models/*/model.tflite"), *shared.glob("models-slow/*/model.tflite")]
    folders = [*sorted(file.parent for file in files), shared / "models-wider/yolo_int8"]
    return {folder.name: folder for folder in folders}


def run(bench: Bench) -> None:
    if bench.shared is None:
        bench.skip("threads")
        return
    folders = models_in(bench.shared)
    none_slower = {(name, *V68): (4, 1.0) for name in folders if (name, *V68) not in GOALS}
    rows = []
    for (name, target, vtcm), (threads, least) in (GOALS | none_slower).items():
        if not bench.wants(name):
            continue
        flags = [f"--target={target}", f"--pool=vtcm:{vtcm}"]
        one = run_model(bench, folders[name], *flags)["run"]["cycles"]
        many = run_model(bench, folders[name], *flags, f"--threads={threads}")["run"]["cycles"]
        bench.at_least(f"{name}'s gain from {threads} threads with {vtcm}", one / many, least)
        rows.append([name, target, vtcm, threads, f"{one:,}", f"{many:,}", f"{one / many:.2f}"])
    header = ["Model", "Target", "VTCM", "Threads", "On one", "On all", "Times as fast"]
    print_table("Modelled cycles with --threads", header, rows)
