"""Follows a page of the manual as a reader would. docs/building.md gives the conventions."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tools.docs.markdown import ROOT, Block, Page

# Bazel cannot run inside a test, so this stands in for ./dev.
DEV = """#!/bin/sh
case $1 in
  sluice) shift && exec sluice "$@" ;;
  install) mkdir -p "$2" && cp -r "{prefix}/." "$2" && chmod -R u+w "$2" ;;
  test) ;; # That is what is running.
  *) echo "the docs test cannot run ./dev $1: mark the block 'sh norun'" >&2 && exit 1 ;;
esac
"""

# Keeps a page's variables and working folder from one command to the next.
PROLOGUE = """[[ ! -f $PAGE_STATE ]] || source "$PAGE_STATE" 2>/dev/null
trap '{ for v in $(compgen -v | grep -vxFf "$PAGE_STATE.own") $(compgen -e); do declare -p $v; done
  printf "cd %q\\n" "$PWD"; } >"$PAGE_STATE"' EXIT
[[ -f $PAGE_STATE.own ]] || compgen -v >"$PAGE_STATE.own"
set -eo pipefail
"""


class Mismatch(Exception):
    """The page says something that is not so."""


def shows(expected: list[str], output: str) -> bool:
    """Whether the lines appear in order. Space is free, and `...` stands for anything."""
    position = 0
    output = " ".join(output.split())
    for piece in (piece for line in expected for piece in line.split("...")):
        piece = " ".join(piece.split())
        position = output.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


class Reader:
    """A shell in a scratch folder that has `examples`, `./dev`, and `sluice` on its path."""

    def __init__(self, folder: Path, tool: Path) -> None:
        self.tool = tool.resolve()
        self.folder = folder / "sluice"
        shutil.copytree(ROOT / "examples", self.folder / "examples", ignore=self._outputs)
        dev = self.folder / "dev"
        dev.write_text(DEV.format(prefix=self.tool.parents[1]))
        dev.chmod(0o755)
        self.env = os.environ | {
            "HOME": str(folder),
            "PAGE_STATE": str(folder / "state"),
            "PYTHONPATH": str(self.tool.parents[1] / "lib/python3/dist-packages"),
            "PATH": f"{self.tool.parent}:{os.environ['PATH']}",
        }
        self.env.pop("SLUICE", None)  # A reader has not set it, and Makefiles would heed it.

    @staticmethod
    def _outputs(_folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name.startswith("bazel-") or name == "build"]

    def follow(self, page: Page) -> None:
        for block in page.blocks():
            try:
                self._follow_block(block)
            except Mismatch as mismatch:
                raise Mismatch(f"{page.path}:{block.line}: {mismatch}") from None

    def _follow_block(self, block: Block) -> None:
        if unknown := set(block.options) - {"file", "fragment", "norun"}:
            raise Mismatch(f"unknown option {unknown}")
        if name := block.options.get("file"):
            self._shell(f"mkdir -p $(dirname {name}) && cat >{name}", stdin=block.text)
        if "norun" in block.options or "fragment" in block.options:
            return
        if block.language in ("sh", "bash", "shell"):
            self._shell(block.text)
        elif block.language == "console":
            self._session(block.text)
        elif block.language == "sir":
            self._parse(block.text)
        elif re.match(r"(\$ )?(\./dev|sluice) \w", block.text) and block.language != "text":
            raise Mismatch("commands belong in a block marked sh or console")

    def _shell(self, script: str, fails: bool = False, stdin: str = "") -> str:
        result = subprocess.run(
            ["bash", "-c", PROLOGUE + script],
            cwd=self.folder,
            env=self.env,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if (result.returncode != 0) != fails:
            raise Mismatch(f"exit status {result.returncode} from\n{script}\n{result.stdout}")
        return result.stdout

    def _session(self, text: str) -> None:
        before, *commands = re.split(r"^\$ ((?:.*\\\n)*.*)\n", text, flags=re.M)
        if before:
            raise Mismatch("a console block starts with '$ '")
        for command, shown in zip(commands[::2], commands[1::2], strict=True):
            output = self._shell(command, fails="error:" in shown)
            if not shows(shown.splitlines(), output):
                raise Mismatch(f"the page shows\n{shown}but `{command}` prints\n{output}")

    def _parse(self, text: str) -> None:
        pools = set(re.findall(r"\] (\w+)", text))
        target = "host" if "ram" in pools else "hexagon-v68"
        target = "cortex-m33" if pools & {"sram", "dram", "flash"} else target
        target = "cuda-sm80" if pools & {"shared", "registers"} else target
        source = '"$HOME/block.sir"'
        self._shell(f"cat >{source}; sluice opt {source} --target={target} --passes=", stdin=text)
