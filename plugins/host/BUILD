load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "host",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//backends/host:run",
        "//passes/dma:application",
        "//plugins/sdk",
    ],
)
