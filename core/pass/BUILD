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
        ":run_counters",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "run_counters",
    hdrs = ["run_counters.h"],
)

sluice_library(
    name = "packing",
    hdrs = ["packing.h"],
)

sluice_library(
    name = "registry",
    srcs = ["registry.cc"],
    hdrs = [
        "activity.h",
        "registry.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":backend",
        ":packing",
        ":pass",
        "//core/ir",
        "//core/support:suggest",
        "//core/target:common_options",
        "//core/target:description",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "manager",
    srcs = [
        "manager.cc",
        "verify_for_target.cc",
        "verify_grids.cc",
        "verify_grids.h",
    ],
    hdrs = [
        "manager.h",
        "verify_for_target.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":pass",
        ":registry",
        "//core/ir",
        "//core/ir:text",
        "//core/support:suggest",
        "//core/target",
        "//third_party:absl",
    ],
)

filegroup(
    name = "sdk_headers",
    srcs = [
        "backend.h",
        "packing.h",
        "pass.h",
        "run_counters.h",
    ],
    visibility = ["//plugins/sdk:__pkg__"],
)
