load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "schedule",
    srcs = [
        "loop_scheduler.cc",
        "loop_scheduler.h",
        "placer.cc",
        "placer.h",
        "remarks.cc",
        "remarks.h",
        "schedule.cc",
    ],
    hdrs = [
        "schedule.h",
    ],
    visibility = [
        "//passes/pipeline:__pkg__",
        "//passes/planner:__pkg__",
        "//plugins:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//core/analysis",
        "//core/analysis:walk",
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//third_party:absl",
    ],
)
