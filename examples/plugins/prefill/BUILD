load("@sluice//:defs.bzl", "sluice_golden_test", "sluice_plugin")

exports_files([
    "prefill.c",
    "testdata/padding.sir",
])

sluice_plugin(
    name = "prefill",
    srcs = ["prefill.c"],
    deps = ["@sluice//plugins/api"],
)

sluice_golden_test(
    name = "golden_test",
    srcs = glob(["testdata/*.sir"]),
    plugins = [":prefill"],
)
