"""Runs models with `sluice run` and compares their outputs with the recorded ones."""

import argparse
import random
import shlex
import subprocess
import sys
from pathlib import Path


def cases_of(model: Path) -> list[str]:
    return sorted(path.stem for path in model.glob("*.out0"))


def run_case(sluice: str, model: Path, case: str, flags: list[str]) -> str | None:
    """Returns the command and what it said, unless the outputs are as expected."""
    command = [sluice, "run", str(model / "model.tflite"), *flags]
    for flag, kind in (("input", "in"), ("expect", "out")):
        count = len(list(model.glob(f"{case}.{kind}*")))
        command += [f"--{flag}={model}/{case}.{kind}{i}" for i in range(count)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return None
    return f"{shlex.join(command)}\nexit status {result.returncode}\n{result.stderr}"


def random_flags(target: str, choose: random.Random) -> list[str]:
    """Any capacity from 4 KiB to 1 MiB, evenly on a logarithmic scale, and any order of copies."""
    flags = [f"--target={target}"]
    pool = "vtcm" if target.startswith("hexagon") else "sram" if target == "cortex-m33" else None
    if pool:
        flags.append(f"--pool={pool}:{int(2 ** choose.uniform(12, 20 if pool == 'vtcm' else 15))}")
    if pool == "vtcm":
        flags.append(f"--dma={choose.choice(['late', 'eager', 'random'])}")
    if choose.random() < 0.25:
        flags.append("--optimize=memory")
    return flags


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as generate.py writes it")
    parser.add_argument("--sluice", default="bazel-bin/dist/bin/sluice")
    parser.add_argument("--targets", default="host,hexagon-v68,cortex-m4,cortex-m55")
    parser.add_argument("--seed", type=int, default=0, help="for the capacities and other flags")
    arguments = parser.parse_args()

    models = sorted(path.parent for path in arguments.folder.glob("*/model.tflite"))
    failed = set()
    for model in models:
        for target in arguments.targets.split(","):
            choose = random.Random(f"{arguments.seed} {model.name} {target}")
            for case in cases_of(model):
                if failure := run_case(arguments.sluice, model, case, random_flags(target, choose)):
                    print(failure, flush=True)
                    failed.add(model)
                    break
    print(f"{len(models) - len(failed)} of {len(models)} models match")
    return 1 if failed or not models else 0


if __name__ == "__main__":
    sys.exit(main())
