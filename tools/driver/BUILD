load("//tools/bazel:cc.bzl", "sluice_library")

package(default_visibility = ["//tools/cli:__pkg__"])

sluice_library(
    name = "driver",
    srcs = [
        "build.cc",
        "ignored_attributes.cc",
        "ignored_attributes.h",
        "input.cc",
        "kernel_layers.cc",
        "kernel_layers.h",
        "lockstep.cc",
        "lockstep.h",
        "lower.cc",
        "order.cc",
        "value_proof.cc",
    ],
    hdrs = [
        "build.h",
        "input.h",
        "lower.h",
        "order.h",
        "value_proof.h",
    ],
    deps = [
        "//codegen",
        "//core/check",
        "//core/check/values",
        "//core/ir",
        "//core/ir:text",
        "//core/pass",
        "//core/pass:manager",
        "//core/pass:registry",
        "//core/support:suggest",
        "//core/support:system",
        "//core/target",
        "//core/tensor",
        "//frontends/files",
        "//frontends/onnx:import",
        "//frontends/tflite:import",
        "//third_party:absl",
        "//tools/report:describe",
        "//tools/report:footprint",
        "//tools/report:json",
        "//tools/report:report_proto",
    ],
)

sluice_library(
    name = "loader",
    srcs = [
        "loader.cc",
        "plugin_calls.cc",
        "plugin_calls.h",
    ],
    hdrs = ["loader.h"],
    linkopts = ["-ldl"],
    deps = [
        "//core/ir",
        "//core/pass",
        "//core/pass:backend",
        "//core/pass:registry",
        "//core/support:system",
        "//plugins/api",
        "//plugins/codec",
        "//third_party:absl",
        "//third_party:re2",
    ],
)
