load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "tile",
    srcs = [
        "buffers.cc",
        "buffers.h",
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
