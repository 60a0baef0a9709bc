"""The one error for bad input, and the wording that its messages share."""

import difflib
import json
import numbers
from collections.abc import Collection, Sequence
from typing import Any


class InputError(ValueError):
    """The input or an option cannot be used. The message names the place and the way out."""


class BackendError(ConnectionError):
    """The Dask cluster cannot do the work. The message says why."""


class CellError(InputError):
    """A fault in one cell of a table. The command gives its line in the file, not its row."""

    def __init__(self, row: int, column: object, problem: str) -> None:
        super().__init__(row, column, problem)
        self.row, self.column, self.problem = row, column, problem

    def __str__(self) -> str:
        return self.at(f"The table, row {self.row}")

    def at(self, place: str) -> str:
        return f"{place}, column {quoted(self.column)}: {self.problem}"


def quoted(value: object) -> str:
    """A user's text in double quotes, shortened, with its control characters spelled out."""
    text = str(value)
    text = json.dumps(text if len(text) <= 60 else text[:57] + "...", ensure_ascii=False)
    return printable(text)


def printable(text: str) -> str:
    """The text with whatever a terminal would act on spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def listed(items: Sequence[Any], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(quoted(item) if isinstance(item, str) else str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def known_name(name: object, names: Collection[str], what: str) -> str:
    """The name as `names` spells it, or an error that offers the nearest one."""
    text = str(name).lower().replace("_", "-")
    if text in names:
        return text
    near = difflib.get_close_matches(text, names, n=1)
    hint = f" Did you mean {quoted(near[0])}?" if near else ""
    raise InputError(f"Unknown {what} {quoted(name)}.{hint} Choose from: {', '.join(names)}.")


def whole_number(value: Any, option: str, low: int, high: int | None = None) -> int:
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if whole and low <= value and (high is None or value <= high):
        return int(value)
    span = f"of {low} or more" if high is None else f"from {low} to {high}"
    raise InputError(f"{_setting(option, value)} is out of range. Give a whole number {span}.")


def real_number(value: Any, option: str, low: float, high: float) -> float:
    if isinstance(value, numbers.Real) and low <= float(value) <= high:
        return float(value)
    span = f"of {low:g} or more" if high == float("inf") else f"from {low:g} to {high:g}"
    raise InputError(f"{_setting(option, value)} is out of range. Give a number {span}.")


def _setting(option: str, value: object) -> str:
    return f"{option}={value if isinstance(value, numbers.Number) else quoted(value)}"
