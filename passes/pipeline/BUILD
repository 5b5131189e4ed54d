load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "pipeline",
    srcs = [
        "expand.cc",
        "expand.h",
        "hazards.cc",
        "hazards.h",
        "insert_waits.cc",
        "marks.cc",
        "marks.h",
        "pipeline.cc",
        "prefetch.cc",
        "step_plan.cc",
        "step_plan.h",
        "versions.cc",
        "versions.h",
    ],
    hdrs = [
        "insert_waits.h",
        "pipeline.h",
        "prefetch.h",
    ],
    visibility = [
        "//plugins:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//core/analysis",
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//third_party:absl",
    ],
)
