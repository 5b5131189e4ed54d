load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "fuse",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//passes/fuse",
        "//plugins/sdk",
    ],
)
