"""Compiles a model or a .sir file to a C++ dependency."""

load("@sluice_system//:cc.bzl", "cc")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//...")

def _c_name(ctx):
    name = ctx.attr.c_name or ctx.label.name
    if name[0].isdigit() or not name.replace("_", "").isalnum():
        fail("'{}' is not a C identifier: set c_name to one".format(name))
    return name

def _cc_info(ctx, header, archive):
    library = cc.common.create_library_to_link(actions = ctx.actions, static_library = archive)
    linker_input = cc.common.create_linker_input(owner = ctx.label, libraries = depset([library]))
    own = cc.Info(
        compilation_context = cc.common.create_compilation_context(
            headers = depset([header]),
            quote_includes = depset([(ctx.bin_dir.path + "/" + ctx.label.workspace_root).rstrip("/")]),
        ),
        linking_context = cc.common.create_linking_context(linker_inputs = depset([linker_input])),
    )
    return cc.common.merge_cc_infos(direct_cc_infos = [own], cc_infos = [dep[cc.Info] for dep in ctx.attr.deps])

def _sluice_cc_library_impl(ctx):
    sluice = ctx.toolchains[TOOLCHAIN_TYPE]
    name = _c_name(ctx)
    header = ctx.actions.declare_file(name + ".h")
    archive = ctx.actions.declare_file("lib{}.a".format(name))
    reports = [ctx.actions.declare_file(name + ".report." + kind) for kind in ["json", "html"]]
    constants = [
        ctx.actions.declare_file("{}_{}_constants.bin".format(name, pool))
        for pool in ctx.attr.external_constants
    ]

    args = ctx.actions.args()
    args.add_all(["compile", ctx.file.src, "-o", header.dirname, "--name=" + name])
    args.add("--target=" + ctx.expand_location(ctx.attr.target, ctx.attr.data))
    args.add_all(["--pool={}:{}".format(*pool) for pool in ctx.attr.pools.items()])
    args.add_all(["--define={}={}".format(*constant) for constant in ctx.attr.constants.items()])
    args.add_all(ctx.files.plugins, format_each = "--plugin=%s")
    args.add_all(reports, format_each = "--report=%s")
    if constants:
        args.add("--external-constants")
    if ctx.attr.threads:
        args.add(ctx.attr.threads, format = "--threads=%s")
    args.add_all([ctx.expand_location(flag, ctx.attr.data) for flag in ctx.attr.flags])

    # The summary on standard output is in the report; Bazel would print it at every compile.
    ctx.actions.run_shell(
        command = 'exec "$@" >/dev/null',
        arguments = [sluice.tool.path, args],
        inputs = [ctx.file.src] + ctx.files.data + ctx.files.plugins,
        tools = sluice.files,
        outputs = [header, archive] + reports + constants,
        mnemonic = "SluiceCompile",
        progress_message = "Compiling %{input} with Sluice",
        toolchain = TOOLCHAIN_TYPE,
        use_default_shell_env = True,
    )
    runfiles = ctx.runfiles(constants).merge_all([dep[DefaultInfo].default_runfiles for dep in ctx.attr.deps])
    return [
        DefaultInfo(files = depset([header, archive] + constants), runfiles = runfiles),
        OutputGroupInfo(report = depset(reports)),
        _cc_info(ctx, header, archive),
    ]

sluice_cc_library = rule(
    implementation = _sluice_cc_library_impl,
    doc = "Compiles a model or a .sir file to NAME.h and libNAME.a. The output group `report` says how.",
    provides = [cc.Info],
    toolchains = [TOOLCHAIN_TYPE],
    attrs = {
        "c_name": attr.string(doc = "The header's name and its functions' prefix; by default, `name`."),
        "constants": attr.string_dict(doc = "Values for the program's `const` lines, such as `{\"ROWS\": \"16\"}`."),
        "data": attr.label_list(allow_files = True, doc = "Other files that the compile reads."),
        "deps": attr.label_list(providers = [cc.Info], doc = "Libraries that define the externs."),
        "external_constants": attr.string_list(doc = "The pools that hold constants, to write those to files."),
        "flags": attr.string_list(doc = "More flags for `sluice compile`; `$(location)` is expanded."),
        "plugins": attr.label_list(allow_files = [".so"], cfg = "exec", doc = "`sluice_plugin` targets."),
        "pools": attr.string_dict(doc = "Capacities by pool, such as `{\"vtcm\": \"256K\"}`."),
        "src": attr.label(allow_single_file = True, mandatory = True, doc = "A .tflite, .onnx or .sir file."),
        "target": attr.string(mandatory = True, doc = "A target's name, or `$(location)` of a description in `data`."),
        "threads": attr.int(doc = "The threads to plan for, which the application lends to NAME_run_parallel."),
    },
)
