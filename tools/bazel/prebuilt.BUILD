# The BUILD file for an installation or an unpacked tarball. See docs/bazel.md.

load("@sluice//:defs.bzl", "sluice_toolchain")

sluice_toolchain(
    name = "toolchain",
    data = glob(["lib/sluice/**"]),
    tool = "bin/sluice",
)
