load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "pipeline",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//passes/pipeline",
        "//plugins/sdk",
    ],
)
