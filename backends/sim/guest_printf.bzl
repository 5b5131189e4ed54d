"""Builds the printf of a guest with no C library."""

load("//tools/bazel:bitcode.bzl", "sluice_object")
load("//tools/bazel:embed.bzl", "sluice_embed")

visibility("//backends/...")

def guest_printf(name, symbol, triple, copts = []):
    sluice_object(
        name = name + "_code",
        src = "//backends/sim:guest_printf.cc",
        hdrs = ["//backends/sim:print_format.h"],
        # Inlining all makes it one function, which a timing model can leave out.
        copts = copts + ["-mllvm", "-inline-threshold=100000", "-fno-unroll-loops", "-fno-jump-tables"],
        triple = triple,
    )
    sluice_embed(name = name, src = name + "_code", symbol = symbol)
