# What the runners of all backends share.

load("//tools/bazel:cc.bzl", "sluice_library")

exports_files(
    [
        "guest_printf.cc",
        "mapped_tensor.h",
        "print_format.h",
    ],
    visibility = ["//backends:__subpackages__"],
)

sluice_library(
    name = "sim",
    srcs = [
        "arguments.cc",
        "faults.cc",
        "image.cc",
        "layers.cc",
        "print_format.h",
        "printed.cc",
        "program.cc",
        "symbols.cc",
        "work_files.cc",
    ],
    hdrs = [
        "arguments.h",
        "elf_table.h",
        "faults.h",
        "image.h",
        "layers.h",
        "mapped_tensor.h",
        "printed.h",
        "program.h",
        "symbols.h",
        "work_files.h",
    ],
    visibility = ["//backends:__subpackages__"],
    deps = [
        ":in_qemu",
        "//core/ir",
        "//core/pass:backend",
        "//core/pass:run_counters",
        "//core/support:system",
        "//core/target:trap_symbol",
        "//third_party:absl",
    ],
)

# For what runs inside QEMU, which uses only the C++ standard library.
sluice_library(
    name = "in_qemu",
    hdrs = [
        "clock.h",
        "message.h",
        "qemu_api.h",
        "timeline.h",
    ],
    visibility = ["//backends:__subpackages__"],
    deps = ["//core/pass:run_counters"],
)
