"""Runs golden files, or rewrites their expected output. See docs/bazel.md."""

import argparse
import dataclasses
import difflib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = re.compile(r"^\s*(?://|#)\s*(RUN|EXEC|FAIL):(.*)$")
MARK = re.compile(r"(?://|#)\s*(error|warning|note|remark):\s*(.*?)\s*(?=//\s*\w+:|$)")
DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(?:\d+:)? (error|warning|note|remark): (.*)$", re.M)


class Failure(Exception):
    """A golden file's test failed; the message says why."""


@dataclasses.dataclass(frozen=True)
class Message:
    """A diagnostic, or the mark that expects one."""

    line: int
    kind: str
    text: str

    def expects(self, seen: "Message") -> bool:
        return (self.line, self.kind) == (seen.line, seen.kind) and self.text in seen.text


@dataclasses.dataclass(frozen=True)
class Command:
    line: int
    verb: str
    text: str


class GoldenFile:
    """A file that says how it is run and which diagnostics it expects."""

    def __init__(self, path: Path, tool: Path, plugins: list[Path]) -> None:
        self.path = path
        self.tool = tool
        self.plugins = plugins
        self.commands: list[Command] = []
        self.marks: list[Message] = []
        self.seen: list[Message] = []
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        for number, line in enumerate(text.split("\n"), 1):
            if match := COMMAND.match(line):
                self.commands.append(Command(number, match[1], match[2].strip()))
            else:
                self.marks += [Message(number, *mark) for mark in MARK.findall(line)]

    def run(self) -> str:
        """Runs the commands and returns what they printed."""
        if not self.commands:
            raise Failure(f"{self.path}: no `// RUN:`, `// EXEC:` or `// FAIL:` line")
        with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")) as scratch:
            output = "".join(self._run_command(command, scratch) for command in self.commands)
        for mark in self.marks:
            if not any(mark.expects(seen) for seen in self.seen):
                raise self._failure(mark.line, f"no {mark.kind} here says '{mark.text}'\n{output}")
        return output

    def _failure(self, line: int, message: str) -> Failure:
        return Failure(f"{self.path}:{line}: {message}")

    def _arguments(self, command: Command, scratch: str) -> list[str]:
        try:
            words = shlex.split(command.text)
        except ValueError as error:
            raise self._failure(command.line, str(error)) from error
        if not words:
            raise self._failure(command.line, "the command is empty")
        if len(words) == 1 or words[1].startswith(("-", ">")):
            words.insert(1, "%s")
        return [word.replace("%s", self.path.name).replace("%t", scratch) for word in words]

    def _run_command(self, command: Command, scratch: str) -> str:
        words = self._arguments(command, scratch)
        redirect = None
        if words[-2:-1] == [">"]:
            *words, _, redirect = words
        result = subprocess.run(
            [self.tool, *words, *(f"--plugin={plugin}" for plugin in self.plugins)],
            cwd=self.path.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
            check=False,
        )
        self._check_outcome(command, result)
        output = result.stdout + result.stderr
        if redirect:
            Path(scratch, redirect).write_text(result.stdout, encoding="utf-8")
        if command.verb == "EXEC" or not output:
            return ""
        for plugin in self.plugins:
            output = output.replace(str(plugin), plugin.name)
        return f"// {command.text}\n" + output.replace(scratch, "%t")

    def _check_outcome(self, command: Command, result: subprocess.CompletedProcess[str]) -> None:
        seen = [
            Message(int(line), kind, text)
            for name, line, kind, text in DIAGNOSTIC.findall(result.stderr)
            if name == self.path.name
        ]
        self.seen += seen
        errors = [message for message in seen if message.kind == "error"]
        marked = bool(errors) and all(any(m.expects(e) for m in self.marks) for e in errors)
        expected = 1 if command.verb == "FAIL" or (command.verb == "RUN" and marked) else 0
        if result.returncode != expected:
            raise self._failure(
                command.line,
                f"`{command.text}` exited with {result.returncode}, not {expected}\n"
                f"{result.stdout}{result.stderr}",
            )


def read_expected(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def compare(path: Path, actual: str, update_command: str) -> None:
    expected = read_expected(path)
    if actual != expected:
        diff = difflib.unified_diff(
            expected.splitlines(keepends=True),
            actual.splitlines(keepends=True),
            str(path),
            "actual",
        )
        raise Failure(f"{''.join(diff)}\nIf this change is right: {update_command}")


def update(path: Path, actual: str) -> None:
    if actual == read_expected(path):
        return
    if actual:
        path.write_text(actual, encoding="utf-8")
    else:
        path.unlink()
    print(f"updated {path}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, required=True)
    parser.add_argument("--plugin", type=Path, action="append", default=[])
    parser.add_argument("--update-command", help="compare, and print this on a difference")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()
    plugins = [plugin.absolute() for plugin in args.plugin]
    failures = 0
    for path in args.files:
        expected = path.with_suffix(".golden")
        try:
            actual = GoldenFile(path, args.tool.absolute(), plugins).run()
            if args.update_command:
                compare(expected, actual, args.update_command)
            else:
                update(os.environ["BUILD_WORKSPACE_DIRECTORY"] / expected, actual)
        except Failure as failure:
            print(failure, end="\n\n")
            failures += 1
    print(f"{len(args.files) - failures} of {len(args.files)} golden files pass")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
