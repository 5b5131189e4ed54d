load("//tools/bazel:python.bzl", "sluice_python_binary", "sluice_python_test")
load(":sdk.bzl", "sdk_files")

sdk_files(
    name = "sdk",
    deps = [
        "//plugins/sdk",
        "//plugins/sdk:dma",
        "//plugins/sdk:native_run",
        "//plugins/sdk:select",
        "//plugins/sdk:text",
    ],
)

sluice_python_binary(
    name = "package",
    src = "main.py",
    data = glob(["*.py"]) + [
        ":sdk",
        "//:sluice",
    ],
)

sluice_python_test(
    name = "libraries_test",
    src = "libraries_test.py",
    data = [
        "commands.py",
        "libraries.py",
    ],
)
