"""Correlation over the columns that two rows share, with its sign or without."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.distances.tiles import distance
from agglo.jit.kernels import add_unordered, implements, kernel, on_stack, signed, unsigned
from agglo.rules import metrics, missing

RUN = 256
MANY_GAPS = 0.15
"""Past this share of the cells, matrix products give the sums sooner than a list of gaps does."""


class Gaps(NamedTuple):
    owners: Array
    places: Array
    starts: Array
    """Each gap's row and column, in order; and where each row's begin."""
    columns: Array
    """The unit rows, turned, with NaN for their gaps."""
    norms: Array
    counts: Array
    """Of each row's cells that are there."""


class RowsWithGaps(NamedTuple):
    """As in `Gapped`."""

    rows: Array
    units: Array
    is_odd: Array
    signless: bool


class CorrelationTiles:
    def __init__(self, points: Points) -> None:
        self._points, units, is_odd = points, points.gapped.units, points.gapped.is_odd
        self.cells = RowsWithGaps(points.rows, units, is_odd, points.traits.signless)
        self.pair_effort = 16 + int(points.width * (0.5 + 1.5 * is_odd.mean()))
        self._gaps, absent = None, np.isnan(points.rows)
        if absent.mean() <= MANY_GAPS:
            owners, places = np.divmod(np.flatnonzero(absent), points.width)
            starts = np.searchsorted(owners, np.arange(len(points) + 1))
            columns, norms = np.where(absent, np.nan, units).T.copy(), np.vecdot(units, units)
            counts = float(points.width) - np.diff(starts)
            self._gaps = Gaps(owners, places, starts, columns, norms, counts)

    def tile(self, rows: Array, span: slice) -> Array:
        if self._gaps is None:
            tile = self._points.gapped.estimates(rows, span)
        else:
            tile = self.cells.units[rows] @ self.cells.units[span].T
            _from_dots(self._gaps, self.cells.units, rows, span.start, tile)
        _mend(self.cells, rows, span.start, tile)
        return tile

    def reordered(self, order: Array) -> "CorrelationTiles":
        return CorrelationTiles(self._points.take(order))


@implements(distance, RowsWithGaps)
def _distance(cells: RowsWithGaps, i: int, j: int) -> float:
    if cells.is_odd[i] or cells.is_odd[j]:
        return float(missing.correlation(cells.rows[i], cells.rows[j], cells.signless))
    x, y, total, mirrored = cells.units[i], cells.units[j], 0.0, 0.0
    for k in range(len(x)):
        total = add_unordered(total, (x[k] - y[k]) ** 2)
    for k in range(len(x) if cells.signless and total > 2 else 0):
        mirrored = add_unordered(mirrored, (x[k] + y[k]) ** 2)
    total = mirrored if cells.signless and total > 2 else total
    return float(metrics.finish(metrics.COSINE, total, 0.0, 2.0))


@kernel
def _from_dots(gaps: Gaps, units: Array, rows: Array, start: int, tile: Array) -> None:
    """A row's sums over shared columns are those over all, less its cells at the other's gaps."""
    count, sum_x = on_stack(RUN, np.float64), on_stack(RUN, np.float64)
    xx, yy = on_stack(RUN, np.float64), on_stack(RUN, np.float64)
    sum_y = on_stack(RUN, np.float64)
    for at in range(0, tile.shape[1], RUN):
        first = start + at
        theirs = slice(gaps.starts[first], gaps.starts[start + min(at + RUN, tile.shape[1])])
        owners, places = gaps.owners[theirs], gaps.places[theirs]
        counts, norms = gaps.counts[first:], gaps.norms[first:]
        for i in range(len(rows)):
            row, line = signed(rows[i]), tile[i, at : at + RUN]
            own = gaps.places[gaps.starts[row] : gaps.starts[row + 1]]
            if not len(own) + len(owners):
                for j in range(len(line)):
                    line[j] = 1 - line[j]
                continue
            for j in range(len(line)):
                count[j], sum_x[j], sum_y[j] = counts[j], 0.0, 0.0
                xx[j], yy[j] = gaps.norms[row], norms[j]
            for k in range(len(owners)):
                other, x = unsigned(owners[k] - first), units[row, unsigned(places[k])]
                sum_x[other] -= x
                xx[other] -= x * x
            for place in own:
                ys = gaps.columns[place, first:]
                for j in range(len(line)):
                    y = ys[j] if ys[j] == ys[j] else 0.0
                    count[j] -= ys[j] == ys[j]
                    sum_y[j] -= y
                    yy[j] -= y * y
            for j in range(len(line)):
                line[j] = missing.from_sums(line[j], count[j], sum_x[j], xx[j], sum_y[j], yy[j])


@kernel
def _mend(cells: RowsWithGaps, rows: Array, start: int, tile: Array) -> None:
    for i in range(len(rows)):
        line, lost = tile[i], 0
        for j in range(len(line) if cells.signless else 0):
            line[j] = missing.without_sign(line[j])
        for j in range(len(line)):
            lost += line[j] < metrics.CANCELLED
        for j in range(len(line) if lost else 0):
            if line[j] < metrics.CANCELLED:
                line[j] = distance(cells, signed(rows[i]), start + j)
