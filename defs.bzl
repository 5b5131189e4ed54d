"""Sluice's public Bazel rules. See docs/bazel.md."""

load("//tools/bazel:plugin.bzl", _sluice_plugin = "sluice_plugin")

sluice_plugin = _sluice_plugin
