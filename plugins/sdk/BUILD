load("//tools/bazel:cc.bzl", "sluice_library")

package(default_visibility = ["//visibility:public"])

sluice_library(
    name = "sdk",
    srcs = ["entry.cc"],
    hdrs = ["plugin.h"],
    deps = [
        ":system",
        "//core/ir",
        "//core/pass",
        "//core/pass:backend",
        "//core/pass:packing",
        "//core/target",
        "//plugins/api",
        "//plugins/codec",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "system",
    srcs = ["system.cc"],
    hdrs = ["system.h"],
    deps = [
        "//core/ir",
        "//third_party:absl",
    ],
)
