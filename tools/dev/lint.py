"""Checks or fixes the format and style of the sources. Run it as `./dev lint`."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tools.dev import tidy

ROOT = Path(__file__).resolve().parents[2]

PATTERNS = {
    "c": ("*.c", "*.cc", "*.cu", "*.cuh", "*.h", "*.js"),
    "bazel": ("BUILD", "WORKSPACE", "*.bazel", "*.bzl"),
    "python": ("*.py",),
    "shell": ("*.sh", "dev", ".ci/run"),
}

# Off: loads that Debian's rules_cc lacks, and boilerplate for small private macros.
BUILDIFIER_WARNINGS = (
    "--warnings=-native-cc-common,-native-cc-info,-function-docstring,"
    "-unnamed-macro,-function-docstring-args,-function-docstring-return"
)

CHECKS = {
    "c": [["clang-format-22", "--dry-run", "-Werror"]],
    "bazel": [["buildifier", "--mode=check", "--lint=warn", BUILDIFIER_WARNINGS]],
    "python": [["ruff", "format", "-q", "--diff"], ["ruff", "check", "-q"], ["mypy"]],
    "shell": [["shellcheck", "-x"]],
}

FIXES = {
    "c": [["clang-format-22", "-i"]],
    "bazel": [["buildifier"]],
    "python": [["ruff", "check", "-q", "--select=I", "--fix"], ["ruff", "format", "-q"]],
}


def source_files(paths: list[Path]) -> list[Path]:
    """The files in or below `paths` that Git does not ignore, relative to the root."""
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths],
        text=True,
    )
    return sorted({Path(name) for name in listing.split("\0") if Path(name).is_file()})


def changed_files() -> set[Path]:
    listing = subprocess.check_output(["git", "diff", "-z", "--name-only", "--merge-base", "main"])
    listing += subprocess.check_output(["git", "ls-files", "-z", "--others", "--exclude-standard"])
    return {Path(name) for name in listing.decode().split("\0")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--fix", action="store_true", help="format instead of checking")
    parser.add_argument("paths", type=Path, nargs="*", help="files or folders")
    args = parser.parse_args()
    for path in args.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    paths = [path.resolve() for path in args.paths]
    os.chdir(ROOT)
    os.environ["RUFF_CACHE_DIR"] = str(args.cache / "ruff")
    os.environ["MYPY_CACHE_DIR"] = str(args.cache / "mypy")

    files = source_files(paths)
    if args.fix and not paths:
        files = sorted(changed_files().intersection(files))
    failed = []
    for language, commands in (FIXES if args.fix else CHECKS).items():
        chosen = [file for file in files if any(map(file.match, PATTERNS[language]))]
        for command in commands if chosen else []:
            # Tests need no annotations.
            given = [f for f in chosen if command != ["mypy"] or not f.name.endswith("_test.py")]
            if given and subprocess.call([*command, *given]) != 0:
                failed.append(command[0])
    if not args.fix and not tidy.check(files, args.cache / "tidy"):
        failed.append("clang-tidy")
    if failed:
        print(f"lint failed: {', '.join(failed)} (./dev format FILES mends formatting)")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
