load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "solver",
    srcs = [
        "algebra.cc",
        "omega.cc",
        "solver.cc",
        "term.cc",
    ],
    hdrs = [
        "algebra.h",
        "omega.h",
        "solver.h",
        "term.h",
    ],
    visibility = ["//core/check/proof:__pkg__"],
    deps = [
        "//core/check:effort",
        "//core/ir",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "solver_test",
    srcs = ["solver_test.cc"],
    deps = [
        ":solver",
        "//core/ir",
    ],
)
