"""Packs a CSV file with SuperMalloc, and prints its height and its CPU seconds."""

import csv
import sys
import time

from omnimalloc.allocators.supermalloc import SupermallocAllocator
from omnimalloc.primitives.allocation import Allocation

# Its best setting here. With fewer threads it never asks for the max load outright.
THREADS = 6


def main(path: str, timeout: str) -> None:
    with open(path, newline="") as file:
        buffers = tuple(
            Allocation(index, int(row["size"]), int(row["lower"]), int(row["upper"]))
            for index, row in enumerate(csv.DictReader(file))
        )
    start = time.process_time()
    result = SupermallocAllocator(timeout=float(timeout), num_threads=THREADS).solve(buffers)
    print(result.peak, time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
