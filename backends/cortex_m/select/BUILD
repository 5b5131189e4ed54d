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
    visibility = ["//plugins/cortex_m:__pkg__"],
    deps = [
        "//backends/cortex_m/kernels:constants",
        "//backends/portable:constants",
        "//backends/portable:select",
        "//core/ir",
        "//core/pass",
        "//core/target",
        "//core/tensor",
        "//third_party:absl",
    ],
)
