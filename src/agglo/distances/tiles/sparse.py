"""Distances between sparse rows, through an index of the rows that use each column."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.distances.tiles import distance
from agglo.distances.tiles.gram import from_dots
from agglo.jit.kernels import implements, inline, kernel, signed
from agglo.rules import metrics

COMMON = 0.125
"""A column that this share of the rows use is cheaper to multiply whole than through the index."""


class Compressed(NamedTuple):
    """The rows of a CSR matrix, or the columns of a CSC one."""

    starts: Array
    indices: Array
    data: Array


class SparseRows(NamedTuple):
    formula: int
    rows: Compressed
    extras: Array


class SparseTiles:
    def __init__(self, points: Points) -> None:
        self._points = points
        uses = np.bincount(points.rows.indices, minlength=points.width)
        common = uses > COMMON * len(points)
        self._common = points.rows[:, np.flatnonzero(common)].toarray()
        rare = points.rows.tocsc()
        rare.data[np.repeat(common, uses)] = 0
        rare.eliminate_zeros()
        rows, self._columns = (
            Compressed(m.indptr.astype(np.int64), m.indices.astype(np.uint32), m.data)
            for m in (points.rows, rare)
        )
        self.cells = SparseRows(points.formula, rows, points.extras)
        self.pair_effort = 8 + 8 * points.rows.nnz // len(points)
        self._norms = points.sparse_norms()

    def tile(self, rows: Array, span: slice) -> Array:
        tile: Array = self._common[rows] @ self._common[span].T
        _add_dots(self.cells.rows, self._columns, rows, span.start, tile)
        from_dots(self.cells, self._norms, rows, span.start, tile)
        return tile

    def reordered(self, order: Array) -> "SparseTiles":
        return SparseTiles(self._points.take(order))


@implements(distance, SparseRows)
def _distance(cells: SparseRows, i: int, j: int) -> float:
    starts, columns, data = cells.rows
    p, q, total = np.uint64(starts[i]), np.uint64(starts[j]), 0.0
    end_p, end_q = np.uint64(starts[i + 1]), np.uint64(starts[j + 1])
    while p < end_p and q < end_q:
        takes_p, takes_q = np.uint64(columns[p] <= columns[q]), np.uint64(columns[q] <= columns[p])
        total += (data[p] * signed(takes_p) - data[q] * signed(takes_q)) ** 2
        p += takes_p
        q += takes_q
    for rest in (data[p:end_p], data[q:end_q]):
        for k in range(len(rest)):
            total += rest[k] ** 2
    return float(metrics.finish(cells.formula, total, cells.extras[i] + cells.extras[j], 2.0))


@inline
def _first_from(rows: Array, low: int, high: int, start: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rows[middle] < start else (low, middle)
    return low


@kernel
def _add_dots(rows: Compressed, columns: Compressed, which: Array, start: int, tile: Array) -> None:
    stop = start + tile.shape[1]
    for i in range(len(which)):
        line = tile[i]
        for at in range(rows.starts[which[i]], rows.starts[which[i] + 1]):
            column, value = rows.indices[at], rows.data[at]
            end = columns.starts[column + 1]
            first = _first_from(columns.indices, columns.starts[column], end, start)
            users, values = columns.indices[first:end], columns.data[first:end]
            for k in range(len(users)):
                if users[k] >= stop:
                    break
                line[np.uint64(users[k] - start)] += value * values[k]
