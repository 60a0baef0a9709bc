"""A table of distances or similarities: labelled on both sides, and square or triangular."""

import re
from typing import Any

import numpy as np
import pandas as pd

from agglo.core.errors import InputError, quoted
from agglo.core.records import Array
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
    if frame.shape[1] > len(frame) or not holds_numbers(frame.dtypes.iloc[0]):
        return frame.iloc[:, 1:], texts_of(frame.iloc[:, 0])
    return frame, None


def _matched(frame: Any) -> tuple[Any, tuple[str, ...], Array, Array] | None:
    """The body, every item's name, and the items that the rows and the columns stand for.

    A triangle without its diagonal may lack the first item on one side and the last on the other.
    """
    body, rows = _body(frame)
    if rows is None or len(rows) < 2:
        return None
    for spell in (str, _loosely):
        down, across = [spell(name) for name in rows], [spell(name) for name in body.columns]
        if len(set(down)) < len(down) or len(set(across)) < len(across):
            continue
        items = dict(zip(across, body.columns, strict=True))
        if down[0] not in items or set(down) == set(across):
            items = {}
        items = {**items, **dict(zip(down, rows, strict=True))}
        items |= {
            key: name for key, name in zip(across, body.columns, strict=True) if key not in items
        }
        if len(items) <= min(len(down), len(across)) + 1 and len(set(down) & set(across)) >= 2:
            places = pd.Index(list(items))
            return body, tuple(items.values()), places.get_indexer(down), places.get_indexer(across)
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
