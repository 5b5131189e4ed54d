load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

package(default_visibility = [
    "//backends/hexagon:__subpackages__",
    "//plugins:__subpackages__",
])

sluice_library(
    name = "ring",
    hdrs = ["ring.h"],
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
)
