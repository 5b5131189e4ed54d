load("//tools/bazel:cc.bzl", "sluice_library")

exports_files(
    ["system.h"],
    visibility = ["//plugins/sdk:__pkg__"],
)

sluice_library(
    name = "system",
    srcs = ["system.cc"],
    hdrs = [
        "fork.h",
        "system.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        "//core/ir",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "temporary",
    srcs = ["temporary.cc"],
    hdrs = ["temporary.h"],
    visibility = [
        "//codegen:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = ["//third_party:absl"],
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
