load("//tools/bazel:cc.bzl", "sluice_library")

exports_files(
    ["host.textproto"],
    visibility = ["//plugins:__pkg__"],
)

sluice_library(
    name = "run",
    srcs = [
        "guarded_memory.cc",
        "guarded_memory.h",
        "run.cc",
        "thread_pool.cc",
        "thread_pool.h",
    ],
    hdrs = ["run.h"],
    visibility = [
        "//codegen:__pkg__",
        "//plugins/host:__pkg__",
        "//plugins/sdk:__pkg__",
    ],
    deps = [
        "//backends/sim",
        "//core/ir",
        "//core/pass:backend",
        "//core/support:system",
        "//third_party:absl",
    ],
)
