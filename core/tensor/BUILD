load("//tools/bazel:cc.bzl", "sluice_library")

exports_files(
    ["fixed_point.h"],
    visibility = ["//backends:__subpackages__"],
)

sluice_library(
    name = "tensor",
    srcs = [
        "codec.cc",
        "emitter.cc",
        "fields.h",
        "tensor.cc",
        "validate.cc",
    ],
    hdrs = [
        "codec.h",
        "emitter.h",
        "fixed_point.h",
        "tensor.h",
        "validate.h",
    ],
    visibility = [
        "//backends:__subpackages__",
        "//frontends:__subpackages__",
        "//passes/fuse:__pkg__",
        "//plugins/sdk:__pkg__",
        "//tools/driver:__pkg__",
    ],
    deps = [
        "//core/ir",
        "//third_party:absl",
    ],
)

filegroup(
    name = "sdk_headers",
    srcs = [
        "codec.h",
        "emitter.h",
        "tensor.h",
    ],
    visibility = ["//plugins/sdk:__pkg__"],
)
