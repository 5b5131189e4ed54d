load("//backends/sim:guest_printf.bzl", "guest_printf")
load("//tools/bazel:bitcode.bzl", "sluice_object")
load("//tools/bazel:cc.bzl", "sluice_binary", "sluice_library", "sluice_test")
load("//tools/bazel:embed.bzl", "sluice_embed")
load("//tools/bazel:python.bzl", "sluice_python_test")

# QEMU has no sanitizer runtime to lend to what it loads.
UNSANITIZED = ["-fno-sanitize=all"]

# What runs inside QEMU. It uses only the C++ standard library.
sluice_library(
    name = "meter",
    srcs = [
        "decode.cc",
        "meter.cc",
    ],
    hdrs = [
        "decode.h",
        "meter.h",
        "timing.h",
    ],
    copts = UNSANITIZED + ["-fvisibility=hidden"],
    deps = [
        "//backends/sim:in_qemu",
        "//core/pass:run_counters",
    ],
)

sluice_binary(
    name = "qemu_plugin.so",
    srcs = ["qemu_plugin.cc"],
    copts = UNSANITIZED,
    linkopts = ["-s"],
    linkshared = True,
    deps = [
        ":meter",
        "//backends/sim:in_qemu",
    ],
)

sluice_embed(
    name = "qemu_plugin_bytes",
    src = ":qemu_plugin.so",
    symbol = "CortexMQemuPlugin",
)

sluice_object(
    name = "harness",
    src = "harness.cc",
    hdrs = [
        "job.h",
        "//backends/sim:mapped_tensor.h",
    ],
    triple = "thumbv7m-none-eabi",
)

sluice_embed(
    name = "harness_object",
    src = ":harness",
    symbol = "CortexMHarnessObject",
)

guest_printf(
    name = "printf_object",
    symbol = "CortexMPrintfObject",
    triple = "thumbv7m-none-eabi",
)

sluice_library(
    name = "run",
    srcs = [
        "board.cc",
        "board.h",
        "job.h",
        "run.cc",
    ],
    hdrs = ["run.h"],
    visibility = ["//plugins/cortex_m:__pkg__"],
    deps = [
        ":harness_object",
        ":meter",
        ":printf_object",
        ":qemu_plugin_bytes",
        "//backends/sim",
        "//backends/sim:in_qemu",
        "//core/ir",
        "//core/pass:backend",
        "//core/support:system",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "decode_test",
    srcs = ["decode_test.cc"],
    deps = [
        ":meter",
        "//core/support:system",
        "//third_party:absl",
        "//third_party:re2",
    ],
)

sluice_python_test(
    name = "timing_test",
    src = "timing_test.py",
    data = [
        "//:sluice",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
