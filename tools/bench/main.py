"""Measures Sluice against its goals and its peers. The exit status is 1 if it misses one."""

import argparse
import os
import pathlib
import sys
import tempfile
from collections.abc import Callable

from tools.bench import (
    capacity,
    cortex_m,
    cpu,
    gpu,
    layers,
    memory,
    models,
    packing,
    pipelining,
    proof,
    streaming,
    threads,
)
from tools.bench.harness import Bench, Failure

SECTIONS: dict[str, Callable[[Bench], None]] = {
    "models": models.run,
    "capacity": capacity.run,
    "threads": threads.run,
    "layers": layers.run,
    "cortex-m": cortex_m.run,
    "cpu": cpu.run,
    "streaming": streaming.run,
    "pipelining": pipelining.run,
    "proof": proof.run,
    "memory": memory.run,
    "packing": packing.run,
    "gpu": gpu.run,
}
# The section `gpu` only writes a folder, which another machine measures.
DEFAULT_SECTIONS = [name for name in SECTIONS if name != "gpu"]


def path_from(variable: str) -> pathlib.Path | None:
    value = os.environ.get(variable)
    return pathlib.Path(value).absolute() if value else None


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--no-peers", action="store_true", help="measure only Sluice")
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help="one model, layer or problem"
    )
    parser.add_argument(
        "--folder",
        metavar="DIR",
        help="where gpu writes; by default dist/gpu-bench, in the checkout",
    )
    arguments = parser.parse_args()
    for section in arguments.sections:
        if section not in SECTIONS:
            parser.error(f"no section is called '{section}'; there are: {', '.join(SECTIONS)}")
    if arguments.folder and "gpu" not in arguments.sections:
        parser.error("--folder is for the section gpu")
    tool = path_from("SLUICE")
    if tool is None:
        parser.error("SLUICE names no tool; start this through ./dev bench")
    # Bazel starts this among its runfiles, and says where the checkout is.
    checkout = path_from("BUILD_WORKSPACE_DIRECTORY") or pathlib.Path.cwd()

    with tempfile.TemporaryDirectory(prefix="sluice-bench-") as scratch:
        bench = Bench(
            tool=tool,
            scratch=pathlib.Path(scratch),
            shared=path_from("SLUICE_SHARED"),
            peers=None if arguments.no_peers else path_from("SLUICE_PEERS_PYTHON"),
            gpu_folder=checkout / (arguments.folder or "dist/gpu-bench"),
            only=arguments.only,
        )
        for section in arguments.sections or DEFAULT_SECTIONS:
            try:
                SECTIONS[section](bench)
            except Failure as failure:
                bench.goal(False, f"{section} failed: {failure}")
    if bench.goals:
        print(f"\n{bench.goals - len(bench.missed)} of {bench.goals} goals met.")
    for text in bench.missed:
        print(f"  missed: {text}")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
