load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "dma",
    srcs = ["lower_dma.cc"],
    hdrs = ["lower_dma.h"],
    visibility = [
        "//backends/hexagon/sim:__pkg__",
        "//plugins/hexagon:__pkg__",
    ],
    deps = [
        "//backends/hexagon/runtime:ring",
        "//core/ir",
        "//core/pass",
        "//core/target",
        "//passes/dma",
        "//third_party:absl",
    ],
)
