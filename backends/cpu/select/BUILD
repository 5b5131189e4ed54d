load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "family",
    srcs = ["family.cc"],
    hdrs = ["family.h"],
    visibility = [
        "//backends/cpu:__subpackages__",
        "//plugins/cpu:__pkg__",
    ],
    deps = [
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "select",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "family.*",
            "select.h",
        ],
    ),
    hdrs = ["select.h"],
    visibility = ["//plugins/cpu:__pkg__"],
    deps = [
        ":family",
        "//backends/cpu/kernels:constants",
        "//backends/portable:constants",
        "//backends/portable:select",
        "//core/ir",
        "//core/pass",
        "//core/tensor",
        "//third_party:absl",
    ],
)
