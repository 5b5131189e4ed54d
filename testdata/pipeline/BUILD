load("//tools/bazel:golden.bzl", "sluice_golden_test")

sluice_golden_test(
    name = "golden",
    srcs = glob(["*.sir"]),
    data = [
        "kernels.c",
        "three_pools.textproto",
    ],
)

filegroup(
    name = "loops",
    srcs = glob(["*.sir"]),
    visibility = ["//passes/pipeline:__pkg__"],
)
