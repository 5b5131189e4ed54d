"""Lays out an installation that needs only glibc: the tool, the SDK, the manual and the notices."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from tools.package import libraries
from tools.package.commands import output_of
from tools.package.notices import write_notices

PKG_CONFIG = """prefix=${{pcfiledir}}/../..
home=${{prefix}}/lib/sluice

Name: sluice-sdk
Description: The C++ SDK for Sluice's plugins
Version: {version}
Cflags: -std=c++20 -fPIC -I${{prefix}}/include -I${{prefix}}/include/sluice-sdk
Libs: -L${{home}}/sdk -lsluice-sdk -L${{home}}/libraries -Wl,--as-needed {abseil} \\
  -Wl,-rpath-link,${{home}}/libraries,--undefined=sluice_plugin_init,--version-script=${{home}}/sdk/plugin.lds
"""


def copy(files: Iterable[Path], root: Path, destination: Path) -> None:
    for file in files:
        copied = destination / file.relative_to(root)
        copied.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copied)


def add_sdk(built: Path, checkout: Path, version: str, abseil: list[str], prefix: Path) -> None:
    """With the Abseil that it was built with, so that a plugin needs only a compiler."""
    headers, folder = prefix / "include/sluice-sdk", prefix / "lib/sluice/sdk"
    copy((h for h in built.rglob("*.h") if h.name != "sluice_plugin.h"), built, headers)
    shutil.copytree("/usr/include/absl", headers / "absl")
    copy([checkout / "tools/bazel/plugin.lds"], checkout / "tools/bazel", folder)
    archives = sorted(built.rglob("*.a"))
    output_of("llvm-ar-22", "qcLD", folder / "libsluice-sdk.a", *archives)
    description = prefix / "lib/pkgconfig/sluice-sdk.pc"
    description.parent.mkdir()
    flags = " ".join(f"-l:{name}" for name in abseil)
    description.write_text(PKG_CONFIG.format(version=version, abseil=flags))


def add_manual(checkout: Path, folder: Path) -> None:
    listed = output_of("git", "ls-files", "-z", "README.md", "docs", "examples", cwd=checkout)
    files = [checkout / name for name in listed.split("\0") if name]
    copy(filter(Path.is_file, files), checkout, folder)


def lay_out(built: Path, checkout: Path, version: str, prefix: Path) -> None:
    """`built` is the runfiles, which hold the tool in dist, and the SDK's headers and archives."""
    dist = built / "dist"
    copy(filter(Path.is_file, dist.rglob("*")), dist, prefix)
    (prefix / "bin/sluice").chmod(0o755)
    # All of it, for plugins that use more than the tool does.
    system = libraries.system_library("libabsl_base.so")
    abseil = sorted(
        output_of("patchelf", "--print-soname", path).strip()
        for path in system.parent.glob("libabsl_*.so")
    )
    originals = libraries.bundle(prefix, abseil)
    if needs := libraries.outside_needs(prefix):
        raise SystemExit("the installation is not self-contained:\n" + "\n".join(needs))
    add_sdk(built, checkout, version, abseil, prefix)
    add_manual(checkout, prefix / "share/doc/sluice")
    write_notices(originals, prefix / "share/doc/sluice/notices")
