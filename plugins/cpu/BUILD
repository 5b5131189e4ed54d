load("//tools/bazel:plugin.bzl", "sluice_plugin")

sluice_plugin(
    name = "cpu",
    srcs = ["plugin.cc"],
    visibility = ["//plugins:__pkg__"],
    deps = [
        "//backends/cpu/kernels:avx2_bitcode",
        "//backends/cpu/kernels:neon_bitcode",
        "//backends/cpu/kernels:vnni_bitcode",
        "//backends/cpu/run",
        "//backends/cpu/select",
        "//backends/cpu/select:family",
        "//backends/portable:bitcode",
        "//backends/portable:select",
        "//plugins/sdk",
        "//third_party:absl",
    ],
)
