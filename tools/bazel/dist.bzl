"""Lays the tool out as it is installed, so that it finds its files in one way everywhere."""

visibility("//...")

def _copy(ctx, file, path):
    # A copy, not a link: the tool looks beside its real path.
    out = ctx.actions.declare_file("dist/" + path)
    ctx.actions.run_shell(
        command = 'cp "$1" "$2"',
        arguments = [file.path, out.path],
        inputs = [file],
        outputs = [out],
        mnemonic = "DistCopy",
        execution_requirements = {"no-cache": "1"},
        use_default_shell_env = True,
    )
    return out

def _sluice_dist_impl(ctx):
    tool = _copy(ctx, ctx.executable.tool, "bin/sluice")
    files = [tool]
    for target, folder in ctx.attr.folders.items():
        files += [_copy(ctx, file, folder + "/" + file.basename) for file in target.files.to_list()]
    return [DefaultInfo(executable = tool, files = depset([tool]), runfiles = ctx.runfiles(files))]

sluice_dist = rule(
    implementation = _sluice_dist_impl,
    executable = True,
    attrs = {
        "folders": attr.label_keyed_string_dict(allow_files = True, doc = "Files, and the folder each goes in."),
        "tool": attr.label(executable = True, cfg = "target", mandatory = True),
    },
)
