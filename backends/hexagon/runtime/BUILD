load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

sluice_library(
    name = "ring",
    hdrs = ["ring.h"],
    visibility = ["//backends/hexagon/dma:__pkg__"],
)

sluice_bitcode(
    name = "runtime",
    srcs = [
        "builtins.cc",
        "user_dma.cc",
    ],
    hdrs = [
        "ring.h",
        "//backends/arithmetic",
        "//plugins/api:sluice_plugin.h",
    ],
    copts = [
        "-mv68",
        "-G0",
        "-fPIC",
    ],
    triple = "hexagon-unknown-linux-musl",
)

sluice_embed(
    name = "bitcode",
    src = ":runtime",
    symbol = "HexagonRuntimeBitcode",
    visibility = ["//plugins/hexagon:__pkg__"],
)
