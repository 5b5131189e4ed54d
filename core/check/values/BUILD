# The proof against the source. It shares nothing with the passes but the IR.

load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "values",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "against.h",
            "*_test.cc",
        ],
    ),
    hdrs = ["against.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//core/check:common",
        "//core/check:effort",
        "//core/check:path",
        "//core/ir",
        "//core/ir:text",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "against_test",
    srcs = ["against_test.cc"],
    deps = [
        ":values",
        "//core/ir:text",
        "//third_party:absl",
    ],
)

# A pass may be tested with the checker, but shares no code with it.
sluice_library(
    name = "for_tests",
    testonly = True,
    textual_hdrs = ["against.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [":values"],
)
