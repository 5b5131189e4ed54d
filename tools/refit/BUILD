load("//tools/bazel:python.bzl", "sluice_python_test")

# main.py needs SciPy, so `./dev refit` runs it in a virtual environment.
sluice_python_test(
    name = "estimates_test",
    src = "estimates_test.py",
    data = [
        "layers.py",
        "measure.py",
        "rates.py",
        "//:sluice",
        "//backends/hexagon/select:rates.h",
        "//backends/testing",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
