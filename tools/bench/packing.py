"""The packer alone, beside first fit and SuperMalloc."""

import pathlib

from tools.bench.harness import HERE, Argument, Bench, measure, print_table

MIB = 1 << 20
SECONDS = 20
RACED = [f"minimalloc_{letter}" for letter in "ACEGI"]
SOLVED = [*RACED, "tvm_deep_speech", "iree_mobilebert", "somas_resnet50"]
LARGEST = ["somas_bert_large", "iopddl_S"]


def pack(bench: Bench, problem: pathlib.Path, *flags: str) -> tuple[int, int, float]:
    """The height, the lower bound and the CPU seconds."""
    command: list[Argument] = ["pack", problem, "-o", bench.scratch / "placed.csv", *flags]
    report, usage = bench.report_and_usage(*command)
    bench.at_most(f"{problem.stem}'s time in seconds", usage.cpu_seconds, SECONDS)
    bench.at_most(f"{problem.stem}'s memory in MiB", usage.peak_bytes / MIB, 1024)
    return report["pools"][0]["used"], report["pools"][0]["lower_bound"], usage.cpu_seconds


def supermalloc(peers: pathlib.Path, problem: pathlib.Path) -> tuple[int, float]:
    usage = measure(peers, HERE / "supermalloc.py", problem, str(SECONDS))
    height, seconds = usage.output.split()[-2:]
    return int(height), float(seconds)


def gap(height: int, bound: int) -> str:
    if height == bound:
        return "0"
    share = height / bound - 1
    return f"+{share:.2%}" if share >= 1e-4 else f"+{height - bound:,} B"


def run(bench: Bench) -> None:
    if bench.shared is None:
        bench.skip("packing")
        return
    rows = []
    fitting = []
    race = []
    for problem in sorted((bench.shared / "packing").glob("*.csv")):
        name = problem.stem
        if not bench.wants(name):
            continue
        first_fit, bound, _ = pack(bench, problem, "--algorithm=greedy-size")
        height, _, seconds = pack(bench, problem)
        row = [name, f"{bound:,}", gap(first_fit, bound), gap(height, bound), f"{seconds:.2f}", ""]
        if name in SOLVED:
            bench.at_most(f"{name}'s height", height, bound)
        if name in LARGEST:
            bench.at_most(f"{name}'s gap", height - bound, (first_fit - bound) // 2)
        if name.startswith("minimalloc_"):
            fitting.append(pack(bench, problem, f"--capacity={MIB}")[2])
            row[-1] = f"{fitting[-1]:.2f}"
        if bench.peers:
            peer_height, peer_seconds = supermalloc(bench.peers, problem)
            row += [gap(peer_height, bound), f"{peer_seconds:.2f}"]
            if name in RACED:
                race.append((seconds, peer_seconds))
        rows.append(row)
    if fitting:
        bench.at_most("the mean time to fit 1 MiB", sum(fitting) / len(fitting), 1)
    if race:
        ours, theirs = map(sum, zip(*race, strict=True))
        bench.at_most("Sluice's time over SuperMalloc's", ours / theirs, 1)
    print_table(
        "Packing: the gap to the max load, and CPU seconds",
        ["Problem", "Max load", "First fit", "Sluice", "s", "s to fit 1 MiB"]
        + (["SuperMalloc", "s"] if bench.peers else []),
        rows,
    )
