"""Gower's distance, which mixes measurements and categories, and skips missing cells."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.distances.tiles import distance
from agglo.jit.kernels import implements, kernel, on_stack
from agglo.rules import missing

RUN = 256


class MixedRows(NamedTuple):
    rows: Array


class GowerTiles:
    def __init__(self, points: Points) -> None:
        self._points, self._columns = points, points.columns()
        self._has_gaps = bool(np.isnan(points.rows).any())
        self.cells, self.pair_effort = MixedRows(points.rows), 16 + 2 * points.width

    def tile(self, rows: Array, span: slice) -> Array:
        tile = np.empty((len(rows), span.stop - span.start))
        _gower_tile(self._columns, self._has_gaps, rows, span.start, tile)
        return tile

    def reordered(self, order: Array) -> "GowerTiles":
        return GowerTiles(self._points.take(order))


@implements(distance, MixedRows)
def _distance(cells: MixedRows, i: int, j: int) -> float:
    return float(missing.gower(cells.rows[i], cells.rows[j]))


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
