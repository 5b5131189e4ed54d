load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

exports_files(
    ["driver_api.h"],
    visibility = ["//backends/cuda:__pkg__"],
)

sluice_library(
    name = "headers",
    hdrs = [
        "driver_api.h",
        "emulated.h",
        "shapes.h",
    ],
    visibility = ["//backends/cuda:__subpackages__"],
)

HEADERS = glob(["*.h"]) + ["//plugins/api:sluice_plugin.h"]

sluice_bitcode(
    name = "for_gpu",
    srcs = ["device.cc"],
    hdrs = HEADERS,
    copts = [
        "-march=sm_80",
        "--cuda-feature=+ptx80",
        "--cuda-path=/nonexistent",  # No toolkit may have a say.
        "-Wno-unused-command-line-argument",
    ],
    triple = "nvptx64-nvidia-cuda",
)

sluice_bitcode(
    name = "for_host",
    srcs = [
        "device.cc",
        "launch.cc",
    ],
    hdrs = HEADERS,
    # A GPU faults on a misaligned access, so the emulated one must too.
    copts = [
        "-fsanitize=alignment",
        "-fsanitize-trap=alignment",
        "-matomics",
    ],
    triple = "wasm64-unknown-unknown",
)

sluice_embed(
    name = "gpu_bitcode",
    src = ":for_gpu",
    symbol = "CudaGpuBitcode",
    visibility = ["//plugins/cuda:__pkg__"],
)

sluice_embed(
    name = "host_bitcode",
    src = ":for_host",
    symbol = "CudaHostBitcode",
    visibility = ["//plugins/cuda:__pkg__"],
)

sluice_embed(
    name = "prelude",
    src = "prelude.cuh",
    symbol = "CudaPrelude",
    visibility = ["//plugins/cuda:__pkg__"],
)
