load("//tools/bazel:golden.bzl", "sluice_golden_test")

sluice_golden_test(
    name = "golden",
    srcs = glob(["*.sir"]),
)
