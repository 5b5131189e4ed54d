"""Runs models with `sluice run` and compares their outputs with the recorded ones."""

import argparse
import itertools
import json
import random
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


def file_of(model: Path) -> Path:
    onnx = model / "model.onnx"
    return onnx if onnx.exists() else model / "model.tflite"


def models_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if file_of(path).exists())


def about(model: Path) -> dict[str, Any]:
    path = model / "about.json"
    return json.loads(path.read_text()) if path.exists() else {}


def cases_of(model: Path) -> list[str]:
    """A stateful model has one case, of consecutive calls, whose names have spaces between."""
    names = sorted(path.stem for path in model.glob("*.out0"))
    return [" ".join(names)] if about(model).get("stateful") else names


def case_flags(model: Path, case: str) -> list[str]:
    """With these, `sluice run` fails unless it gives the expected outputs."""
    flags = []
    for call, (flag, kind) in itertools.product(case.split(), [("input", "in"), ("expect", "out")]):
        count = len(list(model.glob(f"{call}.{kind}*")))
        flags += [f"--{flag}={model}/{call}.{kind}{i}" for i in range(count)]
    bounds = about(model).get("tolerances", [])
    return flags + [f"--tolerance={each['max']},{each['mean']}" for each in bounds]


def run_case(sluice: str, model: Path, case: str, flags: list[str]) -> str | None:
    """Returns the command and what it said, unless the outputs are as expected."""
    command = [sluice, "run", str(file_of(model)), *flags, *case_flags(model, case)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return None
    return f"{shlex.join(command)}\nexit status {result.returncode}\n{result.stderr}"


def integer_bytes(sluice: str, model: Path, case: str, flags: list[str]) -> list[bytes] | None:
    """The outputs, unless some layer computes in float, which targets may round differently."""
    inputs = [flag for flag in case_flags(model, case) if flag.startswith("--input")]
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, path.name) for path in sorted(model.glob(f"{case}.out*"))]
        command = [sluice, "run", str(file_of(model)), *flags, *inputs]
        command += [f"--report={scratch}/report.json", *(f"--output={file}" for file in files)]
        subprocess.run(command, capture_output=True, check=True)
        layers = json.loads(Path(scratch, "report.json").read_text())["layers"]
        if any(layer["computes_in_float"] for layer in layers):
            return None
        return [file.read_bytes() for file in files]


def disagreement(sluice: str, model: Path, targets: list[str]) -> str | None:
    """A tolerance is for the reference's rounding. It does not let Sluice's targets differ."""
    case = cases_of(model)[0]
    first = integer_bytes(sluice, model, case, [f"--target={targets[0]}"])
    for target in targets[1:] if first is not None else []:
        if integer_bytes(sluice, model, case, [f"--target={target}"]) != first:
            return f"{model}: {target} gives other bytes than {targets[0]}"
    return None


def least_capacity(sluice: str, model: Path, flags: list[str], pool: str) -> int:
    """What the tool says would do, when the pool has a single byte."""
    command = [sluice, "run", str(file_of(model)), *flags, f"--pool={pool}:1"]
    said = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
    named = re.search(rf"--pool={pool}:(\d+)", said)
    return int(named[1]) if named else 1


def random_flags(sluice: str, model: Path, target: str, choose: random.Random) -> list[str]:
    """Either goal, any order of copies, some threads, and a capacity drawn on a logarithmic scale.

    A fast pool has 4 KiB to 1 MiB. An only pool has from the least that will do to four times that.
    """
    flags = [f"--target={target}"]
    flags += choose.choice([[], [], ["--optimize=memory"]]) + choose.choice([[], ["--io-in-pools"]])
    if not target.startswith("cortex"):
        flags += choose.choice([[], ["--threads=2"], ["--threads=3"], ["--threads=4"]])
    if target.startswith("hexagon"):
        dma = choose.choice(["late", "eager", "random"])
        return [*flags, f"--pool=vtcm:{int(2 ** choose.uniform(12, 20))}", f"--dma={dma}"]
    if target == "cortex-m33":
        return [*flags, f"--pool=sram:{int(2 ** choose.uniform(12, 15))}"]
    pool = "sram" if target.startswith("cortex") else "ram"
    times = 2 ** max(choose.uniform(-0.5, 2), 0)
    return [*flags, f"--pool={pool}:{int(least_capacity(sluice, model, flags, pool) * times)}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as generate.py or onnx_graphs.py writes it")
    parser.add_argument("--sluice", default="bazel-bin/dist/bin/sluice")
    parser.add_argument("--targets", default="host,hexagon-v68,cortex-m4,cortex-m55,native")
    parser.add_argument("--seed", type=int, default=0, help="for the capacities and other flags")
    arguments = parser.parse_args()

    models = models_in(arguments.folder)
    targets = arguments.targets.split(",")
    failed = set()
    for model in models:
        for target in targets:
            choose = random.Random(f"{arguments.seed} {model.name} {target}")
            for case in cases_of(model):
                flags = random_flags(arguments.sluice, model, target, choose)
                if failure := run_case(arguments.sluice, model, case, flags):
                    print(failure, flush=True)
                    failed.add(model)
                    break
        is_inexact = file_of(model).suffix == ".onnx" and model not in failed
        if is_inexact and (failure := disagreement(arguments.sluice, model, targets)):
            print(failure, flush=True)
            failed.add(model)
    print(f"{len(models) - len(failed)} of {len(models)} models match")
    return 1 if failed or not models else 0


if __name__ == "__main__":
    sys.exit(main())
