load("//tools/bazel:cc.bzl", "sluice_library")

# For the host alone: it uses LLVM.
sluice_library(
    name = "suggest",
    srcs = ["suggest.cc"],
    hdrs = ["suggest.h"],
    visibility = [
        "//core:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//third_party:absl",
        "//third_party:llvm",
    ],
)
