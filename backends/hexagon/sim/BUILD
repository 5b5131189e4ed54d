load("//backends/sim:guest_printf.bzl", "guest_printf")
load("//tools/bazel:bitcode.bzl", "sluice_object")
load("//tools/bazel:cc.bzl", "sluice_binary", "sluice_library", "sluice_test")
load("//tools/bazel:embed.bzl", "sluice_embed")
load("//tools/bazel:python.bzl", "sluice_python_test")

# QEMU has no sanitizer runtime to lend to what it loads.
UNSANITIZED = ["-fno-sanitize=all"]

# What runs inside QEMU. It uses only the C++ standard library.
sluice_library(
    name = "machine",
    srcs = [
        "access_joiner.cc",
        "bus.cc",
        "caches.cc",
        "descriptor.cc",
        "encoding.cc",
        "engine.cc",
        "l1_cache.cc",
        "l2_cache.cc",
        "ledger.cc",
        "machine.cc",
        "memory.cc",
        "thread.cc",
    ],
    hdrs = [
        "access_joiner.h",
        "bus.h",
        "caches.h",
        "descriptor.h",
        "encoding.h",
        "engine.h",
        "harness.h",
        "job.h",
        "l1_cache.h",
        "l2_cache.h",
        "ledger.h",
        "lender.h",
        "machine.h",
        "memory.h",
        "thread.h",
    ],
    copts = UNSANITIZED + ["-fvisibility=hidden"],
    deps = [
        "//backends/sim:in_qemu",
        "//core/pass:run_counters",
    ],
)

sluice_library(
    name = "core_model",
    srcs = ["core_model.cc"],
    hdrs = ["core_model.h"],
    visibility = ["//plugins:__subpackages__"],
    deps = [
        ":machine",
        "//core/ir",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "packet_reader",
    srcs = ["packet_reader.cc"],
    hdrs = ["packet_reader.h"],
    copts = UNSANITIZED,
    deps = [
        ":machine",
        "//third_party:re2",
    ],
)

sluice_binary(
    name = "qemu_plugin.so",
    srcs = ["qemu_plugin.cc"],
    copts = UNSANITIZED,
    linkopts = ["-s"],
    linkshared = True,
    deps = [
        ":machine",
        ":packet_reader",
        "//backends/sim:in_qemu",
    ],
)

sluice_embed(
    name = "qemu_plugin_bytes",
    src = ":qemu_plugin.so",
    symbol = "HexagonQemuPlugin",
)

[sluice_object(
    name = name,
    src = name + ".cc",
    hdrs = [
        "harness.h",
        "lender.h",
        "//backends/sim:mapped_tensor.h",
    ],
    copts = [
        "-mv68",
        "-G0",
        "-fno-pic",
        "-O1",
    ],
    triple = "hexagon-unknown-linux-musl",
) for name in [
    "harness",
    "lender",
]]

sluice_embed(
    name = "harness_bytes",
    src = ":harness",
    symbol = "HexagonHarnessObject",
)

guest_printf(
    name = "printf_object",
    copts = [
        "-mv68",
        "-G0",
        "-fno-pic",
        "-O1",
    ],
    symbol = "HexagonPrintfObject",
    triple = "hexagon-unknown-linux-musl",
)

sluice_embed(
    name = "lender_bytes",
    src = ":lender",
    symbol = "HexagonLenderObject",
)

sluice_library(
    name = "sim",
    srcs = [
        "executable.cc",
        "executable.h",
        "layout.cc",
        "layout.h",
        "simulator.cc",
    ],
    hdrs = ["simulator.h"],
    visibility = ["//plugins:__subpackages__"],
    deps = [
        ":core_model",
        ":harness_bytes",
        ":lender_bytes",
        ":machine",
        ":printf_object",
        ":qemu_plugin_bytes",
        "//backends/hexagon/dma",
        "//backends/sim",
        "//backends/sim:in_qemu",
        "//core/ir",
        "//core/pass:backend",
        "//core/support:system",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "machine_test",
    size = "small",
    srcs = ["machine_test.cc"],
    deps = [
        ":machine",
        ":packet_reader",
        "//core/pass:run_counters",
    ],
)

sluice_python_test(
    name = "simulator_test",
    src = "simulator_test.py",
    data = ["//:sluice"],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
