load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:python.bzl", "sluice_python_test")

exports_files(
    ["rates.h"],
    visibility = ["//tools/refit:__pkg__"],
)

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
    visibility = ["//plugins/hexagon:__pkg__"],
    deps = [
        "//backends/hexagon/kernels:constants",
        "//backends/portable:select",
        "//core/ir",
        "//core/ir:shares",
        "//core/pass",
        "//core/target",
        "//core/target:cache",
        "//core/tensor",
        "//third_party:absl",
    ],
)

[
    sluice_python_test(
        name = name,
        src = name + ".py",
        data = [
            "//:sluice",
            "//backends/testing",
            "//tools/testing:tool_case.py",
        ],
        env = {"SLUICE": "$(rootpath //:sluice)"},
    )
    for name in [
        "capacity_test",
        "filters_test",
        "formula_test",
        "operators_test",
        "sharing_test",
        "wide_test",
    ]
]
