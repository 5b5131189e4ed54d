load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_test")
load("//tools/bazel:embed.bzl", "sluice_embed")

# For the runtimes that are compiled to bitcode.
filegroup(
    name = "arithmetic",
    srcs = [
        "division.h",
        "shifts.h",
        "soft_float.h",
    ],
    visibility = ["//backends:__subpackages__"],
)

# The code generator takes WebAssembly bitcode for any target with pointers of that width.
[
    (
        sluice_bitcode(
            name = "builtins_wasm" + bits,
            srcs = ["builtins.cc"],
            hdrs = [":arithmetic"],
            triple = "wasm" + bits,
        ),
        sluice_embed(
            name = "builtins_" + bits,
            src = ":builtins_wasm" + bits,
            symbol = "ArithmeticBuiltins" + bits,
            visibility = ["//plugins/portable:__pkg__"],
        ),
    )
    for bits in [
        "32",
        "64",
    ]
]

sluice_test(
    name = "arithmetic_test",
    size = "small",
    srcs = [
        "arithmetic_test.cc",
        ":arithmetic",
    ],
)
