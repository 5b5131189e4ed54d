load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "interface",
    srcs = [
        "header.cc",
        "interface.cc",
        "names.cc",
    ],
    hdrs = [
        "header.h",
        "interface.h",
        "names.h",
    ],
    deps = [
        "//core/ir",
        "//core/pass",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "llvm",
    srcs = [
        "entry.cc",
        "entry.h",
        "kernels.cc",
        "kernels.h",
        "library.cc",
        "llvm_status.h",
        "machine.cc",
        "machine.h",
        "objects.cc",
        "objects.h",
        "op_emitter.cc",
        "op_emitter.h",
        "run_request.cc",
        "user_code.cc",
        "user_code.h",
    ],
    hdrs = [
        "interface.h",
        "library.h",
        "run_request.h",
    ],
    visibility = [
        "//backends:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":interface",
        "//backends/llvm/builtins:memory_32",
        "//backends/llvm/builtins:memory_64",
        "//core/ir",
        "//core/pass",
        "//core/pass:backend",
        "//core/target",
        "//plugins/sdk:system",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)
