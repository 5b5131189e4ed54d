load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:embed.bzl", "sluice_embed")
load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_library(
    name = "dma",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    visibility = [
        "//backends:__subpackages__",
        "//plugins/sdk:__pkg__",
    ],
    deps = [
        ":callee",
        ":in_order",
        ":split",
        "//core/ir",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "application",
    srcs = ["application.cc"],
    hdrs = ["application.h"],
    visibility = [
        "//backends:__subpackages__",
        "//plugins:__subpackages__",
    ],
    deps = [
        ":address_32",
        ":address_64",
        ":callee",
        ":in_order",
        ":split",
        "//core/ir",
        "//core/pass",
        "//core/pass:backend",
        "//core/target",
        "//plugins/api",
        "//third_party:absl",
    ],
)

# The code generator takes WebAssembly bitcode for any target with pointers of that width.
[
    (
        sluice_bitcode(
            name = "address_wasm" + bits,
            srcs = ["address.cc"],
            triple = "wasm" + bits,
        ),
        sluice_embed(
            name = "address_" + bits,
            src = ":address_wasm" + bits,
            symbol = "AddressBitcode" + bits,
        ),
    )
    for bits in [
        "32",
        "64",
    ]
]

sluice_library(
    name = "in_order",
    srcs = ["in_order.cc"],
    hdrs = ["in_order.h"],
    deps = [
        ":callee",
        ":split",
        "//core/ir",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "callee",
    hdrs = ["callee.h"],
    deps = ["//core/ir"],
)

sluice_library(
    name = "split",
    srcs = ["split.cc"],
    hdrs = ["split.h"],
    visibility = ["//backends/cuda:__pkg__"],
    deps = [
        "//core/ir",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "lower_test",
    size = "small",
    srcs = ["lower_test.cc"],
    deps = [
        ":dma",
        "//core/interp:for_tests",
        "//core/ir:text",
        "//third_party:absl",
    ],
)

sluice_python_test(
    name = "application_test",
    src = "application_test.py",
    data = [
        "//:sluice",
        "//examples:new_chip_sources",
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
