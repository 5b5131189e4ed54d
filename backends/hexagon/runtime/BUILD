load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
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
        "arithmetic.h",
        "ring.h",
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

sluice_test(
    name = "arithmetic_test",
    size = "small",
    srcs = [
        "arithmetic.h",
        "arithmetic_test.cc",
    ],
)
