load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

exports_files(["sluice_plugin.h"])

# Included as "sluice_plugin.h", as it is when installed.
cc_library(
    name = "api",
    hdrs = ["sluice_plugin.h"],
    includes = ["."],
)
