"""Any linkage on a condensed matrix that is ours to overwrite, by Lance-Williams updates."""

from typing import NamedTuple

import numpy as np

from agglo.core.forecast import MERGING
from agglo.core.job import Job
from agglo.core.records import Array, Joins, Points
from agglo.engines import numbering
from agglo.engines.compiled import inline, kernel, prefetch
from agglo.engines.order import sort_joins
from agglo.engines.tiles.columns import squares_line
from agglo.rules import linkages
from agglo.rules.linkages import Linkage, mass_of
from agglo.rules.ties import key

NEVER = np.iinfo(np.int64).max
CELLS_PER_CALL = 1 << 22
AHEAD = 24


class Rows(NamedTuple):
    starts: Array
    """For i < j, the value of the pair is `cells[starts[i] + j]`."""
    live: Array
    """The clusters that remain, in order."""
    bounds: Array
    """No cell of a row has a lower key than this. It may be stale until the row is looked at."""
    nearest: Array
    """Single linkage only: the closest point in the tree to each point outside it."""


def distances(points: Points) -> Array:
    """The condensed matrix, for the formulas that follow from squared distances."""
    n = len(points)
    cells = np.empty(n * (n - 1) // 2)
    _fill(points.formula, np.ascontiguousarray(points.values().T), points.extras, cells)
    return cells


def agglomerate(
    cells: Array, linkage: Linkage, masses: Array, job: Job, between_rows: bool = True
) -> Joins:
    """The joins, in merge order. The cells are distances between rows, or else linkage values."""
    n = masses.shape[1]
    rows = np.empty((len(Rows._fields), n), np.int64)
    joins = Joins.empty(n - 1)
    single = linkage.rule == linkages.SINGLE
    if between_rows and linkage.rule in (linkages.WARD, linkages.GROUP_AVERAGE):
        _weigh(cells, linkage.rule, masses)
    stride = max(1, CELLS_PER_CALL // n)
    for step in range(0, n - 1, stride):
        stop = min(step + stride, n - 1)
        if single:
            _grow_tree(cells, rows, *joins, step, stop)
        else:
            _merge(cells, rows, *linkage, masses, *joins, step, stop)
        job.progress.report(MERGING, stop, n - 1)
    return sort_joins(joins) if single else joins


@kernel
def number_nodes(low: Array, high: Array, scratch: Array, merges: Array, sizes: Array) -> None:
    numbering.number_nodes(low, high, scratch, merges, sizes)


@kernel
def _fill(formula: int, columns: Array, extras: Array, cells: Array) -> None:
    n, at = len(extras), 0
    for row in range(n - 1):
        squares_line(formula, columns, extras, row, row + 1, cells[at : at + n - 1 - row])
        at += n - 1 - row


@kernel
def _weigh(cells: Array, rule: int, masses: Array) -> None:
    n, at = masses.shape[1], 0
    for row in range(n - 1):
        line, mass = cells[at : at + n - 1 - row], mass_of(masses, row)
        for j in range(len(line)):
            line[j] = linkages.weighed(rule, line[j], mass, mass_of(masses, np.uint64(row + 1 + j)))
        at += len(line)


@inline
def _open_rows(table: Array, first_call: bool) -> Rows:
    rows = Rows(table[0], table[1], table[2], table[3])
    if first_call:
        n, start = len(rows.live), -1
        for row in range(n):
            rows.starts[row], rows.live[row], rows.bounds[row] = start, row, 0
            start += n - 2 - row
    return rows


@inline
def _least(keys: Array) -> tuple[int, int]:
    """The lowest key and its first place. Two simple loops, so that the long one is vectorized."""
    least = NEVER
    for i in range(len(keys)):
        least = min(least, keys[i])
    at = 0
    while keys[at] != least:
        at += 1
    return least, at


@inline
def _least_key(line: Array) -> int:
    least = NEVER
    for j in range(len(line)):
        least = min(least, key(line[j]))
    return least


@inline
def _closest_pair(cells: Array, rows: Rows) -> tuple[int, int]:
    n = len(rows.live)
    while True:
        bound, a = _least(rows.bounds)
        line = cells[rows.starts[a] + a + 1 : rows.starts[a] + n]
        rows.bounds[a] = _least_key(line)
        if rows.bounds[a] == bound:
            at = 0
            while key(line[at]) != bound:
                at += 1
            return a, a + 1 + at


@kernel
def _merge(
    cells: Array,
    table: Array,
    rule: int,
    beta: float,
    masses: Array,
    low: Array,
    high: Array,
    values: Array,
    start: int,
    stop: int,
) -> None:
    rows = _open_rows(table, start == 0)
    starts, live, bounds = rows.starts, rows.live, rows.bounds
    n = len(live)
    if start == 0:
        for row in range(n):
            bounds[row] = _least_key(cells[starts[row] + row + 1 : starts[row] + n])
    for step in range(start, stop):
        a, b = _closest_pair(cells, rows)
        ab = cells[starts[a] + b]
        low[step], high[step], values[step] = a, b, ab
        mass_a, mass_b = mass_of(masses, a), mass_of(masses, b)
        cells[starts[a] + b] = np.inf
        bounds[a] = bounds[b] = NEVER
        kept = 0
        for i in range(n - step):
            # Down a column of the matrix every cell is a cache miss, so ask for them early.
            if i + AHEAD < n - step and live[i + AHEAD] < b:
                prefetch(cells, starts[live[i + AHEAD]] + b)
                prefetch(cells, starts[live[i + AHEAD]] + a)
            c = live[i]
            if c == b:
                continue
            live[kept] = c
            kept += 1
            if c == a:
                continue
            ac = np.uint64(starts[min(a, c)] + max(a, c))
            bc = np.uint64(starts[min(b, c)] + max(b, c))
            mass_c = mass_of(masses, c)
            merged = linkages.updated(rule, beta, cells[ac], cells[bc], ab, mass_a, mass_b, mass_c)
            cells[ac], cells[bc] = merged, np.inf
            bounds[min(a, c)] = min(bounds[min(a, c)], key(merged))
        linkages.join_masses(masses, a, b, ab)


@kernel
def _grow_tree(
    cells: Array, table: Array, low: Array, high: Array, values: Array, start: int, stop: int
) -> None:
    """Prim's algorithm. Ordering edges by (key, lower row, higher row) makes the tree unique."""
    rows = _open_rows(table, start == 0)
    starts, outside, keys, nearest = rows.starts, rows.live, rows.bounds, rows.nearest
    n = len(outside)
    if start == 0:
        for row in range(n):
            keys[row] = NEVER
    for step in range(start, stop):
        # The point that joined last waits in front of those that are still outside.
        newest = outside[step]
        best, best_at = (NEVER, n, n), step + 1
        for at in range(step + 1, n):
            if at + AHEAD < n and outside[at + AHEAD] < newest:
                prefetch(cells, starts[outside[at + AHEAD]] + newest)
            c = outside[at]
            offer = key(cells[starts[min(newest, c)] + max(newest, c)])
            if offer < keys[c] or (offer == keys[c] and newest < nearest[c]):
                keys[c], nearest[c] = offer, newest
            if keys[c] <= best[0]:
                edge = (keys[c], min(c, nearest[c]), max(c, nearest[c]))
                if edge < best:
                    best, best_at = edge, at
        low[step], high[step], values[step] = best[1], best[2], cells[starts[best[1]] + best[2]]
        joining = outside[best_at]
        for at in range(best_at, step + 1, -1):
            outside[at] = outside[at - 1]
        outside[step + 1] = joining
