load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_python_test(
    name = "reference_test",
    src = "reference_test.py",
    data = [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
