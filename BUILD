load("//tools/bazel:dist.bzl", "sluice_dist")

# The tool with its plugins and targets, in bazel-bin/dist.
sluice_dist(
    name = "sluice",
    folders = {
        "//plugins": "lib/sluice/plugins",
        "//plugins:targets": "lib/sluice/targets",
        "//plugins/api:sluice_plugin.h": "include",
        "//python:module": "lib/python3/dist-packages/sluice",
        "//python:threads.so": "lib/sluice",
    },
    tool = "//tools/cli:sluice",
    visibility = ["//visibility:public"],
)

exports_files(
    [
        "MODULE.bazel",
        "docs/cli.md",
    ],
    visibility = ["//tools/cli:__pkg__"],
)

exports_files(
    [
        "docs/onnx.md",
        "docs/operators.md",
    ],
    visibility = ["//frontends:__subpackages__"],
)
