"""Installs Sluice in a prefix, or writes its packages. ./dev starts it, among its runfiles."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from tools.package.archives import WRITERS
from tools.package.commands import output_of
from tools.package.installation import lay_out


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(WRITERS))
    parser.add_argument("--install", action="store_true", help="the folder is a prefix")
    arguments = parser.parse_args()
    if unknown := set(arguments.kinds) - WRITERS.keys():
        parser.error(f"'{min(unknown)}' is none of: {', '.join(WRITERS)}")

    built, checkout = Path.cwd(), Path(os.environ["BUILD_WORKSPACE_DIRECTORY"])
    version = output_of(built / "dist/bin/sluice", "--version").split()[1]
    committed = output_of("git", "log", "-1", "--format=%ct", cwd=checkout).strip()
    os.environ.setdefault("SOURCE_DATE_EPOCH", committed)
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as work:
        prefix, packages = Path(work, "prefix"), Path(work, "packages")
        lay_out(built, checkout, version, prefix)
        if arguments.install:
            # The folders that are Sluice's alone, so that no older file stays in them.
            for own in ("lib/sluice/libraries", "lib/sluice/fallback", "include/sluice-sdk"):
                shutil.rmtree(arguments.folder / own, ignore_errors=True)
            shutil.copytree(prefix, arguments.folder, copy_function=shutil.copy, dirs_exist_ok=True)
            return
        packages.mkdir()
        for kind in arguments.kinds or WRITERS:
            WRITERS[kind](prefix, version, packages)
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for package in sorted(packages.iterdir()):
            print(shutil.move(package, arguments.folder / package.name))


if __name__ == "__main__":
    main()
