"""Builds a plugin."""

load(":cc.bzl", "sluice_binary")

visibility("//...")

_VERSION_SCRIPT = Label("//tools/bazel:plugin.lds")

def sluice_plugin(name, linkopts = [], visibility = None, **kwargs):
    """Builds NAME.so, which exports only `sluice_plugin_init`.

    Args:
      name: The target; the file is NAME.so.
      linkopts: As for cc_binary.
      visibility: As for cc_binary.
      **kwargs: Passed to cc_binary: `srcs` (C or C++), `deps`, `copts` and so on.
    """
    sluice_binary(
        name = name + ".so",
        additional_linker_inputs = [_VERSION_SCRIPT],
        linkopts = [
            "-Wl,--version-script=$(location {})".format(_VERSION_SCRIPT),
            "-Wl,--undefined=sluice_plugin_init",
            "-Wl,-z,defs",
        ] + linkopts,
        linkshared = True,
        visibility = visibility,
        **kwargs
    )
    native.alias(
        name = name,
        testonly = kwargs.get("testonly"),
        actual = name + ".so",
        visibility = visibility,
    )
