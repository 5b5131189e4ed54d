load("//tools/bazel:python.bzl", "sluice_python_test")

# These read the checkout, so Bazel must not cache their results: that is the tag `external`.

sluice_python_test(
    name = "docs_test",
    src = "docs_test.py",
    data = [
        "markdown.py",
        "runner.py",
        "//:sluice",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
    tags = ["external"],
)

sluice_python_test(
    name = "reference_test",
    src = "reference_test.py",
    data = ["markdown.py"],
    tags = ["external"],
)
