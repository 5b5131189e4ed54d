load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "check",
    srcs = [
        "check.cc",
        "overflow.cc",
        "overflow.h",
    ],
    hdrs = ["check.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":common",
        ":effort",
        ":replay",
        "//core/check/proof",
        "//core/ir",
        "//core/ir:text",
        "//core/target",
        "//core/target:index_width",
        "//third_party:absl",
    ],
)

# A pass may be tested with the checker, but shares no code with it.
sluice_library(
    name = "for_tests",
    testonly = True,
    textual_hdrs = ["check.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [":check"],
)

sluice_library(
    name = "effort",
    hdrs = ["effort.h"],
    visibility = [":__subpackages__"],
)

sluice_library(
    name = "common",
    srcs = [
        "bytes.cc",
        "findings.cc",
        "places.cc",
        "sharing.cc",
    ],
    hdrs = [
        "bytes.h",
        "findings.h",
        "places.h",
        "sharing.h",
    ],
    visibility = [":__subpackages__"],
    deps = [
        ":effort",
        "//core/ir",
        "//core/ir:text",
        "//core/target",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "path",
    srcs = ["path.cc"],
    hdrs = ["path.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":common",
        ":effort",
        "//core/ir",
        "//third_party:absl",
    ],
)

sluice_library(
    name = "replay",
    srcs = [
        "collision_detector.cc",
        "collision_detector.h",
        "replay.cc",
        "running_copies.cc",
        "running_copies.h",
        "unsynchronised.cc",
        "unsynchronised.h",
    ],
    hdrs = ["replay.h"],
    deps = [
        ":common",
        ":effort",
        ":path",
        "//core/ir",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "check_test",
    srcs = ["check_test.cc"],
    deps = [
        ":check",
        "//core/ir:text",
        "//third_party:absl",
    ],
)
