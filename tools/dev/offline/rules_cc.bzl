"""Stands in for rules_cc under Bazel 9, which has no C++ rules of its own, and which Debian's predates.

It has only what Sluice and a small workspace use. It builds for this machine, with `cc` and `c++`.
"""

CcInfo = provider("What depending on a library takes.", fields = ["compilation_context", "linking_context"])

def _compilation_context(headers = depset(), includes = depset(), quote_includes = depset(), system_includes = depset()):
    return struct(headers = headers, includes = includes, quote_includes = quote_includes, system_includes = system_includes)

def _linking_context(linker_inputs):
    return struct(linker_inputs = linker_inputs)

def _linker_input(owner, libraries = depset(), user_link_flags = []):
    return struct(owner = owner, libraries = tuple(libraries.to_list()), user_link_flags = tuple(user_link_flags))

# buildifier: disable=unused-variable
def _library_to_link(actions, static_library, alwayslink = False):
    return struct(static_library = static_library, pic_static_library = None, alwayslink = alwayslink)

def _merge(direct_cc_infos = [], cc_infos = []):
    infos = direct_cc_infos + cc_infos
    compiling = [info.compilation_context for info in infos if hasattr(info, "compilation_context")]
    linking = [info.linking_context.linker_inputs for info in infos if hasattr(info, "linking_context")]
    return CcInfo(
        compilation_context = _compilation_context(**{
            field: depset(transitive = [getattr(context, field) for context in compiling])
            for field in ["headers", "includes", "quote_includes", "system_includes"]
        }),
        linking_context = _linking_context(depset(transitive = linking, order = "topological")),
    )

cc_common = struct(
    create_compilation_context = _compilation_context,
    create_library_to_link = _library_to_link,
    create_linker_input = _linker_input,
    create_linking_context = _linking_context,
    merge_cc_infos = _merge,
)

def _with_deps(ctx, own):
    return _merge([own], [dep[CcInfo] for dep in ctx.attr.deps])

def _own_context(ctx):
    def both(folder):
        return [folder or ".", ctx.bin_dir.path + "/" + folder]

    package = "/".join([part for part in [ctx.label.workspace_root, ctx.label.package] if part])
    private = [file for file in ctx.files.srcs if file.extension not in ["c", "cc"]]
    return _compilation_context(
        headers = depset(ctx.files.hdrs + ctx.files.textual_hdrs + private),
        includes = depset([path for folder in ctx.attr.includes for path in both((package or ".") + "/" + folder)]),
        quote_includes = depset(both(ctx.label.workspace_root)),
    )

def _compile(ctx):
    context = _with_deps(ctx, CcInfo(compilation_context = _own_context(ctx))).compilation_context
    objects = []
    for source in ctx.files.srcs:
        if source.extension not in ["c", "cc"]:
            continue
        objects.append(ctx.actions.declare_file("_objs/{}/{}.o".format(ctx.label.name, len(objects))))
        args = ctx.actions.args().add_all(["-fPIC", "-c", source, "-o", objects[-1]])
        args.add_all(["-O2"] if ctx.var["COMPILATION_MODE"] == "opt" else [])
        args.add_all(context.includes, before_each = "-I")
        args.add_all(context.quote_includes, before_each = "-iquote")
        args.add_all(context.system_includes, before_each = "-isystem")
        args.add_all(ctx.fragments.cpp.copts + ctx.attr.copts)
        args.add_all(ctx.fragments.cpp.cxxopts + ctx.attr.cxxopts if source.extension == "cc" else [])
        ctx.actions.run(
            executable = "c++" if source.extension == "cc" else "cc",
            arguments = [args],
            inputs = depset([source], transitive = [context.headers]),
            outputs = objects[-1:],
            mnemonic = "CppCompile",
            use_default_shell_env = True,
        )
    return objects

def _runfiles(ctx):
    others = [target[DefaultInfo].default_runfiles for target in ctx.attr.data + ctx.attr.deps]
    return ctx.runfiles(ctx.files.data).merge_all(others)

def _library_impl(ctx):
    objects = _compile(ctx)
    archives = [ctx.actions.declare_file("lib{}.a".format(ctx.label.name))] if objects else []
    for archive in archives:
        args = ctx.actions.args().add_all(["rcsD", archive] + objects)
        ctx.actions.run(executable = "ar", arguments = [args], inputs = objects, outputs = archives, use_default_shell_env = True)
    libraries = depset([_library_to_link(ctx.actions, archive, ctx.attr.alwayslink) for archive in archives])
    linked = depset([_linker_input(ctx.label, libraries, ctx.attr.linkopts)], order = "topological")
    own = CcInfo(compilation_context = _own_context(ctx), linking_context = _linking_context(linked))
    return [DefaultInfo(files = depset(archives), runfiles = _runfiles(ctx)), _with_deps(ctx, own)]

def _binary_impl(ctx):
    objects = _compile(ctx)
    out = ctx.actions.declare_file(ctx.label.name)
    linked = _with_deps(ctx, CcInfo()).linking_context.linker_inputs.to_list()
    libraries = [library for each in linked for library in each.libraries]
    args = ctx.actions.args().add_all(["-o", out] + objects + (["-shared"] if ctx.attr.linkshared else []))
    args.add("-Wl,--whole-archive").add_all([each.static_library for each in libraries if each.alwayslink])
    args.add("-Wl,--no-whole-archive,--start-group")
    args.add_all([each.static_library for each in libraries if not each.alwayslink]).add("-Wl,--end-group")
    args.add_all([ctx.expand_location(flag, ctx.attr.additional_linker_inputs) for flag in ctx.attr.linkopts])
    args.add_all([flag for each in linked for flag in each.user_link_flags] + ctx.fragments.cpp.linkopts)
    ctx.actions.run(
        executable = "c++",
        arguments = [args],
        inputs = objects + [each.static_library for each in libraries] + ctx.files.additional_linker_inputs,
        outputs = [out],
        mnemonic = "CppLink",
        use_default_shell_env = True,
    )
    return [DefaultInfo(executable = out, runfiles = _runfiles(ctx))]

_ATTRS = {
    "additional_linker_inputs": attr.label_list(allow_files = True),
    "alwayslink": attr.bool(),
    "copts": attr.string_list(),
    "cxxopts": attr.string_list(),
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(providers = [CcInfo]),
    "hdrs": attr.label_list(allow_files = True),
    "includes": attr.string_list(),
    "linkopts": attr.string_list(),
    "linkshared": attr.bool(),
    "linkstatic": attr.bool(doc = "Everything is linked statically."),
    "srcs": attr.label_list(allow_files = [".c", ".cc", ".h", ".inc"]),
    "textual_hdrs": attr.label_list(allow_files = True),
}

cc_library = rule(implementation = _library_impl, attrs = _ATTRS, fragments = ["cpp"])
cc_binary = rule(implementation = _binary_impl, attrs = _ATTRS, fragments = ["cpp"], executable = True)
cc_test = rule(implementation = _binary_impl, attrs = _ATTRS, fragments = ["cpp"], test = True)
