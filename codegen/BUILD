load("@rules_cc//cc:defs.bzl", "cc_test")
load("//:defs.bzl", "sluice_cc_library")
load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:embed.bzl", "sluice_embed")
load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_library(
    name = "interface",
    srcs = [
        "header.cc",
        "interface.cc",
        "names.cc",
        "profile.cc",
    ],
    hdrs = [
        "header.h",
        "interface.h",
        "names.h",
        "profile.h",
    ],
    deps = [
        "//core/analysis:walk",
        "//core/ir",
        "//core/pass",
        "//core/target",
        "//core/target:common_options",
        "//plugins/api",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

sluice_library(
    name = "codegen",
    srcs = [
        "adapter.cc",
        "adapter.h",
        "device.cc",
        "device.h",
        "device_limits.cc",
        "device_limits.h",
        "dumps.cc",
        "dumps.h",
        "entry.cc",
        "entry.h",
        "functions.cc",
        "functions.h",
        "grid_entries.cc",
        "grid_entries.h",
        "kernels.cc",
        "kernels.h",
        "launches.cc",
        "launches.h",
        "library.cc",
        "line_tables.cc",
        "line_tables.h",
        "llvm_status.h",
        "machine.cc",
        "machine.h",
        "no_alias.cc",
        "no_alias.h",
        "objects.cc",
        "objects.h",
        "op_emitter.cc",
        "op_emitter.h",
        "parts.cc",
        "parts.h",
        "riscv.cc",
        "riscv.h",
        "run_request.cc",
        "storage.cc",
        "storage.h",
        "tasks.cc",
        "tasks.h",
        "user_code.cc",
        "user_code.h",
    ],
    hdrs = [
        "interface.h",
        "library.h",
        "profile.h",
        "run_request.h",
    ],
    visibility = [
        "//tools:__subpackages__",
    ],
    deps = [
        ":interface",
        "//codegen/builtins:memory_32",
        "//codegen/builtins:memory_64",
        "//core/analysis:walk",
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//core/pass:backend",
        "//core/support:system",
        "//core/support:temporary",
        "//core/target",
        "//core/target:common_options",
        "//core/target:trap_symbol",
        "//plugins/api",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

sluice_bitcode(
    name = "test_bitcode",
    testonly = True,
    srcs = ["testdata/kernels.c"],
    triple = "wasm64-unknown-unknown",
)

sluice_embed(
    name = "test_kernels",
    testonly = True,
    src = ":test_bitcode",
    symbol = "TestKernels",
)

sluice_test(
    name = "library_test",
    srcs = ["library_test.cc"],
    deps = [
        ":codegen",
        ":test_kernels",
        "//backends/host:run",
        "//core/interp:for_tests",
        "//core/ir",
        "//core/ir:text",
        "//core/support:system",
        "//third_party:absl",
    ],
)

sluice_cc_library(
    name = "named",
    testonly = True,
    src = "testdata/named.sir",
    constants = {"ROWS": "-3"},
    target = "host",
)

cc_test(
    name = "named_test",
    size = "small",
    srcs = ["testdata/named_main.c"],
    features = ["-layering_check"],  # A generated library has no module map.
    deps = [":named"],
)

sluice_python_test(
    name = "interface_test",
    src = "interface_test.py",
    data = glob(["testdata/*"]) + [
        "//:sluice",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "profile_test",
    src = "profile_test.py",
    data = [
        "//:sluice",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "riscv_test",
    src = "riscv_test.py",
    data = glob(["testdata/riscv*"]) + [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "state_test",
    src = "state_test.py",
    data = glob(["testdata/running_sum.*"]) + [
        "//:sluice",
        "//backends/host:host.textproto",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
