load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "cuda",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//backends/cuda:lower",
        "//backends/cuda:run",
        "//backends/cuda/runtime:gpu_bitcode",
        "//backends/cuda/runtime:host_bitcode",
        "//backends/cuda/runtime:prelude",
        "//plugins/sdk",
        "//third_party:absl",
    ],
)
