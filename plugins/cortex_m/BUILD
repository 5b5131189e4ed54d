load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "cortex_m",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//backends/cortex_m:lower_dma",
        "//backends/cortex_m/kernels:dsp_bitcode",
        "//backends/cortex_m/kernels:helium_bitcode",
        "//backends/cortex_m/qemu:run",
        "//backends/cortex_m/runtime:bitcode",
        "//backends/cortex_m/select",
        "//backends/portable:bitcode",
        "//backends/portable:select",
        "//passes/dma:application",
        "//plugins/sdk",
        "//third_party:absl",
    ],
)
