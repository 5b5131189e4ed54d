load("//tools/bazel:cc.bzl", "sluice_library")

package(default_visibility = ["//visibility:public"])

sluice_library(
    name = "sdk",
    srcs = ["entry.cc"],
    hdrs = ["plugin.h"],
    deps = [
        ":system",
        "//core/ir",
        "//core/pass",
        "//core/pass:backend",
        "//core/pass:packing",
        "//core/target",
        "//plugins/api",
        "//plugins/codec",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "system",
    srcs = ["system.cc"],
    hdrs = ["system.h"],
    deps = [
        "//core/ir",
        "//third_party:absl",
    ],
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
