load("//tools/bazel:cc.bzl", "sluice_binary", "sluice_library", "sluice_test")
load("//tools/bazel:fuzz.bzl", "sluice_fuzzer")
load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_library(
    name = "compile",
    testonly = True,
    srcs = ["compile.cc"],
    hdrs = [
        "compile.h",
        "dice.h",
    ],
    deps = [
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//core/target",
        "//passes/memory/plan",
        "//passes/pipeline",
        "//passes/schedule",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "mutate",
    testonly = True,
    srcs = ["mutate.cc"],
    hdrs = [
        "mutate.h",
        "spots.h",
    ],
    deps = [
        ":compile",
        "//core/ir",
    ],
)

sluice_library(
    name = "trial",
    testonly = True,
    srcs = [
        "generator.cc",
        "program_text.h",
        "reduce.cc",
        "statements.cc",
        "statements.h",
        "trial.cc",
    ],
    hdrs = [
        "generator.h",
        "reduce.h",
        "trial.h",
    ],
    deps = [
        ":compile",
        ":mutate",
        "//core/check",
        "//core/check/values",
        "//core/interp",
        "//core/ir",
        "//core/ir:text",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "grid_trial",
    testonly = True,
    srcs = [
        "grid_kernels.cc",
        "grid_kernels.h",
        "grid_trial.cc",
    ],
    hdrs = ["grid_trial.h"],
    textual_hdrs = ["grid_kernels.cu"],
    deps = [
        ":compile",
        ":mutate",
        ":trial",
        "//core/check",
        "//core/interp",
        "//core/ir",
        "//core/ir:text",
        "//core/support:system",
        "//core/support:temporary",
        "//third_party:absl",
    ],
)

EMULATOR_DATA = [
    "grid_kernels.cu",
    "//:sluice",
]

EMULATOR_ENV = {
    "GRID_KERNELS": "$(rootpath grid_kernels.cu)",
    "SLUICE": "$(rootpath //:sluice)",
}

sluice_test(
    name = "grid_test",
    srcs = ["grid_test.cc"],
    data = EMULATOR_DATA,
    env = EMULATOR_ENV,
    deps = [":grid_trial"],
)

sluice_binary(
    name = "random_programs",
    testonly = True,
    srcs = ["main.cc"],
    data = EMULATOR_DATA,
    env = EMULATOR_ENV,
    deps = [
        ":grid_trial",
        ":trial",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "random_programs_test",
    srcs = ["random_programs_test.cc"],
    deps = [
        ":trial",
        "//core/ir",
        "//core/ir:text",
    ],
)

sluice_python_test(
    name = "hexagon_test",
    src = "hexagon_test.py",
    data = [
        "kernels.c",
        ":random_programs",
        "//:sluice",
    ],
    env = {
        "GENERATOR": "$(rootpath :random_programs)",
        "SLUICE": "$(rootpath //:sluice)",
    },
)

sluice_binary(
    name = "model_mutants",
    testonly = True,
    srcs = ["model_mutants.cc"],
    deps = [
        ":compile",
        ":mutate",
        "//core/ir",
        "//core/ir:text",
        "//core/support:system",
        "//third_party:absl",
    ],
)

sluice_python_test(
    name = "model_mutants_test",
    timeout = "long",
    src = "model_mutants_test.py",
    data = [
        ":model_mutants",
        "//:sluice",
        "//testdata/models",
        "//tools/testing:tool_case.py",
    ],
    env = {
        "MUTATOR": "$(rootpath :model_mutants)",
        "SLUICE": "$(rootpath //:sluice)",
    },
)

sluice_fuzzer(
    name = "sir_fuzzer",
    srcs = [
        "sir_fuzzer.cc",
        "text_mutator.cc",
    ],
    corpus = [
        "//testdata/check:programs",
        "//testdata/cuda:programs",
        "//testdata/ir:programs",
    ],
    deps = [
        ":compile",
        "//core/check",
        "//core/interp",
        "//core/ir",
        "//core/ir:text",
        "//third_party:absl",
    ],
)
