load(":python.bzl", "sluice_python_test")
load(":toolchain.bzl", "in_tree_toolchain", "sluice_toolchain")

exports_files([
    "golden.py",
    "plugin.lds",
    "prebuilt.BUILD",
])

toolchain_type(
    name = "toolchain_type",
    visibility = ["//visibility:public"],
)

sluice_toolchain(
    name = "from_source",
    tool = "//:sluice",
)

in_tree_toolchain(
    name = "in_tree",
    tool = "//:sluice",
)

sluice_python_test(
    name = "golden_test",
    src = "golden_test.py",
    data = ["golden.py"],
)

# Here, so that other workspaces never load the package pch.
config_setting(
    name = "precompiles",
    define_values = {"sluice_pch": "on"},
    visibility = ["//visibility:public"],
)
