load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

# The structs that kernels are specialised for.
sluice_library(
    name = "constants",
    hdrs = glob(
        ["*.h"],
        exclude = [
            "lane_reductions.h",
            "blocks.h",
            "hvx.h",
            "requantise.h",
            "requantise_wide.h",
            "staging.h",
            "table.h",
            "terms.h",
        ],
    ),
    visibility = ["//backends/hexagon/select:__pkg__"],
    deps = ["//backends/portable:constants"],
)

sluice_bitcode(
    name = "kernels",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]) + ["//backends/portable:kernel_headers"],
    copts = [
        "-mv68",
        "-mhvx",
        "-G0",
        "-fPIC",
    ],
    triple = "hexagon-unknown-linux-musl",
)

sluice_embed(
    name = "bitcode",
    src = ":kernels",
    symbol = "HexagonKernelBitcode",
    visibility = ["//plugins/hexagon:__pkg__"],
)
