load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "schedule",
    srcs = ["plugin.cc"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//passes/schedule",
        "//plugins/sdk",
    ],
)
