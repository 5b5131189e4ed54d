load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "analysis",
    srcs = [
        "buffers.cc",
        "cost.cc",
        "dependences.cc",
        "footprint.cc",
        "schedule.cc",
        "scope.cc",
        "solver.cc",
    ],
    hdrs = [
        "buffers.h",
        "cost.h",
        "dependences.h",
        "footprint.h",
        "schedule.h",
        "scope.h",
        "solver.h",
    ],
    visibility = [
        "//passes:__subpackages__",
    ],
    deps = [
        ":walk",
        "//core/ir",
        "//core/ir:text",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "walk",
    srcs = ["walk.cc"],
    hdrs = ["walk.h"],
    visibility = [
        "//backends/cuda:__pkg__",
        "//codegen:__pkg__",
        "//passes:__subpackages__",
        "//tools/report:__pkg__",
    ],
    deps = [
        "//core/ir",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "analysis_test",
    srcs = ["analysis_test.cc"],
    deps = [
        ":analysis",
        "//core/ir",
        "//core/ir:text",
    ],
)
