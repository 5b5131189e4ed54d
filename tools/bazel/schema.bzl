"""C++ libraries generated from protobuf and FlatBuffers schemas."""

load(":cc.bzl", "sluice_library")
load(":tool.bzl", "tool_attr")

visibility("//...")

def _protoc_impl(ctx):
    root = ctx.label.workspace_root or "."
    ctx.actions.run(
        executable = ctx.executable._protoc,
        arguments = [
            "--proto_path=" + root,
            "--cpp_out={}/{}".format(ctx.bin_dir.path, root),
            ctx.file.src.path,
        ],
        inputs = [ctx.file.src] + ctx.files.imports,
        outputs = ctx.outputs.outs,
        mnemonic = "Protoc",
        use_default_shell_env = True,
    )

_protoc = rule(
    implementation = _protoc_impl,
    attrs = {
        "imports": attr.label_list(allow_files = [".proto"]),
        "outs": attr.output_list(),
        "src": attr.label(allow_single_file = [".proto"]),
        "_protoc": tool_attr("//third_party:protoc"),
    },
)

def sluice_proto_library(name, src, imports = [], deps = [], **kwargs):
    """Compiles X.proto to a library with the header X.pb.h.

    Args:
      name: The library.
      src: X.proto, in this package.
      imports: The .proto files that it imports.
      deps: Their libraries.
      **kwargs: Passed to the library.
    """
    stem = src.removesuffix(".proto")
    _protoc(name = name + "_protoc", src = src, imports = imports, outs = [stem + ".pb.h", stem + ".pb.cc"])
    sluice_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        copts = ["-w"],
        deps = deps + [Label("//third_party:protobuf")],
        **kwargs
    )

def _flatc_impl(ctx):
    ctx.actions.run(
        executable = ctx.executable._flatc,
        arguments = ["--cpp"] + ctx.attr.flags + ["-o", ctx.outputs.out.dirname, ctx.file.src.path],
        inputs = [ctx.file.src],
        outputs = [ctx.outputs.out],
        mnemonic = "Flatc",
        use_default_shell_env = True,
    )

_flatc = rule(
    implementation = _flatc_impl,
    attrs = {
        "flags": attr.string_list(),
        "out": attr.output(),
        "src": attr.label(allow_single_file = [".fbs"]),
        "_flatc": tool_attr("//third_party:flatc"),
    },
)

def sluice_flatbuffer_library(name, src, flags = ["--scoped-enums"], **kwargs):
    """Compiles X.fbs to a library with the header X_generated.h.

    Args:
      name: The library.
      src: X.fbs, in this package.
      flags: For flatc.
      **kwargs: Passed to the library.
    """
    header = src.removesuffix(".fbs") + "_generated.h"
    _flatc(name = name + "_flatc", src = src, flags = flags, out = header)
    sluice_library(name = name, hdrs = [header], deps = [Label("//third_party:flatbuffers")], **kwargs)
