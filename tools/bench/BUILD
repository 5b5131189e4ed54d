load("//tools/bazel:python.bzl", "sluice_python_binary")

sluice_python_binary(
    name = "bench",
    src = "main.py",
    data = glob(
        ["**"],
        exclude = ["BUILD"],
    ) + [
        "//:sluice",
        "//examples:cuda_sources",
        "//examples:thread_sources",
        "//tools/differential:compare.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
