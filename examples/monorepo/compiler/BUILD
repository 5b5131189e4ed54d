load("@sluice//:defs.bzl", "sluice_golden_test", "sluice_plugin")

sluice_plugin(
    name = "double_buffer",
    srcs = ["double_buffer.cc"],
    visibility = ["//models:__pkg__"],
    deps = ["@sluice//plugins/sdk"],
)

sluice_golden_test(
    name = "golden_test",
    srcs = glob(["testdata/*.sir"]),
    plugins = [":double_buffer"],
)
