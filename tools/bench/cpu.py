"""Whole models on this machine's CPU, timed beside LiteRT with XNNPACK, and ONNX Runtime."""

import json
import os
import pathlib
import sys

from tools.bench.harness import HERE, Argument, Bench, measure, print_table
from tools.bench.models import run_model

# The most time on one thread, as a multiple of XNNPACK's.
GOALS = {"resnet8": 1.25, "wake_words": 1.25, "mobilenet_v2": 1.25, "resnet8_float": 1.5}
MODELS = [*GOALS, "keyword", "anomaly"]
# The least that two threads gain.
THREAD_GOALS = {"mobilenet_v2": 1.6}
POOL = HERE.parent.parent / "examples/threads/pthread_pool.c"


def shared_library(bench: Bench, folder: pathlib.Path, target: str, threads: int) -> pathlib.Path:
    """The library as it ships, with the example's threads. Its report lies beside it."""
    out = bench.scratch / f"{folder.name}-{target}-{threads}"
    flags = [f"--target={target}", f"--threads={threads}"]
    run_model(bench, folder, *flags)
    out.mkdir()
    report = f"--report={out}/report.json"
    bench.sluice("compile", folder / "model.tflite", *flags, "--name=model", "-o", out, report)
    archive: list[Argument] = ["-Wl,--whole-archive", out / "libmodel.a", "-Wl,--no-whole-archive"]
    measure("cc", "-O2", "-shared", "-fPIC", "-pthread", POOL, *archive, "-o", out / "model.so")
    return out / "model.so"


def run(bench: Bench) -> None:
    if bench.shared is None:
        bench.skip("cpu")
        return
    counts = [1, 2] if len(os.sched_getaffinity(0)) > 1 else [1]
    native = next(line for line in bench.sluice("targets").output.splitlines() if "native" in line)
    rows = []
    for name in filter(bench.wants, MODELS):
        folder = bench.shared / "models" / name
        results = bench.scratch / "times.json"
        libraries = [shared_library(bench, folder, "native", count) for count in counts]
        race: list[Argument] = ["-B", HERE / "cpu_race.py", folder, results, *libraries]
        measure(*([bench.peers, *race, "--peers"] if bench.peers else [sys.executable, *race]))
        times = json.loads(results.read_text())
        for count in counts:
            own = times[f"sluice {count}"]["microseconds"]
            gain = times["sluice 1"]["microseconds"] / own
            row = [name, count, f"{own:,.1f}", f"{gain:.2f}" if count > 1 else ""]
            if count > 1 and name in THREAD_GOALS:
                bench.at_least(f"{name}'s gain from two threads", gain, THREAD_GOALS[name])
            for peer in ("xnnpack", "onnxruntime") if bench.peers else ():
                theirs = times[f"{peer} {count}"]
                ratio = own / theirs["microseconds"]
                row += [f"{theirs['microseconds']:,.1f}", f"{ratio:.2f}", theirs["differing"]]
                if peer == "xnnpack" and count == 1 and name in GOALS:
                    bench.at_most(f"{name}'s time over XNNPACK's", ratio, GOALS[name])
            rows.append(row)
    header = ["Model", "Threads", "Sluice", "Gain"]
    for peer in ("XNNPACK", "ONNX Runtime") if bench.peers else ():
        header += [peer, "Sluice over it", "Its outputs that differ"]
    print_table(f"Measured microseconds a call, on {native.split()[-1]}", header, rows)
