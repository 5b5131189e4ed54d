load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:embed.bzl", "sluice_embed")

USERS = [
    "//backends:__subpackages__",
    "//plugins:__subpackages__",
]

sluice_library(
    name = "constants",
    hdrs = [
        "kernels/constants.h",
        "kernels/formula.h",
    ],
    visibility = ["//backends:__subpackages__"],
    deps = ["//core/tensor"],
)

filegroup(
    name = "kernel_headers",
    srcs = glob(["kernels/*.h"]) + [
        "//core/tensor:fixed_point.h",
        "//core/tensor:term.h",
    ],
    visibility = ["//backends:__subpackages__"],
)

sluice_library(
    name = "select",
    srcs = [
        "emit_arithmetic.cc",
        "emit_formula.cc",
        "emit_gather.cc",
        "emit_movement.cc",
        "kernel_call.cc",
        "merge_constants.cc",
        "merge_constants.h",
        "running_sums.cc",
        "schedule.cc",
        "select.cc",
    ],
    hdrs = [
        "emit.h",
        "filter_shapes.h",
        "kernel_call.h",
        "kernels_option.h",
        "running_sums.h",
        "schedule.h",
        "select.h",
    ],
    visibility = USERS + ["//frontends/testing:__pkg__"],
    deps = [
        ":constants",
        "//core/ir",
        "//core/pass",
        "//core/tensor",
        "//third_party:absl",
    ],
)

# The code generator takes WebAssembly bitcode for any CPU whose pointers are as wide.
TRIPLES = {
    "32": "wasm32",
    "64": "wasm64",
}

[
    sluice_bitcode(
        name = "bitcode_" + bits,
        srcs = glob(["kernels/*.cc"]),
        hdrs = [":kernel_headers"],
        triple = triple,
    )
    for bits, triple in TRIPLES.items()
]

[
    sluice_embed(
        name = "kernels_" + bits,
        src = ":bitcode_" + bits,
        symbol = "PortableKernels" + bits,
    )
    for bits in TRIPLES
]

sluice_library(
    name = "bitcode",
    srcs = ["bitcode.cc"],
    hdrs = ["bitcode.h"],
    visibility = USERS,
    deps = [":kernels_" + bits for bits in TRIPLES],
)

sluice_library(
    name = "native_kernels",
    testonly = True,
    srcs = glob(["kernels/*"]),
    copts = ["-Wno-pass-failed"],  # Unspecialised, a formula's loops cannot unroll.
    deps = ["//core/tensor"],
    alwayslink = True,
)

sluice_test(
    name = "select_test",
    srcs = ["select_test.cc"],
    data = ["//testdata/models"],
    linkopts = ["-rdynamic"],
    deps = [
        ":native_kernels",
        ":select",
        "//core/interp:for_tests",
        "//core/ir",
        "//core/ir:text",
        "//frontends/tflite:import",
        "//passes/fuse",
    ],
)

filegroup(
    name = "sdk_headers",
    srcs = [
        "bitcode.h",
        "select.h",
    ],
    visibility = ["//plugins/sdk:__pkg__"],
)
