load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "interp",
    srcs = [
        "collisions.cc",
        "collisions.h",
        "interpreter.cc",
        "memory.cc",
        "memory.h",
        "queues.cc",
        "queues.h",
    ],
    hdrs = ["interpreter.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//core/ir",
        "//core/ir:text",
        "//third_party:absl",
    ],
)

# A pass may be tested with the interpreter, but shares no code with it.
sluice_library(
    name = "for_tests",
    testonly = True,
    textual_hdrs = ["interpreter.h"],
    visibility = ["//:__subpackages__"],
    deps = [":interp"],
)

sluice_test(
    name = "interpreter_test",
    srcs = ["interpreter_test.cc"],
    deps = [
        ":interp",
        "//core/ir:text",
    ],
)
