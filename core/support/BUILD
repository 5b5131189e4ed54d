load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "system",
    srcs = ["system.cc"],
    hdrs = ["system.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//core/ir",
        "//third_party:absl",
    ],
)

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
