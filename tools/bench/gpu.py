"""Writes a folder that checks and times examples/cuda on another machine, one with a GPU."""

import json
import re
import shutil
from typing import Any

from tools.bench.harness import HERE, Bench, Failure, measure, print_table

EXAMPLES = HERE.parents[1] / "examples/cuda"
MATMUL_DEPTHS = (1, 2, 3, 4)


def build(bench: Bench, example: str, depth: int | None = None) -> dict[str, Any]:
    """Compiles an example into a shared object, and describes it for run.py."""
    name = example if depth is None else f"{example}_depth{depth}"
    work = bench.scratch / name
    work.mkdir(exist_ok=True)
    text = (EXAMPLES / f"{example}.sir").read_text()
    if depth is not None:
        text, loops = re.subn(r"num_stages = \d+", f"num_stages = {depth}", text)
        if loops != 1:
            raise Failure(f"{example}.sir must state num_stages on one loop")
    source = work / f"{example}.sir"
    source.write_text(text)
    # As much as an A100 has. On a smaller GPU, run.py leaves out what does not fit.
    flags = ["--target=cuda-sm80", "--pool=shared:163K", f"--link={EXAMPLES / example}.cu"]
    report = bench.report("compile", source, *flags, "-o", work)

    # The driver's functions stay undefined, so that linking needs no CUDA.
    archive = ["-Wl,--whole-archive", str(work / f"lib{example}.a"), "-Wl,--no-whole-archive"]
    file = f"lib{name}.so"
    measure("cc", "-shared", "-Wl,-Bsymbolic", *archive, "-o", bench.gpu_folder / file)
    shared = next(pool["used"] for pool in report["pools"] if pool["name"] == "shared")
    return {"file": file, "example": example, "depth": depth, "shared_bytes": shared}


def write_folder(bench: Bench) -> list[dict[str, Any]]:
    folder = bench.gpu_folder
    folder.mkdir(parents=True, exist_ok=True)
    libraries = [build(bench, "matmul", depth) for depth in MATMUL_DEPTHS]
    libraries += [build(bench, example) for example in ("gather", "stencil", "stream")]
    (folder / "libraries.json").write_text(json.dumps(libraries, indent=2) + "\n")
    for name in ("README.md", "requirements.txt", "run.py"):
        shutil.copyfile(HERE / "gpu_folder" / name, folder / name)
    return libraries


def run(bench: Bench) -> None:
    try:
        libraries = write_folder(bench)
    except OSError as error:
        raise Failure(error) from error
    print_table(
        "Libraries for cuda-sm80",
        ["File", "Bytes of shared memory"],
        [[library["file"], f"{library['shared_bytes']:,}"] for library in libraries],
    )
    print(f"\nNothing was timed. Copy {bench.gpu_folder} to a machine with a GPU; see its README.")
