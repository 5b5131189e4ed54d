load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:python.bzl", "sluice_python_test")

exports_files(
    ["testdata/m0plus.textproto"],
    visibility = ["//backends/cortex_m/select:__pkg__"],
)

sluice_library(
    name = "lower_dma",
    srcs = ["lower_dma.cc"],
    hdrs = ["lower_dma.h"],
    visibility = ["//plugins/cortex_m:__pkg__"],
    deps = [
        "//backends/cortex_m/runtime:pl081",
        "//core/ir",
        "//core/pass",
        "//passes/dma:application",
        "//plugins/sdk:dma",
        "//third_party:absl",
    ],
)

[
    sluice_python_test(
        name = name,
        src = name + ".py",
        data = glob(["testdata/*"]) + [
            "//:sluice",
            "//examples/digits:expected.bin",
            "//examples/digits:input.bin",
            "//examples/digits:model.tflite",
            "//tools/testing:tool_case.py",
        ],
        env = {"SLUICE": "$(rootpath //:sluice)"},
    )
    for name in [
        "cores_test",
        "cortex_m_test",
        "pl081_test",
    ]
]
