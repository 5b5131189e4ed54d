"""C++ rules that carry Sluice's compiler options, so that no .bazelrc has to."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

visibility("//...")

_COPTS = [
    "-Wall",
    "-Wextra",
    "-Wno-deprecated-declarations",  # libstdc++ 12 trips it inside std::stable_sort.
    "-Wno-missing-field-initializers",
    "-Wno-sign-compare",
    "-Wno-unused-parameter",
    "-ffunction-sections",
    "-fdata-sections",
]

CXXOPTS = [
    "-std=c++20",
    "-fno-exceptions",
]

# Tests take longer to optimise than to run.
TEST_COPTS = ["-O0"]

def _if_precompiling(values):
    return select({Label("//tools/bazel:precompiles"): values, "//conditions:default": []})

def _precompiled_header_for(deps):
    labels = [native.package_relative_label(dep) for dep in deps] if type(deps) == "list" else []
    for library in ["llvm", "protobuf"]:
        if Label("//third_party:" + library) in labels:
            return library
    return "base"

def _options(copts, deps, header = None):
    """The `copts`, `cxxopts` and `deps` of a target."""
    cxxopts = CXXOPTS

    # Clang refuses a header that was precompiled for another language or machine.
    if type(copts) == "list" and all([copt[:2] in ["-D", "-W", "-w"] for copt in copts]):
        header = header or _precompiled_header_for(deps)
        cxxopts += _if_precompiling(["-include-pch", "$(BINDIR)/tools/bazel/pch/{}.pch".format(header)])
        deps += _if_precompiling([Label("//tools/bazel/pch:" + header)])
    return {"copts": _COPTS + copts, "cxxopts": cxxopts, "deps": deps}

def sluice_library(name, copts = [], deps = [], **kwargs):
    """A cc_library with Sluice's options."""
    cc_library(name = name, linkstatic = True, **(_options(copts, deps) | kwargs))

def sluice_binary(name, copts = [], deps = [], linkopts = [], **kwargs):
    """A cc_binary with Sluice's options."""
    cc_binary(name = name, linkopts = ["-Wl,--gc-sections"] + linkopts, **(_options(copts, deps) | kwargs))

def sluice_test(name, copts = [], deps = [], **kwargs):
    """A cc_test with Sluice's options, GoogleTest and its main()."""
    options = _options(copts, deps + [Label("//third_party:gtest")], header = "test")
    options["copts"] = TEST_COPTS + options["copts"]
    cc_test(name = name, linkstatic = True, **(options | kwargs))
