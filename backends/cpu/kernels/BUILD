load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

# What the kernels are specialised for.
sluice_library(
    name = "constants",
    hdrs = ["constants.h"],
    visibility = ["//backends/cpu/select:__pkg__"],
    deps = ["//backends/portable:constants"],
)

# The triple, the bytes of a vector, and the instruction set.
FAMILIES = {
    "avx2": (
        "x86_64-unknown-linux-gnu",
        32,
        ["-march=x86-64-v3"],
    ),
    "neon": (
        "aarch64-unknown-linux-gnu",
        16,
        ["-march=armv8.2-a+dotprod"],
    ),
    "vnni": (
        "x86_64-unknown-linux-gnu",
        64,
        [
            "-march=x86-64-v4",
            "-mavx512vnni",
        ],
    ),
}

[
    (
        sluice_bitcode(
            name = family + "_kernels",
            srcs = glob(["*.cc"]),
            hdrs = glob(["*.h"]) + ["//backends/portable:kernel_headers"],
            copts = flags + [
                "-DSLUICE_FAMILY=" + family,
                "-DSLUICE_VECTOR_BYTES={}".format(vector_bytes),
                "-fPIC",
            ],
            triple = triple,
        ),
        sluice_embed(
            name = family + "_bitcode",
            src = ":{}_kernels".format(family),
            symbol = family.capitalize() + "KernelBitcode",
            visibility = ["//plugins/cpu:__pkg__"],
        ),
    )
    for family, (triple, vector_bytes, flags) in FAMILIES.items()
]
