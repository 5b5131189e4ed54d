"""Compiling: options as flags, and what the tool leaves."""

import dataclasses
import html
import json
import numbers
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from sluice import _tool

if TYPE_CHECKING:
    from typing_extensions import Unpack

FilePath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Each stands for a flag of the command line, and `flags` holds any others."""

    pools: Mapping[str, int | str]
    optimize: Literal["speed", "memory"]
    threads: int
    shapes: Mapping[str, Sequence[int]]
    constants: Mapping[str, int]
    expose: Sequence[str | int] | int
    link: Sequence[FilePath]
    flags: Sequence[str]


def flags_for(source: FilePath, target: FilePath, options: Options) -> list[str]:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        known = ", ".join(sorted(Options.__optional_keys__))
        raise TypeError(f"'{unknown[0]}' is no option; there are {known}")

    def each(key: str) -> Any:
        """One value stands for a list of it."""
        values = options.get(key)
        if isinstance(values, str | numbers.Integral | os.PathLike):
            return [values]
        return values.items() if isinstance(values, Mapping) else () if values is None else values

    if isinstance(source, bytes):
        raise TypeError("the model must be the path of a file, not its bytes")
    path = os.fspath(source)
    return [
        f"./{path}" if path.startswith("-") else path,
        f"--target={os.fspath(target)}",
        *(f"--pool={name}:{size}" for name, size in each("pools")),
        *(f"--{key}={value}" for key in ("optimize", "threads") for value in each(key)),
        *(f"--shape={name}:{'x'.join(map(str, shape))}" for name, shape in each("shapes")),
        *(f"--define={name}={value}" for name, value in each("constants")),
        *(f"--expose={'' if isinstance(one, str) else 'layer:'}{one}" for one in each("expose")),
        *(f"--link={os.fspath(file)}" for file in each("link")),
        *each("flags"),
    ]


class Report(dict[str, Any]):
    """The JSON report. A notebook shows it as the HTML page."""

    html: str

    def _repr_html_(self) -> str:
        # In a frame, which keeps its styles and scripts from the notebook's.
        style = "width: 100%; height: 40em; border: 0"
        page = html.escape(self.html)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def run_for_report(
    command: str, *words: object, directory: str | None = None
) -> tuple[Report, str]:
    """The report, and the tool's warnings and remarks."""
    with tempfile.TemporaryDirectory() as folder:
        data, page = Path(folder, "report.json"), Path(folder, "report.html")
        aside = _tool.run(
            command, *words, f"--report={data}", f"--report={page}", directory=directory
        )
        report = Report(json.loads(data.read_bytes()))
        report.html = page.read_text(encoding="utf-8")
    return report, aside


@dataclasses.dataclass(frozen=True)
class Built:
    header: Path
    library: Path
    report: Report = dataclasses.field(repr=False)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def build(flags: Sequence[str], output: FilePath) -> Built:
    report, aside = run_for_report("compile", *flags, "-o", os.fspath(output))
    if aside:
        warnings.warn(aside.rstrip(), stacklevel=3)
    name = report["name"]
    return Built(Path(output, f"{name}.h"), Path(output, f"lib{name}.a"), report)


def compile(
    source: FilePath,
    target: FilePath,
    *,
    output: FilePath = ".",
    name: str | None = None,
    **options: "Unpack[Options]",
) -> Built:
    """Writes libNAME.a and NAME.h in `output`, for a .tflite or .onnx model or a .sir program."""
    named = [] if name is None else [f"--name={name}"]
    return build([*flags_for(source, target, options), *named], output)
