load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:schema.bzl", "sluice_proto_library")

exports_files(
    ["target.h"],
    visibility = ["//plugins/sdk:__pkg__"],
)

sluice_library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    visibility = ["//:__subpackages__"],
)

sluice_library(
    name = "common_options",
    hdrs = ["common_options.h"],
    visibility = [
        "//codegen:__pkg__",
        "//core/pass:__pkg__",
    ],
)

sluice_library(
    name = "trap_symbol",
    hdrs = ["trap_symbol.h"],
    visibility = [
        "//backends/sim:__pkg__",
        "//codegen:__pkg__",
    ],
)

# For the host alone: it uses LLVM.
sluice_library(
    name = "index_width",
    srcs = ["index_width.cc"],
    hdrs = ["index_width.h"],
    visibility = ["//core/check:__subpackages__"],
    deps = [
        ":target",
        "//third_party:llvm",
    ],
)

sluice_proto_library(
    name = "machine_proto",
    src = "machine.proto",
)

sluice_library(
    name = "description",
    srcs = [
        "description.cc",
        "machine_text.cc",
        "machine_text.h",
        "validate.cc",
        "validate.h",
    ],
    hdrs = ["description.h"],
    visibility = [
        "//core/pass:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":machine_proto",
        ":target",
        "//core/ir",
        "//core/support:suggest",
        "//core/support:system",
        "//third_party:absl",
        "//third_party:protobuf",
        "//third_party:re2",
    ],
)

sluice_test(
    name = "description_test",
    srcs = ["description_test.cc"],
    deps = [
        ":description",
        "//core/support:suggest",
        "//core/support:system",
    ],
)

sluice_library(
    name = "cache",
    srcs = ["cache.cc"],
    hdrs = ["cache.h"],
    visibility = [
        "//backends:__subpackages__",
        "//passes:__subpackages__",
    ],
    deps = [
        ":target",
        "//core/ir",
        "//third_party:absl",
    ],
)
