load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_python_test(
    name = "tally_test",
    src = "tally_test.py",
    data = [
        "tally.py",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "unused"},
)
