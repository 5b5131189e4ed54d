"""Golden-file tests."""

load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//...")

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _golden_impl(ctx):
    sluice = ctx.toolchains[TOOLCHAIN_TYPE]
    plugins = ctx.files.plugins + ctx.files.in_tree_plugins
    words = [ctx.file._runner.short_path, "--tool=" + sluice.tool.short_path]
    words += ["--plugin=" + plugin.short_path for plugin in plugins]
    if ctx.attr.update_command:
        words.append("--update-command=" + ctx.attr.update_command)
    words += [src.short_path for src in ctx.files.srcs]

    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\nexec python3 {}\n".format(" ".join([_quote(word) for word in words])))
    files = [ctx.file._runner] + ctx.files.srcs + ctx.files.data + plugins
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(files, transitive_files = sluice.files))]

_ATTRS = {
    "data": attr.label_list(allow_files = True),
    "in_tree_plugins": attr.label_list(allow_files = [".so"]),
    "plugins": attr.label_list(allow_files = [".so"], cfg = "exec"),
    "srcs": attr.label_list(allow_files = True, allow_empty = False),
    "update_command": attr.string(doc = "Empty in the target that updates."),
    "_runner": attr.label(default = ":golden.py", allow_single_file = True),
}

_golden_test = rule(implementation = _golden_impl, attrs = _ATTRS, toolchains = [TOOLCHAIN_TYPE], test = True)
_golden_update = rule(implementation = _golden_impl, attrs = _ATTRS, toolchains = [TOOLCHAIN_TYPE], executable = True)

def sluice_golden_test(name, srcs, data = [], plugins = [], **kwargs):
    """Runs each file as its `// RUN:` lines say, and compares the output with X.golden.

    `bazel run NAME.update` rewrites the .golden files.

    Args:
      name: The test.
      srcs: Files in this package.
      data: Other files that the commands read.
      plugins: `sluice_plugin` targets that every command loads.
      **kwargs: Common test attributes.
    """
    expected = native.glob([src.rsplit(".", 1)[0] + ".golden" for src in srcs], allow_empty = True)
    update = native.package_relative_label(name + ".update")

    # Plugins are built as the tool is; see in_tree_toolchain.
    in_tree = update.workspace_name == TOOLCHAIN_TYPE.workspace_name
    loaded = {"in_tree_plugins" if in_tree else "plugins": plugins}
    _golden_test(
        name = name,
        srcs = srcs,
        data = data + expected,
        update_command = "bazel run //{}:{}".format(update.package, update.name),
        **(loaded | kwargs)
    )
    _golden_update(name = update.name, testonly = True, srcs = srcs, data = data, **loaded)
