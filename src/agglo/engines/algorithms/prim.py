"""Single linkage by Prim's algorithm, on a matrix or on a few thousand dense rows.

Edges are ordered by (tie key, lower row, higher row), so the tree is unique. The points outside it
stay side by side at the front, which makes every step a few vector loops.
"""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array, Joins, condensed_starts
from agglo.core.runtime.forecast import MERGING
from agglo.core.runtime.job import Job
from agglo.distances.points import Points
from agglo.distances.tiles.columns import squares_line
from agglo.engines.algorithms.merge_order import sort_joins
from agglo.jit.kernels import generic, implements, inline, kernel, signed
from agglo.rules.ties import NEVER, ROW, ROW_BITS, key

CELLS_PER_CALL = 1 << 23


class Condensed(NamedTuple):
    cells: Array
    starts: Array


class Columns(NamedTuple):
    formula: int
    columns: Array
    extras: Array


def on_matrix(cells: Array, n: int, job: Job) -> Joins:
    return _span(Condensed(cells, condensed_starts(n)), n, job)


def on_points(points: Points, job: Job) -> Joins:
    """Under a formula that follows from squared distances."""
    return _span(Columns(points.formula, points.columns(), points.extras.copy()), len(points), job)


def _span(source: Condensed | Columns, n: int, job: Job) -> Joins:
    joins, stride = Joins.empty(n - 1), CELLS_PER_CALL // n + 1
    state = np.arange(n), np.full(n, NEVER), np.empty(n), np.empty(n)
    for step in range(0, n - 1, stride):
        _grow(source, *state, *joins, step, stop := min(step + stride, n - 1))
        job.progress.report(MERGING, stop, n - 1)
    return sort_joins(joins)


@generic
def _measure(source: Condensed | Columns, rows: Array, line: Array) -> None:
    """The distances to the first points, from the one that stands right after them."""
    raise NotImplementedError


@generic
def _exchange(source: Condensed | Columns, a: int, b: int) -> None:
    raise NotImplementedError


@implements(_measure, Condensed)
def _read(source: Condensed, rows: Array, line: Array) -> None:
    row = rows[len(line)]
    for j in range(len(line)):
        start = source.starts[np.uint64(min(row, rows[j]))]
        line[j] = source.cells[np.uint64(start + max(row, rows[j]))]


@implements(_exchange, Condensed)
def _stay(source: Condensed, a: int, b: int) -> None:
    """The matrix is read by row numbers, and need not move."""


@implements(_measure, Columns)
def _compute(source: Columns, rows: Array, line: Array) -> None:
    squares_line(source.formula, source.columns, source.extras, len(line), signed(0), line)


@implements(_exchange, Columns)
def _move(source: Columns, a: int, b: int) -> None:
    columns, extras = source.columns, source.extras
    extras[a], extras[b] = extras[b], extras[a]
    for k in range(len(columns)):
        columns[k, a], columns[k, b] = columns[k, b], columns[k, a]


@inline
def _next_to_join(rows: Array, offers: Array, least: int) -> int:
    """The place of the first edge among those with this key."""
    count, place, top = 0, 0, least << ROW_BITS | ROW
    for j in range(len(offers)):
        count += offers[j] <= top
        place += j * (offers[j] <= top)
    if count == 1:
        return place
    best = NEVER
    for j in range(len(offers)):
        near = offers[j] & ROW
        edge = (min(near, rows[j]) << ROW_BITS | max(near, rows[j])) << ROW_BITS | j
        # A mask, as a choice here would keep the loop from being vectorized.
        best = min(best, edge | (least - (offers[j] >> ROW_BITS)) >> 63 & NEVER)
    return best & ROW


@kernel
def _grow(
    source: Condensed | Columns,
    rows: Array,
    offers: Array,
    lengths: Array,
    line: Array,
    low: Array,
    high: Array,
    values: Array,
    start: int,
    stop: int,
) -> None:
    """An offer is the key of a point's shortest edge to the tree, and the row at its other end."""
    for step in range(start, stop):
        left = len(low) - step
        _measure(source, rows, line[:left])
        newest, least = rows[left], NEVER
        for j in range(left):
            # Choices, not a branch: that would become a masked store, which AVX2 is slow at.
            length, known, offer = line[j], lengths[j], key(line[j]) << ROW_BITS | newest
            lengths[j] = length if offer < offers[j] else known
            offers[j] = min(offer, offers[j])
        for j in range(left):
            least = min(least, offers[j])
        at, last = _next_to_join(rows, offers[:left], least >> ROW_BITS), left - 1
        near = offers[at] & ROW
        low[step], high[step], values[step] = min(near, rows[at]), max(near, rows[at]), lengths[at]
        rows[at], rows[last] = rows[last], rows[at]
        offers[at], lengths[at] = offers[last], lengths[last]
        _exchange(source, at, last)
