load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "hexagon",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//backends/hexagon/dma",
        "//backends/hexagon/kernels:bitcode",
        "//backends/hexagon/runtime:bitcode",
        "//backends/hexagon/select",
        "//backends/hexagon/sim",
        "//backends/hexagon/sim:core_model",
        "//backends/portable:bitcode",
        "//backends/portable:select",
        "//plugins/sdk",
        "//third_party:absl",
    ],
)
