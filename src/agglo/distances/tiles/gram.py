"""Distances from float64 dot products, for rows with many columns."""

from typing import TYPE_CHECKING

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.distances.tiles import distance
from agglo.distances.tiles.columns import finish_line, finish_squares
from agglo.distances.tiles.dense import DenseRows, dense_rows
from agglo.jit.kernels import kernel, signed
from agglo.rules import metrics

if TYPE_CHECKING:
    from agglo.distances.tiles.sparse import SparseRows


class GramTiles:
    def __init__(self, points: Points) -> None:
        self._points = points
        self.cells = dense_rows(points)
        self.pair_effort = 8 + points.width // 2
        self._centred = points.values()
        self._centred -= points.typical_row()
        self._norms = np.einsum("ij,ij->i", self._centred, self._centred)

    def tile(self, rows: Array, span: slice) -> Array:
        tile: Array = self._centred[rows] @ self._centred[span].T
        from_dots(self.cells, self._norms, rows, span.start, tile)
        return tile

    def reordered(self, order: Array) -> "GramTiles":
        return GramTiles(self._points.take(order))


@kernel
def from_dots(
    cells: "DenseRows | SparseRows", norms: Array, rows: Array, start: int, tile: Array
) -> None:
    """Turn a tile of dot products into distances, given each row's squared norm."""
    their_norms, their_extras = norms[start:], cells.extras[start:]
    for i in range(len(rows)):
        row, line, redo = signed(rows[i]), tile[i], 0
        norm = norms[row]
        for j in range(len(line)):
            both = norm + their_norms[j]
            squared = both - 2 * line[j]
            cancelled = squared < metrics.CANCELLED * both
            line[j] = np.inf if cancelled else squared
            redo += cancelled
        finish_squares(cells.formula, cells.extras[row], their_extras, line)
        if cells.formula == metrics.JACCARD:
            finish_line(metrics.JACCARD, cells.extras[row], their_extras, line)
        if redo:
            for j in range(len(line)):
                if not line[j] < np.inf:
                    line[j] = distance(cells, row, start + j)
