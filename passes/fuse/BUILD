load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "fuse",
    srcs = [
        "chains.cc",
        "chains.h",
        "fuse.cc",
        "rules.cc",
        "rules.h",
        "tables.cc",
        "tables.h",
    ],
    hdrs = ["fuse.h"],
    visibility = [
        "//backends/portable:__pkg__",
        "//frontends:__subpackages__",
        "//plugins/fuse:__pkg__",
    ],
    deps = [
        "//core/ir",
        "//core/pass",
        "//core/tensor",
        "//third_party:absl",
    ],
)
