load("//tools/bazel:golden.bzl", "sluice_golden_test")

filegroup(
    name = "programs",
    srcs = glob(["*.sir"]),
    visibility = ["//tools/random_programs:__pkg__"],
)

sluice_golden_test(
    name = "golden",
    srcs = glob(["*.sir"]),
)
