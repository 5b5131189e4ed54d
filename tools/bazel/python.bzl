"""Tests and programs written in Python, without a dependency on rules_python."""

visibility("//...")

def _python_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, '#!/bin/sh\nPYTHONPATH="$PWD" exec python3 -B {} "$@"\n'.format(ctx.file.src.short_path))
    runfiles = ctx.runfiles([ctx.file.src] + ctx.files.data)
    env = {key: ctx.expand_location(value, ctx.attr.data) for key, value in ctx.attr.env.items()}
    return [
        DefaultInfo(
            executable = script,
            runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data]),
        ),
        RunEnvironmentInfo(env),
    ]

_ATTRS = {
    "data": attr.label_list(allow_files = True, doc = "Files it reads, and modules it imports by path."),
    "env": attr.string_dict(doc = "Variables; `$(rootpath ...)` is expanded."),
    "src": attr.label(allow_single_file = [".py"], mandatory = True),
}

sluice_python_test = rule(
    implementation = _python_impl,
    doc = "Runs a script with the system's python3, from the root of the runfiles.",
    test = True,
    attrs = _ATTRS,
)

sluice_python_binary = rule(
    implementation = _python_impl,
    doc = "The same, for `bazel run`.",
    executable = True,
    attrs = _ATTRS,
)
