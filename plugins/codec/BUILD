# The C++ structs to and from those of the plugin ABI, for both the host and the SDK.

load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:embed.bzl", "sluice_embed")
load("//tools/bazel:fuzz.bzl", "sluice_fuzzer")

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
        "//plugins/sdk:__pkg__",
        "//tools/driver:__pkg__",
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

sluice_embed(
    name = "every_form",
    testonly = True,
    src = "testdata/every_form.sir",
    symbol = "EveryForm",
)

sluice_test(
    name = "codec_test",
    srcs = ["codec_test.cc"],
    deps = [
        ":codec",
        ":every_form",
        "//core/ir:text",
        "//third_party:absl",
    ],
)

sluice_fuzzer(
    name = "decode_fuzzer",
    srcs = ["decode_fuzzer.cc"],
    deps = [
        ":codec",
        ":every_form",
        "//core/ir:text",
    ],
)
