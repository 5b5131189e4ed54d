"""Reads the code blocks, tables and links of a Markdown page."""

import dataclasses
import os
import re
import textwrap
from pathlib import Path

# The checkout. The docs may name any file in it, so these tests look past their runfiles.
ROOT = Path(os.path.realpath(__file__)).parents[2]

FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.M)


@dataclasses.dataclass(frozen=True)
class Block:
    """A fenced block. Its opening line is the language, then words such as `file=a.sir`."""

    line: int
    language: str
    options: dict[str, str]
    text: str


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.prose = FENCE.sub("", self.text)

    def blocks(self) -> list[Block]:
        blocks = []
        for match in FENCE.finditer(self.text):
            language, *words = match[2].split() or [""]
            options = {word.partition("=")[0]: word.partition("=")[2] for word in words}
            line = self.text.count("\n", 0, match.start()) + 1
            blocks.append(Block(line, language, options, textwrap.dedent(match[3])))
        return blocks

    def table(self, *headings: str) -> list[list[str]]:
        """The rows of all tables whose first columns have these headings."""
        rows = []
        for table in re.findall(r"(?:^\|.*\|\n)+", self.prose, re.M):
            head, _, *body = (
                [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
                for line in table.splitlines()
            )
            if tuple(head[: len(headings)]) == headings:
                rows += body
        if not rows:
            raise ValueError(f"{self.path} has no table headed {headings}")
        return rows

    def links(self) -> list[str]:
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", self.prose))

    def anchors(self) -> set[str]:
        titles = re.findall(r"^#+ (.*)$", self.prose, re.M)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def manual() -> list[Page]:
    paths = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")]
    return [Page(path) for path in sorted(paths)]


def code_spans(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)
