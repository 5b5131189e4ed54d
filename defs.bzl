"""Sluice's public Bazel rules. See docs/bazel.md."""

load("//tools/bazel:bitcode.bzl", _sluice_bitcode = "sluice_bitcode")
load("//tools/bazel:embed.bzl", _sluice_embed = "sluice_embed")
load("//tools/bazel:golden.bzl", _sluice_golden_test = "sluice_golden_test")
load("//tools/bazel:library.bzl", _sluice_cc_library = "sluice_cc_library")
load("//tools/bazel:plugin.bzl", _sluice_plugin = "sluice_plugin")
load("//tools/bazel:toolchain.bzl", _sluice_toolchain = "sluice_toolchain")

sluice_bitcode = _sluice_bitcode
sluice_embed = _sluice_embed
sluice_cc_library = _sluice_cc_library
sluice_golden_test = _sluice_golden_test
sluice_plugin = _sluice_plugin
sluice_toolchain = _sluice_toolchain
