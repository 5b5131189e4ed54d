load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "tile",
    srcs = [
        "buffers.cc",
        "buffers.h",
        "bundle.cc",
        "bundle.h",
        "cache.cc",
        "cache.h",
        "loops.cc",
        "loops.h",
        "plan.cc",
        "plan.h",
        "residency.cc",
        "residency.h",
        "tile.cc",
    ],
    hdrs = ["tile.h"],
    visibility = ["//plugins/tile:__pkg__"],
    deps = [
        "//core/ir",
        "//core/pass",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "tile_test",
    size = "small",
    srcs = ["tile_test.cc"],
    deps = [
        ":tile",
        "//core/check:for_tests",
        "//core/interp:for_tests",
        "//core/ir",
        "//core/ir:text",
        "//third_party:absl",
    ],
)
