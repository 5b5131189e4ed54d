load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_library(
    name = "select",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["select.h"],
    ),
    hdrs = ["select.h"],
    visibility = ["//plugins/cortex_m:__pkg__"],
    deps = [
        "//backends/cortex_m/kernels:constants",
        "//backends/portable:constants",
        "//backends/portable:select",
        "//core/ir",
        "//core/pass",
        "//core/target",
        "//core/tensor",
        "//third_party:absl",
    ],
)

[
    sluice_python_test(
        name = family + "_test",
        src = "kernels_test.py",
        data = glob(["testdata/*"]) + [
            "//:sluice",
            "//backends/cortex_m:testdata/m0plus.textproto",
            "//backends/testing",
        ],
        env = {
            "FAMILY": family,
            "SLUICE": "$(rootpath //:sluice)",
        },
    )
    for family in [
        "dsp",
        "helium",
    ]
]

sluice_python_test(
    name = "select_test",
    src = "select_test.py",
    data = [
        "//:sluice",
        "//backends/testing",
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
