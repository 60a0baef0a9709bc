"""Plain text for a terminal or a pipe. Users' text is spelled out, never acted on."""

import shutil
import textwrap
import unicodedata
from collections.abc import Sequence

from agglo.core.errors import printable
from agglo.core.frozen import Frozen


class Printed(Frozen):
    """A result that shows as its own text, at a prompt as well."""

    def __repr__(self) -> str:
        return str(self)


def page_width() -> int:
    return min(max(shutil.get_terminal_size((100, 24)).columns, 40), 140)


def paragraph(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        text,
        page_width(),
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, or to the whole number if that has more."""
    return f"{value:,.0f}" if 10**digits - 1 <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def told_apart(values: Sequence[float], digits: int = 3) -> list[str]:
    """Rounded, with as many digits as it takes for values that differ to look different."""
    while digits < 15 and len({rounded(value, digits) for value in values}) < len(set(values)):
        digits += 1
    return [rounded(value, digits) for value in values]


def clipped(text: str, most: int) -> str:
    text = printable(text[: most + 1])
    return text if len(text) <= most else text[: most - 3] + "..."


def shown_width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def table(header: Sequence[str], rows: Sequence[Sequence[object]], align: str) -> str:
    """Columns aligned by < or >. The last is wrapped to the page, if it is to the left."""
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(shown_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = []
        for cell, width, side in zip(row, widths, align, strict=True):
            room = " " * (width - shown_width(cell))
            padded.append(cell + room if side == "<" else room + cell)
        indent = sum(widths[:-1]) + 2 * len(widths[:-1])
        if align[-1] == "<" and len(row) > 1 and indent < page_width() - 24:
            wrapped = textwrap.wrap(row[-1], page_width() - indent, break_on_hyphens=False)
            padded[-1] = ("\n" + " " * indent).join(wrapped)
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)
