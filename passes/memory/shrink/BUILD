load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "shrink",
    srcs = [
        "arrange.cc",
        "arrange.h",
        "bands.cc",
        "bands.h",
        "reorder.cc",
        "reorder.h",
        "shrink.cc",
        "steps.cc",
        "steps.h",
    ],
    hdrs = ["shrink.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "shrink_test",
    srcs = ["shrink_test.cc"],
    deps = [
        ":shrink",
        "//core/check:for_tests",
        "//core/interp:for_tests",
        "//core/ir:text",
        "//passes/memory/plan",
        "//third_party:absl",
    ],
)
