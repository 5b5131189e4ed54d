load("//tools/bazel:cc.bzl", "sluice_binary")
load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_binary(
    name = "sluice",
    srcs = [
        "abrupt_exit.cc",
        "abrupt_exit.h",
        "arguments.cc",
        "arguments.h",
        "check.cc",
        "commands.h",
        "compile.cc",
        "console.cc",
        "console.h",
        "job.cc",
        "job.h",
        "layer_table.cc",
        "layer_table.h",
        "list.cc",
        "main.cc",
        "measured.cc",
        "measured.h",
        "opt.cc",
        "outputs.cc",
        "outputs.h",
        "pack.cc",
        "run.cc",
        "run_data.cc",
        "run_data.h",
        "settings.cc",
        "settings.h",
        "summary.cc",
        "summary.h",
        "syntax.cc",
        "syntax.h",
        "usage.h",
    ],
    visibility = ["//:__pkg__"],
    deps = [
        "//codegen",
        "//core/check",
        "//core/check/values",
        "//core/ir",
        "//core/ir:text",
        "//core/pass:manager",
        "//core/pass:registry",
        "//core/support:suggest",
        "//core/support:system",
        "//core/support:temporary",
        "//passes/memory/pack:csv",
        "//passes/memory/pack:solve",
        "//plugins/api",
        "//third_party:absl",
        "//third_party:llvm",
        "//third_party:protobuf",
        "//third_party:re2",
        "//tools/driver",
        "//tools/driver:loader",
        "//tools/report:describe",
        "//tools/report:html",
        "//tools/report:json",
        "//tools/report:report_proto",
        "//tools/tensors",
    ],
)

TEST_DATA = glob(["testdata/*"]) + [
    "fixtures.py",
    "//:sluice",
    "//tools/testing:tool_case.py",
]

sluice_python_test(
    name = "cli_test",
    src = "cli_test.py",
    data = TEST_DATA + [
        "//:MODULE.bazel",
        "//:docs/cli.md",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "slow_layers_test",
    src = "slow_layers_test.py",
    data = [
        "//:sluice",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "layer_times_test",
    src = "layer_times_test.py",
    data = [
        "//:sluice",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

exports_files(
    ["testdata/custom.tflite"],
    visibility = ["//frontends/tflite:__pkg__"],
)

sluice_python_test(
    name = "operators_test",
    src = "operators_test.py",
    data = [
        "testdata/custom.tflite",
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "onnx_test",
    src = "onnx_test.py",
    data = [
        "//:sluice",
        "//examples/digits:model.tflite",
        "//testdata/onnx",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "plugin_test",
    src = "plugin_test.py",
    data = TEST_DATA + [
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//examples/plugins/prefill:prefill.c",
        "//examples/plugins/prefill:testdata/padding.sir",
        "//examples/plugins/toy_chip",
        "//plugins/api:v1_0/sluice_plugin.h",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "faults_test",
    src = "faults_test.py",
    data = [
        "//:sluice",
        "//examples/digits:model.tflite",
        "//testdata/models",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "threads_test",
    src = "threads_test.py",
    data = [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "rounds_test",
    src = "rounds_test.py",
    data = [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "kernels_test",
    src = "kernels_test.py",
    data = [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
