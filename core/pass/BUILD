load("//tools/bazel:cc.bzl", "sluice_library")

package(default_visibility = ["//:__subpackages__"])

sluice_library(
    name = "pass",
    hdrs = ["pass.h"],
    deps = [
        ":packing",
        "//core/ir",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = [
        ":pass",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "packing",
    hdrs = ["packing.h"],
)
