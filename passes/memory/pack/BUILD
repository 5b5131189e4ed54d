load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:fuzz.bzl", "sluice_fuzzer")

# What is needed to run and check any algorithm.
sluice_library(
    name = "solve",
    srcs = [
        "problem.cc",
        "sections.cc",
        "solve.cc",
        "validate.cc",
    ],
    hdrs = [
        "problem.h",
        "sections.h",
        "solve.h",
        "validate.h",
    ],
    visibility = [
        "//passes/memory/plan:__pkg__",
        "//tools/cli:__pkg__",
    ],
    deps = [
        "//core/ir",
        "//core/pass:packing",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "algorithms",
    srcs = [
        "best_fit.cc",
        "conflicts.cc",
        "first_fit.cc",
        "greedy.cc",
        "minimize.cc",
        "search.cc",
        "skyline.cc",
        "untangle.cc",
    ],
    hdrs = [
        "algorithms.h",
        "best_fit.h",
        "conflicts.h",
        "first_fit.h",
        "greedy.h",
        "minimize.h",
        "random.h",
        "search.h",
        "skyline.h",
        "untangle.h",
    ],
    visibility = [
        "//passes/memory/plan:__pkg__",
        "//plugins/memory:__pkg__",
    ],
    deps = [
        ":solve",
        "//core/pass:packing",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "csv",
    srcs = [
        "csv.cc",
        "records.cc",
        "records.h",
    ],
    hdrs = ["csv.h"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        ":solve",
        "//core/ir",
        "//core/pass:packing",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "small_problems",
    testonly = True,
    srcs = ["small_problems.cc"],
    hdrs = ["small_problems.h"],
    deps = [
        ":algorithms",
        "//core/pass:packing",
    ],
)

sluice_test(
    name = "pack_test",
    srcs = [
        "csv_test.cc",
        "pack_test.cc",
    ],
    deps = [
        ":algorithms",
        ":csv",
        ":small_problems",
        ":solve",
        "//third_party:absl",
    ],
)

sluice_fuzzer(
    name = "csv_fuzzer",
    srcs = ["csv_fuzzer.cc"],
    corpus = ["//testdata/pack:problems"],
    deps = [
        ":algorithms",
        ":csv",
        ":solve",
    ],
)
