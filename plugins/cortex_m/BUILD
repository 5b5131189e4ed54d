load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "cortex_m",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//backends/cortex_m:lower_dma",
        "//backends/cortex_m/qemu:run",
        "//backends/cortex_m/runtime:bitcode",
        "//plugins/sdk",
    ],
)
