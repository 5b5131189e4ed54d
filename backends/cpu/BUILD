load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_python_test(
    name = "kernels_test",
    src = "kernels_test.py",
    data = glob(["testdata/*"]) + [
        "//:sluice",
        "//backends/testing",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "run_test",
    src = "run_test.py",
    data = [
        "//:sluice",
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
