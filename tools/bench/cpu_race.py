"""Times one model in Sluice's libraries and in its peers, which take short turns in one process.

So a busy or throttled machine slows them all alike. Each time is the median call of the best turn,
which stands for idle cores, and includes one call from Python, with the tensors in place.
"""

import argparse
import ctypes
import json
import mmap
import pathlib
import statistics
import time
from collections.abc import Callable

ROUNDS = 40
TURN_SECONDS = 0.03
# For the threads of the last contestant to stop spinning.
PAUSE_SECONDS = 0.02

Call = Callable[[], object]


def sluice_call(library: pathlib.Path, folder: pathlib.Path, threads: int) -> Call:
    report = json.loads(library.with_name("report.json").read_text())
    model = ctypes.CDLL(str(library))

    def memory(contents: bytes) -> ctypes.Array[ctypes.c_char]:
        pages = mmap.mmap(-1, len(contents), flags=mmap.MAP_PRIVATE)
        pages.write(contents)
        return (ctypes.c_char * len(contents)).from_buffer(pages)

    def struct(*fields: object) -> object:
        return (ctypes.c_void_p * len(fields))(*(ctypes.cast(f, ctypes.c_void_p) for f in fields))  # type: ignore[arg-type]

    model.StartThreads.restype = ctypes.c_void_p
    pool = model.StartThreads(threads, ctypes.c_size_t(report["task_stack_bytes"]))
    blocks = [
        memory((folder / "0.in0").read_bytes()),
        memory((folder / "0.out0").read_bytes()),
        memory(bytes(report["pools"][0]["used"])),
    ]
    structs = [*map(struct, blocks), struct(model.RunTasks, pool)]
    run = model.model_run_parallel
    if (status := run(*structs)) != 0:
        raise SystemExit(f"{library} returned {status}")
    return lambda: (run(*structs), blocks)


def race(calls: dict[str, Call]) -> dict[str, float]:
    turns: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            time.sleep(PAUSE_SECONDS)
            call()
            samples = []
            end = time.perf_counter() + TURN_SECONDS
            while time.perf_counter() < end:
                start = time.perf_counter_ns()
                call()
                samples.append(time.perf_counter_ns() - start)
            turns[name].append(statistics.median(samples))
    return {name: min(medians) / 1000 for name, medians in turns.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=pathlib.Path, help="its folder")
    parser.add_argument("results", type=pathlib.Path, help="the JSON file to write")
    parser.add_argument("libraries", type=pathlib.Path, nargs="+", help="for 1, 2, ... threads")
    parser.add_argument("--peers", action="store_true")
    arguments = parser.parse_args()

    calls: dict[str, Call] = {}
    differing: dict[str, str] = {}
    for threads, library in enumerate(arguments.libraries, start=1):
        calls[f"sluice {threads}"] = sluice_call(library, arguments.model, threads)
        if arguments.peers:
            from tools.bench.cpu_peers import PEERS  # Only their own Python has them.

            for peer, load in PEERS.items():
                name = f"{peer} {threads}"
                calls[name], differing[name] = load(arguments.model, threads)
    results = {
        name: {"microseconds": median, "differing": differing.get(name)}
        for name, median in race(calls).items()
    }
    arguments.results.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
