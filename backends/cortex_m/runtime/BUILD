load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

sluice_library(
    name = "pl081",
    hdrs = ["pl081.h"],
    visibility = ["//backends/cortex_m:__pkg__"],
)

sluice_bitcode(
    name = "runtime",
    srcs = [
        "baseline.cc",
        "builtins.cc",
        "pl081.cc",
    ],
    hdrs = [
        "pl081.h",
        "//backends/arithmetic",
        "//plugins/api:sluice_plugin.h",
    ],
    # With "soft", each function would forbid the vector registers that a Helium target has.
    copts = ["-mfloat-abi=softfp"],
    triple = "thumbv7m-none-eabi",
)

sluice_embed(
    name = "bitcode",
    src = ":runtime",
    symbol = "CortexMRuntimeBitcode",
    visibility = ["//plugins/cortex_m:__pkg__"],
)
