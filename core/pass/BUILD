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
        "//core/support:suggest",
        "//core/target:common_options",
        "//core/target:description",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "loader",
    srcs = [
        "loader.cc",
        "plugin_calls.cc",
        "plugin_calls.h",
    ],
    hdrs = ["loader.h"],
    linkopts = ["-ldl"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":registry",
        "//core/ir",
        "//core/support:system",
        "//plugins/api",
        "//plugins/codec",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "manager",
    srcs = [
        "manager.cc",
        "verify_pools.cc",
    ],
    hdrs = [
        "manager.h",
        "verify_pools.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":pass",
        ":registry",
        "//core/ir",
        "//core/ir:text",
        "//core/support:suggest",
        "//third_party:absl",
    ],
)
