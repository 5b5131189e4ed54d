"""Precompiled system headers, which cut the time to compile a file to a third.

They need clang, so they are off unless --define=sluice_pch=on is given.
"""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load("@sluice_system//:cc.bzl", "cc")

visibility("//...")

def _precompiled_header_impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".pch")
    toolchain = find_cc_toolchain(ctx)
    features = cc.common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    context = cc.common.merge_compilation_contexts(
        compilation_contexts = [dep[cc.Info].compilation_context for dep in ctx.attr.deps],
    )
    variables = cc.common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        system_include_directories = context.system_includes,
        use_pic = True,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
    )
    action = {"action_name": ACTION_NAMES.cpp_compile, "feature_configuration": features}
    args = ctx.actions.args()
    args.add_all(cc.common.get_memory_inefficient_command_line(variables = variables, **action))

    # The source is a harmless system file: a path in this sandbox would mean nothing in the next.
    args.add_all(ctx.attr.headers, before_each = "-include")
    args.add_all(["-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates"])

    # The language must be that of its users, which `layering_check` changes.
    if "layering_check" in ctx.features:
        args.add_all(["-Xclang", "-fno-cxx-modules", "-fmodules-strict-decluse"])
    args.add_all(["-x", "c++-header", "/usr/include/stdc-predef.h", "-o", out])
    ctx.actions.run(
        executable = cc.common.get_tool_for_action(**action),
        arguments = [args],
        inputs = toolchain.all_files,
        outputs = [out],
        mnemonic = "PrecompileHeaders",
        use_default_shell_env = True,
    )
    return [
        DefaultInfo(files = depset([out])),
        cc.Info(compilation_context = cc.common.create_compilation_context(headers = depset([out]))),
    ]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    doc = "Writes NAME.pch. A C++ target that depends on this may name it in `-include-pch`.",
    fragments = ["cpp"],
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
    attrs = {
        "copts": attr.string_list(doc = "They must agree with those of its users."),
        "deps": attr.label_list(providers = [cc.Info], doc = "For their include paths."),
        "headers": attr.string_list(doc = "System headers, as an #include spells them."),
    },
)
