"""Finding the table in a grid: past titles and empty rows, under its header, above its footer."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agglo.core.errors import InputError, counted, quoted
from agglo.core.records import Array
from agglo.files.grid import Grid
from agglo.prepare.numerals import TEXT, Numerals, flags, mostly_numbers

HEAD_ROWS, HEAD_COLUMNS = 80, 40
"""The corner of the grid in which the header is sought."""
TOTAL = re.compile(
    r"(?i)((grand|overall) )?(totals?|sum|summe|gesamt\w*|totaal|mean|average|mittelwert|median"
    r"|min|max|count|sd|std|stdev)\b.{0,12}"
)
CORNER = re.compile(r"(?i)#.*|(.*[ _])?(id|name|gene|probe|sample|country|item|label|time|dose)s?")
"""What stands above the row names, where the columns are named by numbers."""


class Layout(NamedTuple):
    header: list[str | None] | None
    rows: Array
    """The grid's rows that hold data."""


class Corner(NamedTuple):
    cells: Array
    filled: Array
    numeric: Array
    words: Array
    """For each cell, whether it is not empty; a number; and neither a number nor missing."""
    measured: Array
    """The columns that hold mostly numbers."""


def find_table(grid: Grid, header: bool | None, name: str, notes: list[str]) -> Layout:
    filled = np.zeros(len(grid.lines), np.int32)
    for column in grid.columns:
        filled += flags(column.is_valid()) if column.null_count else 1
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError(f"{name} is empty. Give a file with a row for each item.")
    corner = _corner(grid, rows[:HEAD_ROWS])
    if header is None and _is_bare_triangle(corner, filled[rows]):
        return Layout([None, *grid.columns[0].take(rows).to_pylist()], rows)
    start, named = _start(corner, rows[:HEAD_ROWS])
    named = named if header is None else header
    if start:
        notes.append(f"Skipped {counted(start, 'line')} above the table.")
    if not named and header is None:
        notes.append("The first row was taken as data. header=True takes it as column names.")
    titles = _row(grid, rows[start]) if named else None
    rows = _above_footer(grid, rows[start + named :], filled, notes)
    if len(rows) and len(grid.columns) == 1 and not corner.measured.any():
        rows = np.arange(rows[0], rows[-1] + 1)  # Among documents, an empty line is one.
    if gaps := len(rows) and int(rows[-1] - rows[0] + 1 - len(rows)):
        notes.append(f"Skipped {counted(gaps, 'empty row')} within the table.")
    if not len(rows):
        raise InputError(f"{name} has a header and no rows under it. Give it at least one.")
    if titles and grid.lengths is not None and _lacks_corner(titles, grid, rows):
        titles = [None, *titles[:-1]]
    return Layout(titles, rows)


def refuse_ragged(grid: Grid, layout: Layout, name: str) -> None:
    """In a row with too few or too many cells, there is no telling which cell is which."""
    if grid.lengths is None:
        return
    lengths = grid.lengths[layout.rows]
    usual = least = Counter(lengths[:HEAD_ROWS].tolist()).most_common(1)[0][0]
    if layout.header:
        least = max(k for k, title in enumerate(layout.header, 1) if title is not None)
        usual = max(least, usual) if np.all(lengths >= usual) else least
    faulty = lengths < least
    for column in grid.columns[usual:]:
        faulty |= flags(column.take(layout.rows).is_valid())
    for at in np.flatnonzero(faulty)[:1]:
        way_out = "Put quotes around any cell that holds the separator"
        if lengths[at] < least:
            way_out = "Add a separator for each empty cell, or check that the file is whole"
        raise InputError(
            f"{name}, line {grid.lines[layout.rows[at]]}: this row has "
            f"{counted(int(lengths[at]), 'cell')}, and the table has {least} columns. {way_out}."
        )


def _row(grid: Grid, row: int) -> list[str | None]:
    return [column[row].as_py() for column in grid.columns]


