"""Gathers the C++ SDK for a package."""

load("@sluice_system//:cc.bzl", "cc")

visibility("private")

def _sdk_files_impl(ctx):
    info = cc.common.merge_cc_infos(cc_infos = [dep[cc.Info] for dep in ctx.attr.deps])
    files = [header for header in info.compilation_context.headers.to_list() if header.extension == "h"]
    for linked in info.linking_context.linker_inputs.to_list():
        files += [library.pic_static_library or library.static_library for library in linked.libraries]
    return [DefaultInfo(runfiles = ctx.runfiles(files))]

sdk_files = rule(
    implementation = _sdk_files_impl,
    doc = "Its runfiles are the headers and archives of `deps`, and of all that they need.",
    attrs = {"deps": attr.label_list(providers = [cc.Info])},
)
