"""libFuzzer targets."""

load(":cc.bzl", "sluice_binary", "sluice_library")

visibility("//...")

def sluice_fuzzer(name, corpus = [], deps = [], **kwargs):
    """A fuzzer for `./dev fuzz`. Other builds compile its sources but do not link them.

    Args:
      name: The fuzzer, by convention X_fuzzer.
      corpus: Seed inputs.
      deps: As for cc_binary.
      **kwargs: Passed to the library; `srcs` defines LLVMFuzzerTestOneInput.
    """
    sluice_library(name = name + "_entry", testonly = True, deps = deps, alwayslink = True, **kwargs)
    sluice_binary(
        name = name,
        testonly = True,
        data = corpus,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["fuzzer", "manual"],
        deps = [name + "_entry"],
    )
