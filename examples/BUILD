load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_python_test(
    name = "edges_test",
    src = "edges_test.py",
    data = glob(["edges/*"]) + [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "c_examples_test",
    src = "c_examples_test.py",
    data = glob([
        "firmware/*",
        "pools/*",
    ]) + [
        "//:sluice",
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
