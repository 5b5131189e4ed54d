load("//tools/bazel:cc.bzl", "sluice_binary", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

package(default_visibility = ["//backends/cuda:__pkg__"])

sluice_library(
    name = "settings",
    hdrs = ["settings.h"],
    deps = ["//plugins/api"],
)

sluice_binary(
    name = "emulator.so",
    srcs = [
        "block.cc",
        "block.h",
        "driver.cc",
    ],
    linkopts = [
        "-Wl,-Bsymbolic",
        "-Wl,--strip-debug",
    ],
    linkshared = True,
    deps = [
        ":settings",
        "//backends/cuda/runtime:headers",
        "//backends/host:guarded_memory",
        "//third_party:absl",
    ],
)

sluice_embed(
    name = "library",
    src = ":emulator.so",
    symbol = "CudaEmulator",
)
