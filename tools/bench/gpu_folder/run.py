"""Checks Sluice's CUDA examples against PyTorch, and times them beside cuBLAS and Triton."""

import argparse
import ctypes
import dataclasses
import functools
import json
import os
import pathlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn


def give_up(reason: str) -> NoReturn:
    print(f"run.py: {reason}", file=sys.stderr)
    sys.exit(2)


try:
    import torch
    import triton
    import triton.language as tl
    from triton.runtime.errors import OutOfResources
    from triton.testing import do_bench
    from triton.tools.tensor_descriptor import TensorDescriptor
except ImportError as error:
    give_up(f"{error}; run `pip install -r requirements.txt`")

HERE = pathlib.Path(__file__).absolute().parent
DEVICE = "cuda"

MATMUL_SIZES = (2048, 4096, 8192)
MATMUL_GOALS = {4096: 0.95, 8192: 0.95}  # Shares of the best Triton's speed.
STREAM_ELEMENTS = 2**27
STREAM_GOAL = 0.90  # A share of the copy's speed.


class Failure(Exception):
    """A launch failed, or gave a wrong result."""


@dataclasses.dataclass
class Library:
    """An entry of libraries.json."""

    file: str
    example: str
    depth: int | None
    shared_bytes: int

    @functools.cached_property
    def entry(self) -> Callable[..., int]:
        ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)  # It defines what the library leaves open.
        function = ctypes.CDLL(str(HERE / self.file))[f"{self.example}_launch"]
        function.argtypes = [ctypes.c_void_p] * 4
        function.restype = ctypes.c_int32
        return function

    def launch(
        self, sizes: Sequence[int], inputs: Sequence[torch.Tensor], out: torch.Tensor
    ) -> None:
        """Queues a run on PyTorch's stream. Every field of the generated structs is a word."""
        words = [*sizes, *(tensor.data_ptr() for tensor in inputs)]
        status = self.entry(
            (ctypes.c_int64 * len(words))(*words),
            (ctypes.c_int64 * 1)(out.data_ptr()),
            None,
            torch.cuda.current_stream().cuda_stream,
        )
        if status != 0:
            raise Failure(f"{self.file} returned {status} for the sizes {sizes}")


# Checks. The expected results are exact and come from the CPU, so that the sanitizer sees little
# but Sluice's kernels.

Case = tuple[Sequence[int], list[torch.Tensor], torch.Tensor]  # Sizes, inputs, expected result.


def integers(limit: int, *shape: int) -> torch.Tensor:
    return torch.randint(-limit, limit + 1, shape).float()


def matmul_cases() -> Iterator[Case]:
    whole = [(128, 128, 64), (256, 384, 1024)]
    ragged = [(200, 136, 328), (1100, 130, 72), (129, 131, 203), (1, 1, 1)]
    for m, n, k in [*whole, *ragged, (5, 7, 0), (0, 7, 5), (7, 0, 5)]:
        a, b = integers(4, m, k), integers(4, n, k)
        yield (m, n, k), [a.bfloat16(), b.bfloat16()], (a @ b.T).bfloat16()


def gather_cases() -> Iterator[Case]:
    for rows, width, n in [(500, 2048, 256), (50, 1096, 37), (9, 1031, 19), (1, 1, 1), (3, 8, 0)]:
        table = integers(1000, rows, width)
        indices = torch.randint(-3, rows + 3, (n,))
        yield (rows, width, n), [table.half(), indices.int()], table[indices.clamp(0, rows - 1)]


def stencil_cases() -> Iterator[Case]:
    for height, width in [(512, 512), (150, 300), (131, 259), (1, 1), (0, 5)]:
        image = blurred = integers(1000, height, width)
        for axis, size in enumerate(image.shape):
            before = blurred.index_select(axis, (torch.arange(size) - 1).clamp(min=0))
            after = blurred.index_select(axis, (torch.arange(size) + 1).clamp(max=size - 1))
            blurred = (before + 2 * blurred + after) / 4
        yield (height, width), [image], blurred


def stream_cases() -> Iterator[Case]:
    for n in (2**20, 100_003, 2049, 1, 0):
        x = integers(1000, n)
        yield (n,), [x], 2 * x + 1


CASES = {
    "matmul": matmul_cases,
    "gather": gather_cases,
    "stencil": stencil_cases,
    "stream": stream_cases,
}


def check(library: Library) -> None:
    for sizes, inputs, expected in CASES[library.example]():
        on_device = [tensor.to(DEVICE) for tensor in inputs]
        out = torch.full_like(expected, float("nan")).to(DEVICE)
        library.launch(sizes, on_device, out)
        if wrong := int((out.cpu() != expected).sum()):
            raise Failure(f"{library.file} gets {wrong} elements wrong for the sizes {sizes}")
    print(f"- {library.file} agrees with PyTorch.", flush=True)


