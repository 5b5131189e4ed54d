load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "fuse",
    srcs = ["plugin.cc"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//passes/fuse",
        "//plugins/sdk",
    ],
)
