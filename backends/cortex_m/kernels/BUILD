load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

# What the kernels are specialised for.
sluice_library(
    name = "constants",
    hdrs = [
        "constants.h",
        "dsp/depthwise.h",
    ],
    visibility = ["//backends/cortex_m/select:__pkg__"],
    deps = ["//backends/portable:constants"],
)

FAMILIES = {
    "dsp": ("thumbv7em-none-eabi", "cortex-m4"),
    "helium": ("thumbv8.1m.main-none-eabi", "cortex-m55"),
}

[
    (
        sluice_bitcode(
            name = family + "_kernels",
            srcs = glob([
                "*.cc",
                family + "/*.cc",
            ]),
            hdrs = glob([
                "*.h",
                family + "/*.h",
            ]) + ["//backends/portable:kernel_headers"],
            copts = [
                "-mcpu=" + cpu,
                "-mfloat-abi=softfp",
            ],
            triple = triple,
        ),
        sluice_embed(
            name = family + "_bitcode",
            src = ":{}_kernels".format(family),
            symbol = family.capitalize() + "KernelBitcode",
            visibility = ["//plugins/cortex_m:__pkg__"],
        ),
    )
    for family, (triple, cpu) in FAMILIES.items()
]
