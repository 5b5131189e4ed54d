load("@rules_cc//cc:defs.bzl", "cc_library")
load("@sluice//:defs.bzl", "sluice_cc_library")

package(default_visibility = ["//app:__pkg__"])

exports_files([
    "digits.expected",
    "digits.input",
])

config_setting(
    name = "for_dsp",
    define_values = {"chip": "dsp"},
)

# `bazel build //models:digits --define=chip=dsp --output_groups=+report`
sluice_cc_library(
    name = "digits",
    src = "digits.tflite",
    pools = select({
        ":for_dsp": {"vtcm": "64K"},
        "//conditions:default": {},
    }),
    target = select({
        ":for_dsp": "hexagon-v68",
        "//conditions:default": "host",
    }),
)

# A hand-written loop, compiled with our plugin, that calls a C function of ours.
sluice_cc_library(
    name = "brighten",
    src = "brighten.sir",
    plugins = ["//compiler:double_buffer"],
    target = "host",
    deps = [":kernels"],
)

cc_library(
    name = "kernels",
    srcs = ["kernels.c"],
)
