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
        "walk.cc",
    ],
    hdrs = [
        "buffers.h",
        "cost.h",
        "dependences.h",
        "footprint.h",
        "schedule.h",
        "scope.h",
        "solver.h",
        "walk.h",
    ],
    visibility = [
        "//passes:__subpackages__",
    ],
    deps = [
        "//core/ir",
        "//core/ir:text",
        "//core/target",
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
