load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "portable",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//backends/arithmetic:builtins_32",
        "//backends/arithmetic:builtins_64",
        "//backends/portable:bitcode",
        "//backends/portable:select",
        "//passes/dma:application",
        "//plugins/sdk",
        "//third_party:absl",
    ],
)
