load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:python.bzl", "sluice_python_test")

package(default_visibility = ["//plugins/cuda:__pkg__"])

exports_files(
    ["cuda-sm80.textproto"],
    visibility = ["//plugins:__pkg__"],
)

sluice_library(
    name = "lower",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    deps = [
        "//backends/cuda/runtime:headers",
        "//core/analysis:walk",
        "//core/ir",
        "//core/pass",
        "//passes/dma:split",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "run",
    srcs = ["run.cc"],
    hdrs = ["run.h"],
    deps = [
        "//backends/cuda/emulator:library",
        "//backends/cuda/emulator:settings",
        "//backends/host:runner",
        "//backends/sim",
        "//core/ir",
        "//core/pass:backend",
        "//core/support:system",
        "//plugins/api",
        "//third_party:absl",
    ],
)

TEST_DATA = [
    "//:sluice",
    "//tools/testing:tool_case.py",
]

sluice_python_test(
    name = "copies_test",
    src = "copies_test.py",
    data = TEST_DATA,
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "driver_test",
    src = "driver_test.py",
    data = TEST_DATA + [
        "testdata/mock_driver.c",
        "//backends/cuda/runtime:driver_api.h",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "programs_test",
    src = "programs_test.py",
    data = TEST_DATA + ["//examples/digits:model.tflite"],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
