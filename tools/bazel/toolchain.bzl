"""The toolchain through which the public rules find the compiler."""

visibility("//...")

TOOLCHAIN_TYPE = Label("//tools/bazel:toolchain_type")

def _toolchain_impl(ctx):
    files = depset(
        [ctx.executable.tool] + ctx.files.data,
        transitive = [ctx.attr.tool[DefaultInfo].default_runfiles.files],
    )
    return [platform_common.ToolchainInfo(tool = ctx.executable.tool, files = files)]

def _toolchain_rule(cfg):
    return rule(
        implementation = _toolchain_impl,
        attrs = {
            "data": attr.label_list(allow_files = True, cfg = cfg),
            "tool": attr.label(allow_files = True, executable = True, cfg = cfg, mandatory = True),
        },
    )

_exec_toolchain = _toolchain_rule("exec")
_target_toolchain = _toolchain_rule("target")

def _declare(toolchain_rule, name, tool, data, **kwargs):
    toolchain_rule(name = name + "_files", tool = tool, data = data, tags = ["manual"])
    native.toolchain(name = name, toolchain = name + "_files", toolchain_type = TOOLCHAIN_TYPE, **kwargs)

def sluice_toolchain(name, tool, data = [], **kwargs):
    """Declares a toolchain, for `register_toolchains`.

    Args:
      name: The toolchain.
      tool: bin/sluice of an installation.
      data: The files in its lib/sluice.
      **kwargs: Passed to `toolchain`, such as `exec_compatible_with`.
    """
    _declare(_exec_toolchain, name, tool, data, **kwargs)

def in_tree_toolchain(name, tool):
    """Lets Sluice's own tests share one build of the tool. It cannot cross-compile."""
    _declare(_target_toolchain, name, tool, [])
