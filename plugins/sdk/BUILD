load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

package(default_visibility = ["//visibility:public"])

# Each target names the headers of its dependencies that it offers, for users with `layering_check`.

sluice_library(
    name = "sdk",
    srcs = ["entry.cc"],
    hdrs = ["plugin.h"],
    textual_hdrs = [
        "//core/ir:sdk_headers",
        "//core/pass:sdk_headers",
        "//core/support:system.h",
        "//core/target:target.h",
    ],
    deps = [
        "//core/ir",
        "//core/pass",
        "//core/pass:backend",
        "//core/pass:packing",
        "//core/support:system",
        "//core/target",
        "//plugins/api",
        "//plugins/codec",
        "//third_party:absl",
    ],
)

# The tensor operators as structs, and the portable kernels to fall back on.
sluice_library(
    name = "select",
    textual_hdrs = [
        "//backends/portable:sdk_headers",
        "//core/tensor:sdk_headers",
    ],
    deps = [
        "//backends/portable:bitcode",
        "//backends/portable:select",
        "//core/tensor",
    ],
)

# Parses, prints and verifies IR, for a pass's unit test.
alias(
    name = "text",
    actual = "//core/ir:text",
)

# "passes/dma/lower.h": lowers copies for an engine that runs descriptors in order.
alias(
    name = "dma",
    actual = "//passes/dma",
)

# "backends/host/run.h": runs a library on this machine.
alias(
    name = "native_run",
    actual = "//backends/host:run",
)

sluice_test(
    name = "sdk_test",
    srcs = ["sdk_test.cc"],
    visibility = ["//visibility:private"],
    deps = [
        ":select",
        ":text",
    ],
)
