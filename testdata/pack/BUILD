load("//tools/bazel:golden.bzl", "sluice_golden_test")

filegroup(
    name = "problems",
    srcs = glob(["*.csv"]),
    visibility = ["//passes/memory/pack:__pkg__"],
)

sluice_golden_test(
    name = "golden",
    srcs = ["pack.txt"],
    data = [":problems"],
)
