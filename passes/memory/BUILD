load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_python_test(
    name = "reference_test",
    src = "reference_test.py",
    data = ["//:sluice"],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
