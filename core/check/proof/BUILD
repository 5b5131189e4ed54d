load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "proof",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["prove.h"],
    ),
    hdrs = ["prove.h"],
    visibility = ["//core/check:__pkg__"],
    deps = [
        "//core/check:common",
        "//core/check:effort",
        "//core/check/solver",
        "//core/ir",
        "//third_party:absl",
    ],
)
