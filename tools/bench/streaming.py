"""A hand-written loop whose copies and compute take equal time, so pipelining can halve it."""

from tools.bench.harness import HERE, Bench, print_table


def run(bench: Bench) -> None:
    command = ["run", str(HERE / "streaming.sir"), "--target=hexagon-v68"]
    command.append(f"--link={HERE / 'streaming.c'}")
    plain = bench.report(*command, "--no-pipeline")["run"]
    pipelined = bench.report(*command)["run"]
    bench.at_least("the streaming loop's speed-up", plain["cycles"] / pipelined["cycles"], 1.9)
    print_table(
        "A streaming loop on hexagon-v68: 256 tiles of 16 KiB, in modelled cycles",
        ["", "Cycles", "Packets", "DMA busy", "DMA stalls", "Cache misses", "Speed-up"],
        [
            [name]
            + [
                f"{run[field]:,}"
                for field in (
                    "cycles",
                    "packets",
                    "dma_busy_cycles",
                    "dma_stall_cycles",
                    "cache_miss_cycles",
                )
            ]
            + [f"{plain['cycles'] / run['cycles']:.2f}"]
            for name, run in (("--no-pipeline", plain), ("Sluice", pipelined))
        ],
    )
