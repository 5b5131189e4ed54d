"""How long the pipelining passes and the checker take on large programs."""

from collections.abc import Callable

from tools.bench.harness import Bench, print_table

BODY_OPS = 2000
TARGET = "--target=hexagon-v68"


def separate_tiles(k: int) -> list[str]:
    """Every tile has its own buffers, and all pairs of stores must be told apart."""
    return [
        f"%x{k} = alloc i8[256] vtcm",
        f"%y{k} = alloc i8[256] vtcm",
        f"copy %a[%i, {k}] -> %x{k}",
        f"call @f(%x{k}, %y{k})",
        f"copy %y{k} -> %c[%i, {k}]",
    ]


def one_chain(k: int) -> list[str]:
    """Every call depends on the one before."""
    return [
        f"%x{k} = alloc i8[256] vtcm",
        f"copy %a[%i, {k}] -> %x{k}",
        f"call @f(%x{k}, %sum)",
        f"call @f(%sum, %x{k})",
    ]


def program(tile: Callable[[int], list[str]], trips: str) -> str:
    tiles = BODY_OPS // len(tile(0))
    array = f"i8[{trips}, {tiles}, 256] ddr"
    count = "%n: index, " if trips == "%n" else ""
    return "\n".join(
        [
            "extern @f(in i8[256], out i8[256]) {cycles = 400}",
            f"func @large({count}in %a: {array}, out %c: {array}, out %sum: i8[256] ddr) {{",
            f"for %i = 0 to {trips} {{num_stages = 3}} {{",
            *(line for k in range(tiles) for line in tile(k)),
            "}",
            "}\n",
        ]
    )


def run(bench: Bench) -> None:
    source, pipelined = bench.scratch / "large.sir", bench.scratch / "pipelined.sir"
    rows = []
    for tile in (separate_tiles, one_chain):
        for trips in ("100", "%n"):
            source.write_text(program(tile, trips))
            passes = bench.sluice(
                "opt", source, TARGET, "--passes=schedule,pipeline,prefetch,insert-waits"
            )
            name = f"{BODY_OPS:,} ops, {tile.__name__.replace('_', ' ')}, {trips} trips"
            bench.goal("copy.async" in passes.output, f"{name}: not pipelined")
            pipelined.write_text(passes.output)
            check = bench.sluice("check", pipelined, TARGET)
            bench.at_most(f"the seconds for {name}", passes.cpu_seconds + check.cpu_seconds, 5)
            rows.append([name, f"{passes.cpu_seconds:.2f}", f"{check.cpu_seconds:.2f}"])
    if bench.shared:
        name, flags = "mobilenet_v2 at 256K, from import on", [TARGET, "--pool=vtcm:256K"]
        model = bench.shared / "models" / "mobilenet_v2" / "model.tflite"
        passes = bench.sluice("compile", model, *flags, "--stop-after=plan-memory")
        pipelined.write_text(passes.output)
        check = bench.sluice("check", pipelined, *flags)
        bench.at_most("the seconds to check mobilenet_v2", check.cpu_seconds, 2)
        rows.append([name, f"{passes.cpu_seconds:.2f}", f"{check.cpu_seconds:.2f}"])
    print_table("Pipelining and checking, in CPU seconds", ["", "Passes", "Check"], rows)
