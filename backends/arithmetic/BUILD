load("//tools/bazel:cc.bzl", "sluice_test")

# For the runtimes that are compiled to bitcode.
filegroup(
    name = "arithmetic",
    srcs = [
        "division.h",
        "soft_float.h",
    ],
    visibility = ["//backends:__subpackages__"],
)

sluice_test(
    name = "arithmetic_test",
    size = "small",
    srcs = [
        "arithmetic_test.cc",
        ":arithmetic",
    ],
)
