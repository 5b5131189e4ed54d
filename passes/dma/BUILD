load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "dma",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    visibility = [
        "//backends:__subpackages__",
        "//plugins/sdk:__pkg__",
    ],
    deps = [
        ":split",
        "//core/ir",
        "//core/target",
        "//third_party:absl",
    ],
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
