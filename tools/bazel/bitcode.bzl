"""Compiles kernels and runtimes to LLVM bitcode."""

load(":tool.bzl", "tool_attr")

_COPTS = ["-ffreestanding", "-nostdlibinc", "-fno-stack-protector", "-O2", "-Wall", "-Wextra"]

_LANGUAGE_OPTS = {
    "c": ["-std=c11"],
    "cc": ["-std=c++20", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"],
}

def _compile(ctx, src):
    out = ctx.actions.declare_file("_{}/{}.bc".format(ctx.label.name, src.short_path.removeprefix("../")))
    args = ctx.actions.args()
    args.add("--target=" + ctx.attr.triple)
    args.add_all(_COPTS + _LANGUAGE_OPTS[src.extension])
    if "-Werror" in ctx.fragments.cpp.copts:
        args.add("-Werror")
    if not ctx.attr.optimize:
        args.add_all(["-Xclang", "-disable-llvm-passes"])
    for root in depset([file.owner.workspace_root for file in [src] + ctx.files.hdrs]).to_list():
        args.add_all(["-iquote", root or ".", "-iquote", ctx.bin_dir.path + "/" + root])
    args.add_all(ctx.attr.copts)
    args.add_all(["-emit-llvm", "-c", src, "-o", out])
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
    parts = [_compile(ctx, src) for src in ctx.files.srcs]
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

sluice_bitcode = rule(
    implementation = _sluice_bitcode_impl,
    doc = "Compiles freestanding C or C++ to one bitcode file, NAME.bc.",
    fragments = ["cpp"],
    attrs = {
        "copts": attr.string_list(doc = "For clang, after the defaults."),
        "hdrs": attr.label_list(allow_files = True, doc = "Included by their path from the root."),
        "optimize": attr.bool(doc = "Run LLVM's passes now. By default they wait for specialisation."),
        "srcs": attr.label_list(allow_files = [".c", ".cc"], allow_empty = False),
        "triple": attr.string(mandatory = True),
        "_clang": tool_attr("//third_party:clang"),
        "_llvm_link": tool_attr("//third_party:llvm_link"),
    },
)
