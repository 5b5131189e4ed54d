"""Finds and starts the programs that come with this module."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from sluice._errors import Error, from_diagnostics

_HERE = Path(__file__).resolve().parent
# A wheel has the installation inside the module. Otherwise the module is in the installation's
# lib/python3/dist-packages.
PREFIX = _HERE / "prefix" if (_HERE / "prefix").is_dir() else _HERE.parents[3]
TOOL = PREFIX / "bin/sluice"


def _start(
    program: Path | str, *words: object, directory: str | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [program, *map(str, words)],
        cwd=directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def run(command: str, *words: object, directory: str | None = None) -> str:
    """Returns what the tool printed on standard error: its warnings and remarks."""
    result = _start(TOOL, command, "--json-errors", *words, directory=directory)
    if result.returncode == 0:
        return result.stderr
    last = result.stderr.rstrip("\n").rpartition("\n")[2]
    if last.startswith("[{"):
        raise from_diagnostics(json.loads(last))
    raise Error(result.stderr.strip() or f"{TOOL} ended with the status {result.returncode}")


def link(archive: Path, shared: Path) -> None:
    folders = f"{PREFIX}/lib/sluice/tools{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    linker = shutil.which("ld.lld-22", path=folders) or shutil.which("ld.lld", path=folders)
    if linker is None:
        raise Error("ld.lld-22 is not on the PATH; install the Debian package lld-22")
    result = _start(linker, "-shared", "-Bsymbolic", "--whole-archive", archive, "-o", shared)
    if result.returncode != 0:
        raise Error(result.stderr.strip())


def main() -> NoReturn:
    """Becomes the tool, without the signals that Python ignores."""
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(TOOL, [str(TOOL), *sys.argv[1:]])
