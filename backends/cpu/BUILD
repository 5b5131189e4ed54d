load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_python_test(
    name = "kernels_test",
    src = "kernels_test.py",
    data = glob(["testdata/*"]) + [
        "//:sluice",
        "//backends/testing",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
