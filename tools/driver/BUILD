load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "driver",
    srcs = [
        "input.cc",
        "lower.cc",
        "order.cc",
    ],
    hdrs = [
        "input.h",
        "lower.h",
        "order.h",
    ],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//core/check",
        "//core/ir",
        "//core/ir:text",
        "//core/pass:manager",
        "//core/pass:registry",
        "//core/support:suggest",
        "//core/support:system",
        "//core/target",
        "//frontends/tflite:import",
        "//third_party:absl",
    ],
)
