"""Compiles one layer with Halide: halide_peer.py LAYER SCHEDULE OBJECT.

The schedules follow those of Halide's own TensorFlow Lite interpreter, hannk: a block of
accumulators across pixels, with vectors across output channels. Weights come repacked, and the
input's zero point comes folded into the biases, as in Sluice.
"""

import subprocess
import sys
from typing import Any

import halide as hl

from tools.bench.harness import HERE
from tools.bench.layer_shapes import LAYERS, OUTPUT_ZERO_POINT, OUTPUTS, SIDE, Layer

TARGET = "hexagon-32-noos-hvx-hvx_v68-no_runtime-no_asserts-no_bounds_query"

c, x, y, xo, yo = (hl.Var(name) for name in ("c", "x", "y", "xo", "yo"))


def fix_shape(buffer: Any, shape: list[int]) -> Any:
    stride = 1
    for d, extent in enumerate(shape):
        buffer.dim(d).set_bounds(0, extent).set_stride(stride)
        stride *= extent
    buffer.set_host_alignment(128)
    return buffer


def array(name: str, element: Any, shape: list[int]) -> Any:
    return fix_shape(hl.ImageParam(element, len(shape), name), shape)


def requantised(total: Any, table: Any) -> Any:
    """Negative results are clamped, so it does not matter which way their ties go."""
    high = hl.rounding_mul_shift_right(total, table[c, 1], hl.u32(31))
    twice = high >> hl.u32(table[c, 2] & 31)
    halves = hl.saturating_cast(hl.Int(16), twice)
    return hl.saturating_cast(
        hl.Int(8), hl.rounding_halving_add(halves, hl.i16(2 * OUTPUT_ZERO_POINT))
    )


def convolution(layer: Layer, image: Any, table: Any, output: Any, schedule: list[int]) -> Any:
    """The fast vrmpy takes unsigned vectors, so weights are 128 too high, and inputs make up."""
    pixels, unroll = schedule
    quads, taps = layer.channels // 4, layer.taps
    weights = array("weights", hl.UInt(8), [4, OUTPUTS, quads, taps, taps])

    pixel_sum, window_sum, total = hl.Func("pixel_sum"), hl.Func("window_sum"), hl.Func("total")
    k = hl.RDom([(0, layer.channels)])
    pixel_sum[x, y] = 0
    pixel_sum[x, y] += hl.i32(image[k.x, x, y])
    window_sum[x, y] = sum(pixel_sum[x + i, y + j] for j in range(taps) for i in range(taps))
    r = hl.RDom([(0, 4), (0, quads), (0, taps), (0, taps)])
    total[c, x, y] = table[c, 0] - 128 * window_sum[x, y]
    total[c, x, y] += hl.i32(
        hl.widening_mul(weights[r.x, c, r.y, r.z, r.w], image[4 * r.y + r.x, x + r.z, y + r.w])
    )
    output[c, x, y] = requantised(total[c, x, y], table)

    outer, inner = hl.RVar("outer"), hl.RVar("inner")
    output.split(x, xo, x, pixels).vectorize(c).unroll(x)
    total.compute_at(output, xo).store_in(hl.MemoryType.Register)
    total.vectorize(c, 32).unroll(c).unroll(x)
    update = total.update().split(r.y, outer, inner, unroll)
    update.reorder(r.x, c, x, inner, outer, r.z, r.w).vectorize(c, 32).unroll(c).unroll(x)
    update.unroll(inner).atomic().vectorize(r.x)
    pixel_sum.store_root().compute_at(output, y).store_in(hl.MemoryType.Stack)
    pixel_sum.update().atomic().vectorize(k.x)
    return weights


def depthwise(layer: Layer, image: Any, table: Any, output: Any, schedule: list[int]) -> Any:
    """`group` taps are summed at once: 1, 2 in 16 bits, or 4 by vrmpy, one of them weighing 0."""
    pixels, group = schedule
    taps = layer.taps
    total = hl.Func("total")
    if group == 4:
        weights = array("weights", hl.Int(8), [4, OUTPUTS, taps])
        q, quads = hl.Var("q"), hl.Func("quads")
        quads[q, c, x, y] = hl.mux(q, [image[c, x + min(i, taps - 1), y] for i in range(4)])
        r = hl.RDom([(0, 4), (0, taps)])
        total[c, x, y] = table[c, 0]
        total[c, x, y] += hl.i32(hl.widening_mul(weights[r.x, c, r.y], quads[r.x, c, x, y + r.y]))
        total.compute_at(output, y).vectorize(c, 32).unroll(c).unroll(x)
        update = total.update().reorder(r.x, c, x, r.y).vectorize(c, 32).unroll(c).unroll(x)
        update.unroll(r.y).atomic().vectorize(r.x)
        quads.store_at(output, xo).compute_at(output, y).store_in(hl.MemoryType.Stack)
        quads.fold_storage(y, 4).bound(q, 0, 4).unroll(q).vectorize(c).unroll(x)
    else:
        weights = array("weights", hl.Int(8), [OUTPUTS, taps, taps])
        pairs = [
            (weights[c, i, j], image[c, x + i, y + j]) for j in range(taps) for i in range(taps)
        ]
        narrow = [hl.widening_mul(a, b) for a, b in pairs]
        terms = [hl.widening_mul(hl.i16(a), hl.i16(b)) for a, b in pairs]
        if group == 2:
            terms = [hl.i32(sum(narrow[i : i + 2])) for i in range(0, len(narrow), 2)]
        total[c, x, y] = sum(terms, table[c, 0])
    output[c, x, y] = requantised(total[c, x, y], table)
    output.split(x, xo, x, pixels).reorder(c, x, y, xo).vectorize(c).unroll(x)
    return weights


def link(pipeline: str, path: str) -> None:
    """Adds the glue, and drops the parts of Halide's runtime that need an operating system."""
    glue = path + ".glue"
    flags = ["--target=hexagon-unknown-linux-musl", "-mv68", "-G0", "-O2", "-ffreestanding"]
    subprocess.run(["clang-22", *flags, "-c", HERE / "halide_glue.c", "-o", glue], check=True)
    keep = ["--relocatable", "--gc-sections", "--undefined=layer"]
    subprocess.run(["ld.lld-22", *keep, glue, pipeline, "-o", path], check=True)


def main() -> None:
    name, schedule, path = sys.argv[1:]
    layer = LAYERS[name]
    image = array("image", hl.Int(8), [layer.channels, layer.input_side, layer.input_side])
    table = array("table", hl.Int(32), [OUTPUTS, 3])  # Biases, multipliers and right shifts less 1.
    output = hl.Func("output")
    define = depthwise if layer.depthwise else convolution
    weights = define(layer, image, table, output, [int(size) for size in schedule.split("x")])
    output.bound(c, 0, OUTPUTS).bound(x, 0, SIDE).bound(y, 0, SIDE)
    fix_shape(output.output_buffer(), [OUTPUTS, SIDE, SIDE])
    whole = path + ".whole"
    output.compile_to_object(whole, [image, weights, table], "halide_layer", hl.Target(TARGET))
    link(whole, path)


if __name__ == "__main__":
    main()
