load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "tile",
    srcs = ["plugin.cc"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//passes/planner",
        "//plugins/sdk",
    ],
)
