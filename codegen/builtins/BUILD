load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:embed.bzl", "sluice_embed")

# The code generator takes WebAssembly bitcode for any target with pointers of that width.
[
    (
        sluice_bitcode(
            name = "memory_wasm" + bits,
            srcs = ["memory.c"],
            triple = "wasm{}-unknown-unknown".format(bits),
        ),
        sluice_embed(
            name = "memory_" + bits,
            src = ":memory_wasm" + bits,
            symbol = "MemoryBuiltins" + bits,
            visibility = ["//codegen:__pkg__"],
        ),
    )
    for bits in [
        "32",
        "64",
    ]
]
