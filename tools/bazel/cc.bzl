"""C++ rules that carry Sluice's compiler options, so that no .bazelrc has to."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COPTS = [
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",
    "-Wno-sign-compare",
    "-Wno-unused-parameter",
    "-ffunction-sections",
    "-fdata-sections",
]

_CXXOPTS = [
    "-std=c++20",
    "-fno-exceptions",
]

def sluice_library(name, copts = [], **kwargs):
    """A cc_library with Sluice's options."""
    cc_library(name = name, copts = _COPTS + copts, cxxopts = _CXXOPTS, linkstatic = True, **kwargs)

def sluice_binary(name, copts = [], linkopts = [], **kwargs):
    """A cc_binary with Sluice's options."""
    cc_binary(
        name = name,
        copts = _COPTS + copts,
        cxxopts = _CXXOPTS,
        linkopts = ["-Wl,--gc-sections"] + linkopts,
        **kwargs
    )

def sluice_test(name, copts = [], deps = [], **kwargs):
    """A cc_test with Sluice's options, GoogleTest and its main()."""
    cc_test(
        name = name,
        copts = _COPTS + copts,
        cxxopts = _CXXOPTS,
        linkstatic = True,
        deps = deps + [Label("//third_party:gtest")],
        **kwargs
    )
