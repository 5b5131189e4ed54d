load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "tile",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//passes/planner",
        "//plugins/sdk",
    ],
)
