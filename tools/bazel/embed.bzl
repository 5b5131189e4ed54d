"""Embeds a file in a program."""

load(":cc.bzl", "sluice_library")

visibility("//...")

_HEADER = """#pragma once

#include "absl/strings/string_view.h"

namespace sluice {{
absl::string_view {symbol}();
}}
"""

# One string literal: compilers read it far faster than a list of numbers.
_WRITE_SOURCE = r"""
set -euo pipefail
{
  echo "#include \"$3\""
  echo 'alignas(16) static const char kData[] = ""'
  od -An -v -to1 "$1" | sed 's/ /\\/g; s/.*/"&"/'
  echo ';'
  echo "absl::string_view sluice::$4() { return {kData, sizeof(kData) - 1}; }"
} >"$2"
"""

def _embed_impl(ctx):
    ctx.actions.write(ctx.outputs.header, _HEADER.format(symbol = ctx.attr.symbol))
    ctx.actions.run_shell(
        command = _WRITE_SOURCE,
        arguments = [ctx.file.src.path, ctx.outputs.source.path, ctx.outputs.header.basename, ctx.attr.symbol],
        inputs = [ctx.file.src],
        outputs = [ctx.outputs.source],
        mnemonic = "Embed",
        use_default_shell_env = True,
    )

_embed = rule(
    implementation = _embed_impl,
    attrs = {
        "header": attr.output(),
        "source": attr.output(),
        "src": attr.label(allow_single_file = True),
        "symbol": attr.string(),
    },
)

def sluice_embed(name, src, symbol, **kwargs):
    """A library whose header, NAME.h, declares `absl::string_view sluice::SYMBOL()`.

    Args:
      name: The library.
      src: The file. Its bytes are aligned to 16 and followed by a zero.
      symbol: The function that returns them.
      **kwargs: Passed to the library.
    """
    _embed(
        name = name + "_embed",
        testonly = kwargs.get("testonly"),
        src = src,
        symbol = symbol,
        header = name + ".h",
        source = name + ".cc",
    )
    sluice_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        deps = [Label("//third_party:absl")],
        **kwargs
    )