def _corner(grid: Grid, rows: Array) -> Corner:
    used = (column for column in grid.columns if column.null_count < len(column))
    columns = [column.take(rows) for column, _ in zip(used, range(HEAD_COLUMNS), strict=False)]
    flat = pa.concat_arrays(columns)
    numerals = Numerals(flat)
    cells, filled, numeric, words = (
        values.reshape(len(columns), -1).T
        for values in (
            flat.to_numpy(zero_copy_only=False),
            flags(flat.is_valid()),
            numerals.numeric,
            numerals.words,
        )
    )
    below = slice(int(np.argmax(2 * filled.sum(axis=1) > filled.sum(axis=1).max())), None)
    numbers = numeric[below].sum(axis=0)
    measured = (numbers > 0) & (numbers + 1 >= words[below].sum(axis=0))
    return Corner(cells, filled, numeric, words, measured)


def _start(corner: Corner, rows: Array) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    filled, measured = corner.filled.sum(axis=1), corner.measured
    words, numbers = (cells[:, measured].sum(axis=1) for cells in (corner.words, corner.numeric))
    wide = 2 * filled > filled.max()
    # The header is the fullest row that comes before the first wide row of numbers.
    data = np.flatnonzero((numbers > words) & (filled >= max(filled.max() - 1, 2) * wide) & wide)
    blocks = np.cumsum(np.diff(rows, prepend=rows[0] - 1) > 1)
    for first in [*data[:3], len(rows)]:
        score = (words * (2 * filled >= filled.max()) if measured.any() else filled)[:first]
        if len(score) and score.max():
            best = np.flatnonzero(score == score.max())
            start = int(best[np.argmax(blocks[best])] if measured.any() else best[0])
            if not measured.any():
                return start, not _repeats_below(corner, start)
            if 2 * words[start] >= measured.sum() and not np.any(filled[:start] > filled[start]):
                above = data[data < start]
                if np.all((filled[above] < filled[start]) | (blocks[above] < blocks[start])):
                    return start, True
    start = int(np.argmax(wide | (numbers > 0) & (blocks == blocks[np.argmax(wide)])))
    return start, _is_numbered_header(corner, start)


def _repeats_below(corner: Corner, row: int) -> bool:
    again = (corner.cells[row + 1 :] == corner.cells[row]).any(axis=0) & corner.filled[row]
    return bool(2 * again.sum() > len(again))


def _is_numbered_header(corner: Corner, row: int) -> bool:
    """Whether a row of numbers names the columns, as years, doses or 0, 1, 2 do."""
    places = np.flatnonzero(corner.numeric[row] & corner.measured)
    if row + 1 == len(corner.cells) or len(places) < 2:
        return bool(corner.words[row].any() and not len(places))
    if any(CORNER.fullmatch(cell) for cell in corner.cells[row, corner.words[row]][:1]):
        return True
    if not corner.filled[row, 0] and corner.filled[row + 1 :, 0].all() and places[0] == 1:
        return len(set(corner.cells[row, places])) == len(places)
    flat = pa.array(corner.cells[row:, places].ravel(), TEXT)
    numerals = Numerals(flat)
    evidence = numerals.evidence()
    values = numerals.values("," if evidence.commas > evidence.points else ".")[0]
    top, rest = np.split(values.reshape(-1, len(places)), [1])
    steps = np.diff(top[0])
    whole = np.all(top % 1 == 0)
    fractions = np.mean(np.nan_to_num(rest) % 1 != 0) > 0.8
    if whole and fractions and len(rest) > 4 and len(set(top[0])) == len(places) > 2:
        return True
    if not (np.all(steps > 0) or np.all(steps < 0)):
        return False
    if corner.words[row, corner.measured].any():
        return True
    years = whole and np.all((top >= 1800) & (top <= 2200))
    outside = (top < np.fmin.reduce(rest, axis=0)) | (top > np.fmax.reduce(rest, axis=0))
    counting = whole and np.all(steps == steps[0]) and (len(places) > 2 or top[0, 0] == 0)
    long_count = counting and len(places) > 4 and not np.all(np.diff(rest[0]) == steps[0])
    return bool(
        (years and (np.abs(steps).max() <= 10 or outside.all()))
        or (counting and fractions and len(rest) > 2)
        or long_count
    )


