load("//tools/bazel:cc.bzl", "sluice_binary", "sluice_library", "sluice_test")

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
    name = "trial",
    testonly = True,
    srcs = [
        "generator.cc",
        "mutate.cc",
        "reduce.cc",
        "spots.h",
        "trial.cc",
    ],
    hdrs = [
        "generator.h",
        "mutate.h",
        "reduce.h",
        "trial.h",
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

sluice_binary(
    name = "random_programs",
    testonly = True,
    srcs = ["main.cc"],
    deps = [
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
