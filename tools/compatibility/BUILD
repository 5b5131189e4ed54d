# Holds today's tool to what was released. freeze.py writes the archive, which never changes.

load("//tools/bazel:bitcode.bzl", "sluice_bitcode")
load("//tools/bazel:embed.bzl", "sluice_embed")
load("//tools/bazel:plugin.bzl", "sluice_plugin")
load("//tools/bazel:python.bzl", "sluice_python_test")

package(default_testonly = True)

RELEASE = "83e9209.tar.xz"

genrule(
    name = "plugins_from_the_old_sdk",
    srcs = [RELEASE],
    outs = [
        "old_double_buffer.so",
        "old_toy_chip.so",
    ],
    cmd = "$(location build_plugins.sh) $< $(location //third_party:clang) $(RULEDIR)",
    tools = [
        "build_plugins.sh",
        "//third_party:clang",
    ],
)

# The same sources, on today's SDK.
EXAMPLES = {
    "double_buffer.cc": "monorepo/compiler",
    "runtime.c": "plugins/toy_chip",
    "toy.textproto": "plugins/toy_chip",
    "toy_chip.cc": "plugins/toy_chip",
}

[
    genrule(
        name = "extract_" + file,
        srcs = [RELEASE],
        outs = [file],
        cmd = "tar -xOf $< source/examples/{}/{} >$@".format(folder, file),
    )
    for file, folder in EXAMPLES.items()
]

sluice_plugin(
    name = "rebuilt_double_buffer",
    srcs = ["double_buffer.cc"],
    deps = ["//plugins/sdk"],
)

sluice_bitcode(
    name = "runtime_bitcode",
    srcs = ["runtime.c"],
    triple = "wasm64-unknown-unknown",
)

sluice_embed(
    name = "runtime",
    src = ":runtime_bitcode",
    symbol = "ToyRuntime",
)

sluice_embed(
    name = "description",
    src = "toy.textproto",
    symbol = "ToyDescription",
)

sluice_plugin(
    name = "rebuilt_toy_chip",
    srcs = ["toy_chip.cc"],
    deps = [
        ":description",
        ":runtime",
        "//plugins/sdk",
        "//plugins/sdk:dma",
        "//plugins/sdk:native_run",
    ],
)

sluice_python_test(
    name = "release_test",
    timeout = "long",
    src = "release_test.py",
    data = [
        RELEASE,
        "interface.py",
        ":plugins_from_the_old_sdk",
        ":rebuilt_double_buffer",
        ":rebuilt_toy_chip",
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)
