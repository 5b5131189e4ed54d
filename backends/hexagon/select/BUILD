load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "select",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["select.h"],
    ),
    hdrs = ["select.h"],
    visibility = ["//plugins:__subpackages__"],
    deps = [
        "//backends/hexagon/kernels:constants",
        "//backends/portable:select",
        "//core/ir",
        "//core/pass",
        "//core/tensor",
        "//third_party:absl",
    ],
)
