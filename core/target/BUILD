load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    visibility = ["//:__subpackages__"],
)
