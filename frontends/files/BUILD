load("//tools/bazel:cc.bzl", "sluice_library")

sluice_library(
    name = "files",
    srcs = [
        "exposed.cc",
        "formats.cc",
        "names.cc",
    ],
    hdrs = [
        "exposed.h",
        "formats.h",
        "names.h",
    ],
    visibility = [
        "//frontends:__subpackages__",
        "//tools/driver:__pkg__",
    ],
    deps = ["//third_party:absl"],
)
