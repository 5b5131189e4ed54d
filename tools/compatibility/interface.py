"""Lists what a tool offers its users, as facts that every later release must offer too."""

import hashlib
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

COMMANDS = ("compile", "run", "opt", "check", "pack", "targets", "passes")
OWNERSHIPS = [[], ["--io-in-pools"], ["--static-pools"], ["--external-constants"]]
JSON_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "list",
    dict: "object",
}


class Tool:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path = path
        self.folder = folder

    def __call__(self, *words: str | Path) -> str:
        """What it prints, or "" if it fails."""
        result = subprocess.run(
            [self.path, *words], cwd=self.folder, capture_output=True, text=True, check=False
        )
        return result.stdout if result.returncode == 0 else ""

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()


def flags(tool: Tool) -> Iterator[str]:
    for command in COMMANDS:
        for flag, takes in re.findall(
            r"^  (-[-\w]+)(=| (?=[A-Z])|\[=|)", tool(command, "--help"), re.M
        ):
            yield f"{command} {flag}{takes}"


def names(tool: Tool) -> Iterator[str]:
    passes = tool("passes")
    yield from re.findall(r"^  ([-\w]+)", passes, re.M)
    yield from re.findall(r"--option=[-\w]+\.\w+", passes)
    for line in tool("targets").splitlines():
        yield from (f"{line.split()[0]} {pool}" for pool in re.findall(r"(\w+):\d", line))


def json_paths(value: object, path: str) -> Iterator[str]:
    yield f"{path}: {JSON_TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from json_paths(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from json_paths(item, f"{path}[]")


def report_fields(tool: Tool, source: Path) -> Iterator[str]:
    """Those that the release's report.proto does not mark as not stable."""
    model = source / "examples/digits/model.tflite"
    tool("run", model, "--target=hexagon-v68", "--pool=vtcm:2K", "--report=report.json")
    report = json.loads(tool.read("report.json"))
    proto = (source / "tools/report/report.proto").read_text()
    for message, holders in [
        ("Buffer", [buffer for pool in report["pools"] for buffer in pool["buffers"]]),
        ("Layer", report["layers"]),
        ("Loop", report["loops"]),
        ("Run", [report["run"]]),
    ]:
        body = re.findall(rf"message {message} {{(.*?)}}", proto, re.S)[0]
        for field in re.findall(r"(\w+) = \d+; +// Not stable", body):
            for holder in holders:
                holder.pop(field, None)
    yield from json_paths(report, "report")


def header(tool: Tool, source: Path) -> Iterator[str]:
    """Each declaration, and each macro; with its value, unless that is a need of memory."""
    model = source / "examples/digits/model.tflite"
    for target in ("hexagon-v68", "cortex-m33"):
        for ownership in OWNERSHIPS:
            tool("compile", model, f"--target={target}", "--name=net", "-o", ".", *ownership)
            text = re.sub(r"/\*.*?\*/", "", tool.read("net.h"), flags=re.S)
            text = re.sub(r"(NET_(?!INPUT|OUTPUT)\w+_(?:SIZE|ALIGN)) \d+", r"\1", text)
            for item in re.findall(r"#define.*|int32_t net_.*|typedef struct {[^}]*} \w+", text):
                yield " ".join([target, *ownership, *item.split()])


def programs(tool: Tool, source: Path) -> Iterator[str]:
    """Each file that parses, with a digest of all that was read from it."""
    for file in sorted(source.rglob("*.sir")):
        if text := tool("opt", file):
            yield f"{file.relative_to(source)} {hashlib.sha256(text.encode()).hexdigest()[:16]}"


def descriptions(tool: Tool, source: Path) -> Iterator[str]:
    """Each file that compiles a model, with the pools that it describes."""
    model = source / "examples/digits/model.tflite"
    for file in sorted(source.rglob("*.textproto")):
        if tool("compile", model, f"--target={file}", "-o", ".", "--report=report.json"):
            pools = json.loads(tool.read("report.json"))["pools"]
            yield f"{file.relative_to(source)} {[(pool['name'], pool['size']) for pool in pools]}"


def describe(tool_path: Path, source: Path) -> dict[str, list[str]]:
    """`source` holds the files of the release."""
    with tempfile.TemporaryDirectory() as scratch:
        tool = Tool(tool_path, Path(scratch))
        facts = {
            "flags": flags(tool),
            "names": names(tool),
            "report fields": report_fields(tool, source),
            "header": header(tool, source),
            "programs": programs(tool, source),
            "descriptions": descriptions(tool, source),
        }
        return {kind: sorted(set(items)) for kind, items in facts.items()}
