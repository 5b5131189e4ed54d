load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "portable",
    srcs = ["plugin.cc"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//backends/portable:bitcode",
        "//backends/portable:select",
        "//plugins/sdk",
    ],
)
