"""Compiles kernels and runtimes to LLVM bitcode, and harnesses to objects."""

load(":tool.bzl", "tool_attr")

visibility("//...")

_COPTS = ["-ffreestanding", "-nostdlibinc", "-fno-stack-protector", "-O2", "-Wall", "-Wextra"]

_LANGUAGE_OPTS = {
    "c": ["-std=c11"],
    "cc": ["-std=c++20", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"],
}

def _compile(ctx, src, out, copts):
    args = ctx.actions.args()
    args.add("--target=" + ctx.attr.triple)
    args.add_all(_COPTS + _LANGUAGE_OPTS[src.extension])
    if "-Werror" in ctx.fragments.cpp.copts:
        args.add("-Werror")
    for root in depset([file.owner.workspace_root for file in [src] + ctx.files.hdrs]).to_list():
        args.add_all(["-iquote", root or ".", "-iquote", ctx.bin_dir.path + "/" + root])
    args.add_all(copts + ctx.attr.copts)
    args.add_all(["-c", src, "-o", out])
    ctx.actions.run(
        executable = ctx.executable._clang,
        arguments = [args],
        inputs = [src] + ctx.files.hdrs,
        outputs = [out],
        mnemonic = "BitcodeCompile",
        use_default_shell_env = True,
    )
    return out

def _sluice_bitcode_impl(ctx):
    # LLVM's passes wait until the kernels are specialised.
    copts = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    parts = []
    for src in ctx.files.srcs:
        path = "_{}/{}.bc".format(ctx.label.name, src.short_path.removeprefix("../"))
        parts.append(_compile(ctx, src, ctx.actions.declare_file(path), copts))
    out = ctx.actions.declare_file(ctx.label.name + ".bc")
    ctx.actions.run(
        executable = ctx.executable._llvm_link,
        arguments = [part.path for part in parts] + ["-o", out.path],
        inputs = parts,
        outputs = [out],
        mnemonic = "BitcodeLink",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]), runfiles = ctx.runfiles([out]))]

_ATTRS = {
    "copts": attr.string_list(doc = "For clang, after the defaults."),
    "hdrs": attr.label_list(allow_files = True, doc = "Included by their path from the root."),
    "triple": attr.string(mandatory = True),
    "_clang": tool_attr("//third_party:clang"),
}

sluice_bitcode = rule(
    implementation = _sluice_bitcode_impl,
    doc = "Compiles freestanding C or C++ to one bitcode file, NAME.bc.",
    fragments = ["cpp"],
    attrs = _ATTRS | {
        "srcs": attr.label_list(allow_files = [".c", ".cc"], allow_empty = False),
        "_llvm_link": tool_attr("//third_party:llvm_link"),
    },
)

def _sluice_object_impl(ctx):
    out = _compile(ctx, ctx.file.src, ctx.actions.declare_file(ctx.label.name + ".o"), [])
    return [DefaultInfo(files = depset([out]))]

sluice_object = rule(
    implementation = _sluice_object_impl,
    doc = "Compiles one freestanding C or C++ file to an object for `triple`, NAME.o.",
    fragments = ["cpp"],
    attrs = _ATTRS | {"src": attr.label(allow_single_file = [".c", ".cc"], mandatory = True)},
)
