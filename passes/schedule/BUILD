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
        "//plugins/schedule:__pkg__",
        "//tools/random_programs:__pkg__",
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
