"""Wraps an installation as a tarball, a .deb or a wheel."""

import os
import shutil
import tempfile
from pathlib import Path

from tools.package.commands import output_of
from tools.package.libraries import GLIBC

MACHINE = os.uname().machine
SUMMARY = "ahead-of-time compiler of quantised models, for DSPs, microcontrollers and CPUs"

CONTROL = """Package: sluice
Version: {version}
Architecture: {architecture}
Maintainer: The Sluice authors <sluice@localhost>
Installed-Size: {size}
Depends: libc6 (>= {glibc})
Recommends: clang-22 | clang, python3-numpy, qemu-system-arm
Section: devel
Priority: optional
Description: {summary}
 Compiles a TensorFlow Lite or ONNX model, or a hand-written loop, into a static
 library and a C header. The code overlaps copies with compute and never allocates.
"""

METADATA = """Metadata-Version: 2.1
Name: sluice-compiler
Version: {version}
Summary: {summary}
Requires-Python: >=3.10
Requires-Dist: numpy>=1.22
Description-Content-Type: text/markdown

"""
WHEEL = "Wheel-Version: 1.0\nGenerator: sluice\nRoot-Is-Purelib: false\nTag: {tag}\n"
ENTRY_POINTS = "[console_scripts]\nsluice = sluice._tool:main\n"


def link_tree(source: Path, destination: Path) -> None:
    shutil.copytree(source, destination, copy_function=os.link)


def write_tarball(prefix: Path, version: str, folder: Path) -> None:
    name = f"sluice-{version}-linux-{MACHINE}"
    with tempfile.TemporaryDirectory(dir=prefix.parent) as work:
        link_tree(prefix, Path(work, name))
        same = [
            "--sort=name",
            "--owner=0",
            "--group=0",
            f"--mtime=@{os.environ['SOURCE_DATE_EPOCH']}",
        ]
        output_of("tar", "-C", work, *same, "-czf", folder / f"{name}.tar.gz", name)


def write_deb(prefix: Path, version: str, folder: Path) -> None:
    architecture = output_of("dpkg", "--print-architecture").strip()
    with tempfile.TemporaryDirectory(dir=prefix.parent) as work:
        root = Path(work, "root")
        link_tree(prefix, root / "usr")
        (root / "DEBIAN").mkdir()
        size = output_of("du", "-sk", "--apparent-size", prefix).split()[0]
        fields = {"architecture": architecture, "size": size, "glibc": "{}.{}".format(*GLIBC)}
        (root / "DEBIAN/control").write_text(
            CONTROL.format(version=version, summary=SUMMARY, **fields)
        )
        deb = folder / f"sluice_{version}_{architecture}.deb"
        output_of("dpkg-deb", "--root-owner-group", "-Zzstd", "--build", root, deb)


def write_wheel(prefix: Path, version: str, folder: Path) -> None:
    """The installation lies inside the module."""
    with tempfile.TemporaryDirectory(dir=prefix.parent) as work:
        module, info = Path(work, "sluice"), Path(work, f"sluice_compiler-{version}.dist-info")
        link_tree(prefix / "lib/python3/dist-packages/sluice", module)
        link_tree(prefix, module / "prefix")
        shutil.rmtree(module / "prefix/lib/python3")
        info.mkdir()
        readme = (prefix / "share/doc/sluice/README.md").read_text()
        (info / "METADATA").write_text(METADATA.format(version=version, summary=SUMMARY) + readme)
        tag = "py3-none-manylinux_{}_{}_{}".format(*GLIBC, MACHINE)
        (info / "WHEEL").write_text(WHEEL.format(tag=tag))
        (info / "entry_points.txt").write_text(ENTRY_POINTS)
        output_of("/usr/bin/python3", "-m", "wheel", "pack", work, "--dest-dir", folder)


WRITERS = {"tarball": write_tarball, "deb": write_deb, "wheel": write_wheel}
