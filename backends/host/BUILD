load("//tools/bazel:cc.bzl", "sluice_library")

exports_files(
    ["host.textproto"],
    visibility = [
        "//codegen:__pkg__",
        "//plugins:__pkg__",
    ],
)

sluice_library(
    name = "guarded_memory",
    srcs = ["guarded_memory.cc"],
    hdrs = ["guarded_memory.h"],
    visibility = ["//backends/cuda/emulator:__pkg__"],
    deps = [
        "//core/ir",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "run",
    srcs = ["run.cc"],
    hdrs = ["run.h"],
    visibility = [
        "//codegen:__pkg__",
        "//plugins/host:__pkg__",
        "//plugins/sdk:__pkg__",
    ],
    deps = [
        ":runner",
        "//core/pass:backend",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "runner",
    srcs = [
        "runner.cc",
        "stopwatch.cc",
        "stopwatch.h",
        "thread_pool.cc",
        "thread_pool.h",
    ],
    hdrs = ["runner.h"],
    visibility = [
        "//backends/cpu/run:__pkg__",
        "//backends/cuda:__pkg__",
    ],
    deps = [
        ":guarded_memory",
        "//backends/sim",
        "//backends/sim:in_qemu",
        "//core/ir",
        "//core/pass:backend",
        "//core/support:system",
        "//third_party:absl",
    ],
)
