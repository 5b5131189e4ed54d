load("//tools/bazel:cc.bzl", "sluice_library")

package(default_visibility = ["//plugins/cuda:__pkg__"])

exports_files(
    ["cuda-sm80.textproto"],
    visibility = ["//plugins:__pkg__"],
)

sluice_library(
    name = "lower",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    deps = [
        "//backends/cuda/runtime:headers",
        "//core/analysis:walk",
        "//core/ir",
        "//core/pass",
        "//passes/dma:split",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "run",
    srcs = ["run.cc"],
    hdrs = ["run.h"],
    deps = [
        "//backends/cuda/emulator:library",
        "//backends/cuda/emulator:settings",
        "//backends/host:runner",
        "//backends/sim",
        "//core/ir",
        "//core/pass:backend",
        "//core/support:system",
        "//plugins/api",
        "//third_party:absl",
    ],
)
