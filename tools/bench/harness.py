"""What the sections of the benchmark share: running programs, printing tables, keeping score."""

import dataclasses
import json
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

HERE = pathlib.Path(__file__).absolute().parent

Argument = str | pathlib.Path
Report = dict[str, Any]


class Failure(Exception):
    """A program failed, or gave a wrong result."""


@dataclasses.dataclass
class Usage:
    output: str
    cpu_seconds: float
    peak_bytes: int


def measure(*command: Argument) -> Usage:
    """Runs a program to its end. CPU time, unlike wall time, does not depend on other work."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode != 0:
        raise Failure(f"{' '.join(map(str, command))}\n{output}")
    return Usage(output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown that also reads well in a terminal."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(cell) for cell in column) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for first, *rest in lines:
        cells = [cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)]
        print("| " + " | ".join([first.ljust(widths[0]), *cells]) + " |", flush=True)


@dataclasses.dataclass
class Bench:
    tool: pathlib.Path
    scratch: pathlib.Path
    shared: pathlib.Path | None  # The folder of models and packing problems.
    peers: pathlib.Path | None  # A Python that has the peers; None with --no-peers.
    gpu_folder: pathlib.Path  # What the section `gpu` writes.
    only: Sequence[str] = ()
    missed: list[str] = dataclasses.field(default_factory=list)
    goals: int = 0

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only

    def skip(self, section: str) -> None:
        print(f"\nSkipped {section}: SLUICE_SHARED names no folder.")

    def sluice(self, *arguments: Argument) -> Usage:
        return measure(self.tool, *arguments)

    def report_and_usage(self, *arguments: Argument) -> tuple[Report, Usage]:
        """Runs a command of the tool, and reads its JSON report."""
        path = self.scratch / "report.json"
        usage = self.sluice(*arguments, f"--report={path}")
        return json.loads(path.read_text()), usage

    def report(self, *arguments: Argument) -> Report:
        return self.report_and_usage(*arguments)[0]

    def goal(self, met: bool, text: str) -> None:
        self.goals += 1
        if not met:
            self.missed.append(text)

    def at_least(self, what: str, value: float, least: float) -> None:
        self.goal(value >= least, f"{what} is {value:,.2f}, below {least:,}")

    def at_most(self, what: str, value: float, most: float) -> None:
        self.goal(value <= most, f"{what} is {value:,.2f}, above {most:,}")
