load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "schedule",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//passes/schedule",
        "//plugins/sdk",
    ],
)
