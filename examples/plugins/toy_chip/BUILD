load("@sluice//:defs.bzl", "sluice_bitcode", "sluice_embed", "sluice_golden_test", "sluice_plugin")

# Bitcode for wasm64 serves any little-endian target with 64-bit pointers.
sluice_bitcode(
    name = "runtime_bitcode",
    srcs = ["runtime.c"],
    triple = "wasm64-unknown-unknown",
)

sluice_embed(
    name = "runtime",
    src = ":runtime_bitcode",
    symbol = "ToyRuntime",
)

sluice_embed(
    name = "description",
    src = "toy.textproto",
    symbol = "ToyDescription",
)

sluice_plugin(
    name = "toy_chip",
    srcs = ["toy_chip.cc"],
    includes = ["."],  # For the headers of the two embedded files.
    visibility = ["//visibility:public"],
    deps = [
        ":description",
        ":runtime",
        "@sluice//plugins/sdk",
        "@sluice//plugins/sdk:dma",
        "@sluice//plugins/sdk:native_run",
    ],
)

sluice_golden_test(
    name = "golden_test",
    srcs = glob(["testdata/*.sir"]),
    plugins = [":toy_chip"],
)
