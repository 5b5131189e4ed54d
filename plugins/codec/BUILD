# The C++ structs to and from those of the plugin ABI, for both the host and the SDK.

load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "codec",
    srcs = [
        "arena.cc",
        "decode_module.cc",
        "encode_module.cc",
        "packer.cc",
        "run.cc",
        "target.cc",
    ],
    hdrs = [
        "arena.h",
        "module.h",
        "packer.h",
        "run.h",
        "target.h",
    ],
    visibility = [
        "//core/pass:__pkg__",
        "//plugins/sdk:__pkg__",
    ],
    deps = [
        "//core/ir",
        "//core/pass:backend",
        "//core/pass:packing",
        "//core/target",
        "//plugins/api",
        "//third_party:absl",
    ],
)