def sanitize() -> None:
    program = shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )
    if program is None:
        print("- **Skipped** memcheck and racecheck: compute-sanitizer is not installed.")
        return
    for tool in ("memcheck", "racecheck"):
        result = subprocess.run(
            [program, "--tool", tool, "--error-exitcode", "1", sys.executable, __file__, "--check"],
            # Inside one of PyTorch's cached blocks, an overrun would go unseen.
            env=os.environ | {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            raise Failure(f"{tool} failed (--no-sanitizer skips it):\n{result.stdout}")
        print(f"- {tool} finds no error.", flush=True)


# Triton's multiply. It is only timed at multiples of its tiles, so it pays for no masks.


@triton.jit
def tile_corner(size: tl.tensor, ROWS: tl.constexpr, COLUMNS: tl.constexpr) -> tuple[int, int]:
    """Blocks go down bands of 8 tiles, as in matmul.sir."""
    block = tl.program_id(0)
    across = size // COLUMNS
    return (block // (8 * across) * 8 + block % 8) * ROWS, block // 8 % across * COLUMNS


@triton.jit
def multiply_by_pointers(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    size: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    top, left = tile_corner(size, ROWS, COLUMNS)
    i = top + tl.arange(0, ROWS)[:, None]
    j = left + tl.arange(0, COLUMNS)[None, :]
    a_tile = a + i * size + tl.arange(0, DEPTH)[None, :]
    b_tile = b + j * size + tl.arange(0, DEPTH)[:, None]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(0, size, DEPTH):
        total = tl.dot(tl.load(a_tile), tl.load(b_tile), total)
        a_tile += DEPTH
        b_tile += DEPTH
    tl.store(c + i * size + j, total.to(c.dtype.element_ty))


@triton.jit
def multiply_by_tma(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    size: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    top, left = tile_corner(size, ROWS, COLUMNS)
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for p in range(0, size, DEPTH):
        total = tl.dot(a.load([top, p]), b.load([left, p]).T, total)
    c.store([top, left], total.to(c.dtype))


# A tile's rows, columns and depth; stages; warps.
TRITON_CONFIGURATIONS = [
    (128, 256, 64, 3, 8),
    (128, 256, 64, 4, 8),
    (256, 128, 64, 3, 8),
    (256, 128, 64, 4, 8),
    (128, 256, 32, 4, 8),
    (128, 128, 64, 3, 4),
    (128, 128, 64, 4, 4),
    (128, 128, 64, 4, 8),
    (128, 128, 32, 4, 4),
    (128, 128, 32, 5, 4),
    (64, 256, 32, 4, 4),
    (64, 128, 64, 4, 4),
]


def triton_multiplies(
    a: torch.Tensor, b: torch.Tensor, c: torch.Tensor
) -> Iterator[tuple[str, Callable[[], object]]]:
    size = len(a)
    for rows, columns, depth, stages, warps in TRITON_CONFIGURATIONS:
        name = f"{rows}x{columns}x{depth}, {stages} stages, {warps} warps"
        grid = (size // rows * (size // columns),)
        shape = (size, rows, columns, depth)
        options = {"num_stages": stages, "num_warps": warps}
        yield name, functools.partial(multiply_by_pointers[grid], a, b, c, *shape, **options)
        if torch.cuda.get_device_capability() >= (9, 0):
            tiles = [(a, [rows, depth]), (b, [columns, depth]), (c, [rows, columns])]
            maps = [TensorDescriptor.from_tensor(tensor, tile) for tensor, tile in tiles]
            yield f"{name}, TMA", functools.partial(multiply_by_tma[grid], *maps, *shape, **options)


# Timing.


def seconds(
    name: str, work: Callable[[], object], out: torch.Tensor, expected: torch.Tensor, slack: float
) -> float:
    """Times work that must leave `expected` in `out`, to within `slack` in each element."""
    out.fill_(float("nan"))
    work()
    if not torch.allclose(out, expected, rtol=0, atol=slack):
        raise Failure(f"{name} gives a wrong result for the shape {list(out.shape)}")
    return do_bench(work, return_mode="median") / 1000


def print_table(title: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"\n## {title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |", flush=True)


def time_matmul(libraries: Sequence[Library], size: int) -> tuple[dict[str, str], float]:
    """A column of the table, and Sluice's speed as a share of Triton's."""
    a, b, c = torch.randn(3, size, size, dtype=torch.bfloat16, device=DEVICE)
    expected = a @ b.T
    # The order of summation may move a result by a step or two of bf16.
    slack = float(expected.abs().max()) / 64

    def teraflops(name: str, work: Callable[[], object]) -> float:
        return 2 * size**3 / seconds(name, work, c, expected, slack) / 1e12

    cublas = teraflops("cuBLAS", lambda: torch.matmul(a, b.T, out=c))
    peers = {}
    for name, work in triton_multiplies(a, b, c):
        try:
            peers[name] = teraflops(f"Triton ({name})", work)
        except OutOfResources:
            continue
    ours = {
        library.depth: teraflops(
            library.file, functools.partial(library.launch, [size] * 3, [a, b], c)
        )
        for library in libraries
    }
    best_peer = max(peers, key=lambda name: peers[name])
    best = max(ours.values())
    column = {
        "cuBLAS": f"{cublas:.1f}",
        "Triton, best configuration": f"{peers[best_peer]:.1f}",
        "which is": f"{best_peer} (of {len(peers)})",
        **{f"Sluice, depth {depth}": f"{speed:.1f}" for depth, speed in ours.items()},
        "Best depth against depth 1": f"{best / ours[1]:.2f}x",
        "Best depth against cuBLAS": f"{best / cublas:.1%}",
        "Best depth against Triton": f"{best / peers[best_peer]:.1%}",
    }
    return column, best / peers[best_peer]


def time_stream(library: Library) -> tuple[dict[str, str], float]:
    """A column of the table, and Sluice's speed as a share of the copy's."""
    x = torch.randn(STREAM_ELEMENTS, device=DEVICE)
    y = torch.empty_like(x)
    copy = seconds("the copy", lambda: y.copy_(x), y, x, 0)
    ours = seconds(library.file, lambda: library.launch([len(x)], [x], y), y, 2 * x + 1, 0)
    gigabytes = 2 * x.nbytes / 1e9
    column = {
        "Device-to-device copy": f"{gigabytes / copy:,.0f}",
        "Sluice": f"{gigabytes / ours:,.0f}",
        "Sluice against the copy": f"{copy / ours:.1%}",
    }
    return column, copy / ours


def time_all(libraries: Sequence[Library]) -> bool:
    """Prints the tables, and says whether every goal is met."""
    goals = []
    columns = {}
    multiplies = [library for library in libraries if library.example == "matmul"]
    for size in MATMUL_SIZES:
        columns[str(size)], share = time_matmul(multiplies, size)
        if size in MATMUL_GOALS:
            goals.append((f"the multiply at {size}, against Triton", share, MATMUL_GOALS[size]))
    print_table("A square bf16 multiply, in TFLOP/s", columns)

    column, share = time_stream(next(each for each in libraries if each.example == "stream"))
    goals.append(("the stream, against the copy", share, STREAM_GOAL))
    print_table("Streaming, in GB/s read and written", {f"{STREAM_ELEMENTS >> 18} MiB": column})

    print("\n## Goals\n")
    for what, share, least in goals:
        verdict = "Met" if share >= least else "**Missed**"
        print(f"- {verdict}: {what}, is {share:.1%}; the goal is {least:.0%}.")
    return all(share >= least for _, share, least in goals)


def usable_libraries() -> list[Library]:
    if not torch.cuda.is_available():
        give_up(f"PyTorch {torch.__version__} finds no NVIDIA GPU; `nvidia-smi` may say why")
    gpu = torch.cuda.get_device_properties(0)
    if gpu.major < 8:
        give_up(f"{gpu.name} has compute capability {gpu.major}.{gpu.minor}; 8.0 is the least")
    torch.cuda.synchronize()  # This makes PyTorch's context current, as the libraries need.
    print(f"# {gpu.name}, PyTorch {torch.__version__}, Triton {triton.__version__}\n")
    libraries = []
    for entry in json.loads((HERE / "libraries.json").read_text()):
        library = Library(**entry)
        if library.shared_bytes <= gpu.shared_memory_per_block_optin:
            libraries.append(library)
        else:
            print(f"- **Skipped** {library.file}: it needs more shared memory than this GPU has.")
    return libraries


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only compare with PyTorch")
    parser.add_argument("--no-sanitizer", action="store_true", help="skip compute-sanitizer")
    arguments = parser.parse_args()
    libraries = usable_libraries()
    torch.manual_seed(0)
    try:
        for library in libraries:
            check(library)
        if arguments.check:
            return 0
        if not arguments.no_sanitizer:
            sanitize()
        return 0 if time_all(libraries) else 1
    except Failure as failure:
        print(f"run.py: {failure}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
