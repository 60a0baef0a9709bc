"""Distances between dense rows, by differences."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.distances.tiles import distance
from agglo.distances.tiles.columns import add_columns, finish_line, squares_line
from agglo.distances.tiles.vector_math import arc, power
from agglo.jit.kernels import add_unordered, implements, inline, kernel, read_only, signed
from agglo.rules import metrics

RUN = 256
"""Points to a line, so that it stays in the first-level cache while the columns pass."""
SOUND_CHORDS = (1e-6, 3.99)
"""Squared chords outside this range have lost digits, and are taken from the degrees instead."""


class DenseRows(NamedTuple):
    formula: int
    p: float
    rows: Array
    factors: Array
    extras: Array
    degrees: Array


def dense_rows(points: Points) -> DenseRows:
    degrees = np.empty((0, 2)) if points.degrees is None else points.degrees
    rows = read_only(points.rows)
    return DenseRows(points.formula, points.p, rows, points.factors, points.extras, degrees)


class DenseTiles:
    def __init__(self, points: Points) -> None:
        self._points = points
        self.cells = dense_rows(points)
        self.pair_effort = 8 + points.width
        self._columns = points.columns()
        self._fill = _squares_tile if points.traits.squares else _KERNELS[points.formula]

    def tile(self, rows: Array, span: slice) -> Array:
        tile = np.empty((len(rows), span.stop - span.start))
        self._fill(self.cells, self._columns, rows, span.start, tile)
        return tile

    def reordered(self, order: Array) -> "DenseTiles":
        return DenseTiles(self._points.take(order))


@inline
def _great_circle(degrees: Array, i: int, j: int) -> float:
    return float(metrics.great_circle(degrees[i, 0], degrees[i, 1], degrees[j, 0], degrees[j, 1]))


@inline
def _is_sound(squared_chord: float) -> bool:
    return (squared_chord > SOUND_CHORDS[0]) & (squared_chord < SOUND_CHORDS[1])


@implements(distance, DenseRows)
def _distance(cells: DenseRows, i: int, j: int) -> float:
    x, y, factor_x, factor_y = cells.rows[i], cells.rows[j], cells.factors[i], cells.factors[j]
    total = 0.0
    if metrics.sums_squares(cells.formula):
        for k in range(len(x)):
            total = add_unordered(total, (x[k] * factor_x - y[k] * factor_y) ** 2)
    else:
        for k in range(len(x)):
            total = metrics.accumulate(
                cells.formula, total, x[k] * factor_x, y[k] * factor_y, cells.p
            )
    if cells.formula != metrics.HAVERSINE:
        return float(
            metrics.finish(cells.formula, total, cells.extras[i] + cells.extras[j], cells.p)
        )
    if _is_sound(total):
        return metrics.EARTH_RADIUS_KM * arc(total)
    return _great_circle(cells.degrees, i, j)


@kernel
def _squares_tile(cells: DenseRows, columns: Array, rows: Array, start: int, tile: Array) -> None:
    for at in range(0, tile.shape[1], RUN):
        for i in range(len(rows)):
            line = tile[i, at : at + RUN]
            squares_line(cells.formula, columns, cells.extras, signed(rows[i]), start + at, line)


@kernel
def _plain_tile(cells: DenseRows, columns: Array, rows: Array, start: int, tile: Array) -> None:
    for at in range(0, tile.shape[1], RUN):
        extras = cells.extras[start + at :]
        for i in range(len(rows)):
            row, line = signed(rows[i]), tile[i, at : at + RUN]
            if cells.formula == metrics.CITYBLOCK:
                add_columns(metrics.CITYBLOCK, columns, row, start + at, line)
            elif cells.formula == metrics.CHEBYSHEV:
                add_columns(metrics.CHEBYSHEV, columns, row, start + at, line)
            elif cells.formula == metrics.HAMMING:
                add_columns(metrics.HAMMING, columns, row, start + at, line)
                finish_line(metrics.HAMMING, cells.extras[row], extras, line)


@kernel
def _minkowski_tile(cells: DenseRows, columns: Array, rows: Array, start: int, tile: Array) -> None:
    for i in range(len(rows)):
        line = tile[i]
        for j in range(len(line)):
            line[j] = 0.0
        for k in range(len(columns)):
            x, y = columns[k, rows[i]], columns[k, start:]
            for j in range(len(line)):
                line[j] += power(abs(x - y[j]), cells.p)
        for j in range(len(line)):
            line[j] = power(line[j], 1 / cells.p)


@kernel
def _haversine_tile(cells: DenseRows, columns: Array, rows: Array, start: int, tile: Array) -> None:
    for i in range(len(rows)):
        row, line = signed(rows[i]), tile[i]
        add_columns(metrics.SQUARED, columns, row, start, line)
        for j in range(len(line)):
            line[j] = metrics.EARTH_RADIUS_KM * arc(line[j]) if _is_sound(line[j]) else -1.0
        for j in range(len(line)):
            if line[j] < 0:
                line[j] = _great_circle(cells.degrees, row, start + j)


_KERNELS = {
    metrics.CITYBLOCK: _plain_tile,
    metrics.CHEBYSHEV: _plain_tile,
    metrics.HAMMING: _plain_tile,
    metrics.MINKOWSKI: _minkowski_tile,
    metrics.HAVERSINE: _haversine_tile,
}
