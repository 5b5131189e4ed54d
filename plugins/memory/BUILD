load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "memory",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//passes/memory/pack:algorithms",
        "//passes/memory/plan",
        "//plugins/sdk",
    ],
)
