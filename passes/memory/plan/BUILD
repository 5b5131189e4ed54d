load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "plan",
    srcs = [
        "allocations.cc",
        "allocations.h",
        "blocks.cc",
        "blocks.h",
        "choose_pools.cc",
        "choose_pools.h",
        "frames.cc",
        "frames.h",
        "load_profile.h",
        "plan_memory.cc",
        "pool_candidates.cc",
        "pool_candidates.h",
        "pool_plan.cc",
        "pool_plan.h",
    ],
    hdrs = ["plan_memory.h"],
    visibility = [
        "//passes/planner:__pkg__",
        "//plugins/memory:__pkg__",
        "//tools/random_programs:__pkg__",
    ],
    deps = [
        "//core/analysis:walk",
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//core/pass:packing",
        "//core/target",
        "//passes/memory/pack:algorithms",
        "//passes/memory/pack:solve",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "plan_memory_test",
    srcs = ["plan_memory_test.cc"],
    deps = [
        ":plan",
        "//core/interp:for_tests",
        "//core/ir",
        "//core/ir:text",
        "//third_party:absl",
    ],
)
