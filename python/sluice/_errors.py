"""What the tool's errors become."""

from collections.abc import Mapping, Sequence
from typing import Any


class Error(Exception):
    """Its text is the tool's: the place, the cause, and then any notes."""

    def __init__(
        self,
        cause: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        operator: int | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(cause, file, line, column, operator, notes)
        self.cause = cause
        self.file = file
        self.line = line
        self.column = column
        self.operator = operator  # Its number in a model.
        self.notes = list(notes)

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        operator = "" if self.operator is None else f"operator {self.operator}"
        return "\n".join([": ".join(filter(None, [place, operator, self.cause])), *self.notes])


def from_diagnostics(diagnostics: Sequence[Mapping[str, Any]]) -> Error:
    """From what --json-errors prints."""

    def error(entry: Mapping[str, Any], cause: str, notes: Sequence[str] = ()) -> Error:
        place = {key: entry.get(key) for key in ("file", "line", "column", "operator")}
        return Error(cause, notes=notes, **place)

    first, *others = diagnostics
    notes = [str(error(other, f"{other['severity']}: {other['text']}")) for other in others]
    return error(first, first["text"], notes)