def _is_bare_triangle(corner: Corner, filled: Array) -> bool:
    """Rows with a name and then one more distance each, under no header."""
    grows = len(filled) > 2 and filled[0] <= 2 and np.all(np.diff(filled) == 1)
    return bool(grows and corner.words[:, 0].all() and not corner.words[:, 1:].any())


def _lacks_corner(titles: list[str | None], grid: Grid, rows: Array) -> bool:
    """R writes no header cell above the row names."""
    assert grid.lengths is not None
    short = titles[-1] is None and None not in titles[:-1]
    names = grid.columns[0].take(rows)
    return bool(
        short
        and (len(titles) > 2 or not mostly_numbers(names))
        and np.all(grid.lengths[rows] == len(titles))
        and grid.columns[-1].null_count < len(grid.lines)
        and pc.count_distinct(names).as_py() == len(rows)
    )


def _above_footer(grid: Grid, rows: Array, filled: Array, notes: list[str]) -> Array:
    """Without remarks that stand apart below the table, and without a row of totals."""
    tail = rows[-HEAD_ROWS:]
    if len(tail) < 2 or filled[tail].max() < 2:
        return rows
    end = len(rows)
    lone = int(np.argmax(filled[tail][::-1] > 1))
    for at in range(end - lone, end):
        (text,) = filter(None, _row(grid, rows[at]))
        apart = rows[at] - rows[at - 1] > 1 or re.match(r"(?i)(source|note)s?\b.*:|[#*`]", text)
        if apart and Numerals(pa.array([text], TEXT)).words[0]:
            notes.append(f"Skipped {counted(end - at, 'line')} below the table: {quoted(text)}.")
            end = at
            break
    labels: list[str] = []
    while len(labels) < 6 and end - len(labels) > 2:
        text = next(filter(None, _row(grid, rows[end - len(labels) - 1])))
        if not TOTAL.fullmatch(text):
            break
        labels.append(text)
    for count in range(len(labels), 0, -1):
        if any(_sums_up(grid, rows[: end - count], row, True) for row in rows[end - count : end]):
            notes.extend(f"Skipped the summary row {quoted(text)}." for text in labels[:count])
            return rows[: end - count]
    if (
        end > 4
        and filled[rows[end - 1]] < filled[tail].max()
        and _sums_up(grid, rows[: end - 1], rows[end - 1], False)
    ):
        notes.append("Skipped the last row, which holds the sums of the others.")
        return rows[: end - 1]
    return rows[:end]


def _sums_up(grid: Grid, rows: Array, last: int, labelled: bool) -> bool:
    """Whether a row holds its columns' totals: half, roughly, if it is labelled so; else all."""
    verdicts = []
    for column in grid.columns[:HEAD_COLUMNS]:
        if column[last].is_valid and mostly_numbers(column[last : last + 1]):
            numerals = Numerals(column.take(np.append(rows, last)))
            verdicts.append(any(_agrees(numerals.values(mark)[0], labelled) for mark in ".,"))
            if not (labelled or verdicts[-1]):
                return False
    return 2 * sum(verdicts) >= len(verdicts) > (not labelled)


def _agrees(values: Any, roughly: bool) -> bool:
    present = values[:-1][~np.isnan(values[:-1])]
    if not roughly:
        return bool(np.count_nonzero(present) > 2 and np.isclose(present.sum(), values[-1], 1e-9))
    totals = [present.sum(), present.sum() / max(len(present), 1)]
    return bool(np.isclose(totals, values[-1], rtol=0.02).any())
