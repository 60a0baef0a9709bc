"""Distances that skip missing cells: Gower's, and correlation over the shared columns."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.distances.tiles import distance
from agglo.jit.kernels import add_unordered, implements, kernel, on_stack, signed
from agglo.rules import metrics, missing

RUN = 256


class RowsWithGaps(NamedTuple):
    formula: int
    rows: Array
    units: Array
    is_odd: Array
    """Under correlation, as in `Gapped`."""


class GapTiles:
    def __init__(self, points: Points) -> None:
        self._points = points
        if points.formula == metrics.GOWER:
            self._columns: Array | None = points.columns()
            units, is_odd = points.rows, np.ones(len(points), bool)
        else:
            self._columns, units, is_odd = None, points.gapped.units, points.gapped.is_odd
        self.cells = RowsWithGaps(points.formula, points.rows, units, is_odd)
        self.pair_effort = 16 + int(points.width * (0.5 + 1.5 * is_odd.mean()))
        self._has_gaps = bool(np.isnan(points.rows).any())

    def tile(self, rows: Array, span: slice) -> Array:
        if self._columns is None:
            tile = self._points.gapped.estimates(rows, span, _finish)
            _mend(self.cells, rows, span.start, tile)
        else:
            tile = np.empty((len(rows), span.stop - span.start))
            _gower_tile(self._columns, self._has_gaps, rows, span.start, tile)
        return tile

    def reordered(self, order: Array) -> "GapTiles":
        return GapTiles(self._points.take(order))


@implements(distance, RowsWithGaps)
def _distance(cells: RowsWithGaps, i: int, j: int) -> float:
    if cells.is_odd[i] or cells.is_odd[j]:
        return float(missing.distance(cells.formula, cells.rows[i], cells.rows[j]))
    x, y, total = cells.units[i], cells.units[j], 0.0
    for k in range(len(x)):
        total = add_unordered(total, (x[k] - y[k]) ** 2)
    return float(metrics.finish(metrics.COSINE, total, 0.0, 2.0))


def _finish(dots: Array, *sums: Array) -> Array:
    _from_sums(dots.reshape(-1), *(each.reshape(-1) for each in sums))
    return dots


@kernel
def _from_sums(dots: Array, count: Array, sum_x: Array, xx: Array, sum_y: Array, yy: Array) -> None:
    for at in range(len(dots)):
        dots[at] = missing.from_sums(dots[at], count[at], sum_x[at], xx[at], sum_y[at], yy[at])


@kernel
def _mend(cells: RowsWithGaps, rows: Array, start: int, tile: Array) -> None:
    for i in range(len(rows)):
        line, lost = tile[i], 0
        for j in range(len(line)):
            lost += line[j] < metrics.CANCELLED
        for j in range(len(line) if lost else 0):
            if line[j] < metrics.CANCELLED:
                line[j] = distance(cells, signed(rows[i]), start + j)


@kernel
def _gower_tile(columns: Array, has_gaps: bool, rows: Array, start: int, tile: Array) -> None:
    """A column at a time, so that each step is a vector loop."""
    counts = on_stack(RUN, np.float64)
    for at in range(0, tile.shape[1], RUN):
        for i in range(len(rows)):
            line = tile[i, at : at + RUN]
            for j in range(len(line)):
                line[j], counts[j] = 0.0, 0.0 if has_gaps else len(columns)
            for k in range(len(columns)):
                x, y = columns[k, rows[i]], columns[k, start + at :]
                for j in range(len(line) if has_gaps else 0):
                    term, shared = missing.gower_term(x, y[j])
                    line[j] += term
                    counts[j] += shared
                for j in range(0 if has_gaps else len(line)):
                    line[j] += missing.whole_gower_term(x, y[j])
            for j in range(len(line)):
                line[j] = missing.gower_mean(line[j], counts[j])
