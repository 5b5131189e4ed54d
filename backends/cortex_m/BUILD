load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "lower_dma",
    srcs = ["lower_dma.cc"],
    hdrs = ["lower_dma.h"],
    visibility = ["//plugins/cortex_m:__pkg__"],
    deps = [
        "//backends/cortex_m/runtime:pl081",
        "//core/ir",
        "//core/pass",
        "//passes/dma",
        "//third_party:absl",
    ],
)
