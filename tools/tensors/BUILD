load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "tensors",
    srcs = [
        "compare.cc",
        "files.cc",
        "spec.cc",
    ],
    hdrs = [
        "compare.h",
        "files.h",
        "spec.h",
    ],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//core/ir",
        "//third_party:absl",
        "//third_party:llvm",
        "//third_party:re2",
    ],
)

sluice_test(
    name = "tensors_test",
    srcs = ["tensors_test.cc"],
    deps = [
        ":tensors",
        "//third_party:absl",
    ],
)
