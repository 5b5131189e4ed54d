load("//backends/sim:guest_printf.bzl", "guest_printf")
load("//tools/bazel:bitcode.bzl", "sluice_object")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

sluice_object(
    name = "harness",
    src = "harness.cc",
    hdrs = [
        "job.h",
        "//backends/sim:mapped_tensor.h",
    ],
    triple = "aarch64-unknown-linux-gnu",
)

sluice_embed(
    name = "harness_object",
    src = ":harness",
    symbol = "AArch64HarnessObject",
)

guest_printf(
    name = "printf_object",
    symbol = "AArch64PrintfObject",
    triple = "aarch64-unknown-linux-gnu",
)

sluice_library(
    name = "run",
    srcs = [
        "job.h",
        "qemu.cc",
        "qemu.h",
        "run.cc",
        "this_machine.cc",
    ],
    hdrs = [
        "run.h",
        "this_machine.h",
    ],
    visibility = ["//plugins/cpu:__pkg__"],
    deps = [
        ":harness_object",
        ":printf_object",
        "//backends/cpu/select:family",
        "//backends/host:runner",
        "//backends/sim",
        "//core/ir",
        "//core/pass:backend",
        "//core/support:system",
        "//third_party:absl",
    ],
)
