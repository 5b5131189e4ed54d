load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:python.bzl", "sluice_python_test")

package(default_visibility = ["//visibility:public"])

exports_files(["sluice_plugin.h"])

# Included as "sluice_plugin.h", as it is when installed.
cc_library(
    name = "api",
    hdrs = ["sluice_plugin.h"],
    includes = ["."],
)

# The header as it was first released. It never changes.
exports_files(
    ["v1_0/sluice_plugin.h"],
    visibility = ["//tools/cli:__pkg__"],
)

sluice_python_test(
    name = "layout_test",
    src = "layout_test.py",
    data = [
        "sluice_plugin.h",
        "v1_0/sluice_plugin.h",
    ],
)
