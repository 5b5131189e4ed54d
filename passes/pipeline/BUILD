load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_library(
    name = "pipeline",
    srcs = [
        "expand.cc",
        "expand.h",
        "hazards.cc",
        "hazards.h",
        "insert_barriers.cc",
        "insert_waits.cc",
        "marks.cc",
        "marks.h",
        "pipeline.cc",
        "prefetch.cc",
        "step_plan.cc",
        "step_plan.h",
        "task_loads.cc",
        "task_loads.h",
        "versions.cc",
        "versions.h",
    ],
    hdrs = [
        "insert_barriers.h",
        "insert_waits.h",
        "pipeline.h",
        "prefetch.h",
    ],
    visibility = [
        "//passes/planner:__pkg__",
        "//plugins/pipeline:__pkg__",
        "//tools/random_programs:__pkg__",
    ],
    deps = [
        "//core/analysis",
        "//core/analysis:walk",
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "pipeline_test",
    srcs = ["pipeline_test.cc"],
    data = ["//testdata/pipeline:loops"],
    deps = [
        ":pipeline",
        "//core/check:for_tests",
        "//core/interp:for_tests",
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//passes/schedule",
    ],
)

sluice_python_test(
    name = "models_test",
    src = "models_test.py",
    data = [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
