"""A table of distances or similarities: labelled on both sides, and square or triangular."""

import re
from typing import Any

import numpy as np
import pandas as pd

from agglo.core.errors import InputError, quoted
from agglo.core.records import Array
from agglo.prepare.distances import looks_like_distances
from agglo.prepare.frames import holds_numbers, index_names, numbers_of, texts_of

BLANKS = ["-", "--", "\u2013", "\u2014", "x", "X", "*"]
"""What people put on a diagonal."""


def labelled_diagonal(frame: Any) -> float | None:
    """The diagonal's largest size, or None unless the rows and the columns name the same items."""
    if abs(frame.shape[0] - frame.shape[1]) > 2 or (matched := _matched(frame)) is None:
        return None
    try:
        matrix = _spread(*matched)
    except InputError:
        return 0.0  # Reading it as a matrix will name the cell.
    return float(np.nan_to_num(np.abs(matrix.diagonal())).max())


def read_matrix(frame: Any, diagonal: float) -> tuple[Array, tuple[str, ...] | None]:
    """The whole square, and the items' names. Blank cells take their mirror's value."""
    names: tuple[str, ...] | None
    if (matched := _matched(frame)) is not None:
        matrix, names = _spread(*matched), matched[1]
    else:
        body, names = _body(frame)
        matrix = _numbers(body)
        if matrix.shape[0] != matrix.shape[1]:
            return matrix, None
    blank = np.isnan(matrix)
    if blank.any():
        matrix = np.where(blank, matrix.T, matrix)
        np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal(), nan=diagonal))
    for pair in np.argwhere(np.isnan(matrix))[:1]:
        a, b = (quoted(names[i]) if names else f"row {i}" for i in pair)
        raise InputError(f"The matrix has no value between {a} and {b}. Fill in that cell.")
    return matrix, names


def _body(frame: Any) -> tuple[Any, tuple[str, ...] | None]:
    """The table without its row labels, and those labels."""
    names = index_names(frame)
    if names is not None or frame.empty:
        return frame, names
    if not holds_numbers(frame.dtypes.iloc[-1]) and set(frame.iloc[:, -1]) == set(
        frame.columns[:-1]
    ):
        return frame.iloc[:, :-1], texts_of(frame.iloc[:, -1])
    if frame.shape[1] > len(frame) or not holds_numbers(frame.dtypes.iloc[0]):
        return frame.iloc[:, 1:], texts_of(frame.iloc[:, 0])
    headed = not all(re.fullmatch(r"(column_)?\d+", name) for name in frame.columns)
    if headed and all(map(holds_numbers, frame.dtypes)):
        plainly = looks_like_distances(frame.to_numpy(np.float64, na_value=np.nan))
        return frame, tuple(frame.columns) if plainly else None
    return frame, None


def _matched(frame: Any) -> tuple[Any, tuple[str, ...], Array, Array] | None:
    """The body, every item's name, and the items that the rows and the columns stand for."""
    body, rows = _body(frame)
    if rows is None or min(body.shape) < 2:
        return None
    columns, places = tuple(body.columns), np.arange(len(rows))
    has_blanks = body.isna().any(axis=None)
    for spell in (str, _loosely):
        down, across = [spell(name) for name in rows], [spell(name) for name in columns]
        if len(set(down)) == len(down) and sorted(down) == sorted(across):
            return body, rows, places, pd.Index(down).get_indexer(across)
        # A triangle without its diagonal may lack the first item on one side, and the last.
        if down[:-1] == across[1:] and has_blanks:
            return body, (columns[0], *rows), places + 1, places
        if down[1:] == across[:-1] and has_blanks:
            return body, (*rows, columns[-1]), places, places + 1
        if (down[:-1] == across or down == across[:-1]) and has_blanks:
            return body, max(rows, columns, key=len), places, np.arange(len(columns))
    if len(down) == len(across) and 2 * sum(map(str.__eq__, down, across)) > len(down):
        return body, rows, places, places  # A few labels are spelled in two ways.
    return None


def _loosely(name: str) -> str:
    """R writes "New York" as New.York in a header, and 12 as X12."""
    return re.sub(r"[\W_]|^x(?=\d)", "", name.casefold())


def _spread(body: Any, names: tuple[str, ...], down: Array, across: Array) -> Array:
    matrix = np.full((len(names), len(names)), np.nan)
    matrix[np.ix_(down, across)] = _numbers(body)
    return matrix


def _numbers(body: Any) -> Array:
    if not all(map(holds_numbers, body.dtypes)):
        body = body.mask(body.isin(BLANKS))
    return numbers_of(body, list(body.columns), leave_out=False)
