"""In NumPy and SciPy, products rule out all but a few rows as each row's nearest."""

import math
from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.distances.points import Points
from agglo.distances.products import squares_of_pairs
from agglo.rules import metrics

SIDE = 2048


class Candidates(NamedTuple):
    lines: Array
    """The place of each pair's row among those that were asked about."""
    others: Array
    distances: Array


class DenseSieve:
    """Float32 products, less their worst error, propose. Float64 decides."""

    height = 512

    def __init__(self, points: Points, among: Array, job: Job) -> None:
        self._points, self._among, self._job = points, among, job
        self._centre, self._scale = points.typical_row(), 2.0**40 / points.largest
        self._error = math.expm1((points.width + 8) * 2.0**-22)
        self._others = np.empty((len(among), points.width + 1), np.float32)
        self._norms = np.empty(len(among))

        def fill(part: slice) -> None:
            self._others[part, :-1], self._norms[part] = self._rounded(among[part])

        job.each(fill, spans(len(among), 256))
        self._others[:, -1] = self._norms * (1 - self._error)

    def candidates(self, rows: Array) -> Candidates | None:
        """None if it cannot rule out enough."""
        points, (values, norms) = self._points, self._rounded(rows)
        queries = np.column_stack([-2 * values, np.ones(len(rows))]).astype(np.float32)
        zero = metrics.squares_within(points.formula, 0.0) * self._scale**2 + 1e-20
        lines, limits, kept = np.arange(len(rows)), np.full(len(rows), np.inf), []
        for span in spans(len(self._among), SIDE):
            self._job.check()
            # A squared distance, less the row's own norm, is within twice the error above this.
            tile = queries @ self._others[span].T
            least = tile[lines, best := tile.argmin(axis=1)]
            doubt = 3 * self._error * (norms + self._norms[span][best]) + zero
            limits = np.minimum(limits, least + doubt)
            near = np.flatnonzero(least <= limits)
            i, j = np.nonzero(tile[near] <= limits[near, None].astype(np.float32))
            if len(i) > 4 * len(rows) + tile.size // 256:
                return None
            kept.append((near[i], j + span.start, tile[near[i], j]))
        line, place, bounds = map(np.concatenate, zip(*kept, strict=True))
        passes = bounds <= limits[line].astype(np.float32)
        line, others = line[passes], self._among[place[passes]]
        return Candidates(line, others, _by_differences(points, rows[line], others))

    def _rounded(self, rows: Array) -> tuple[Array, Array]:
        """About the centre, and their squared norms, with what a zero row adds to its distances."""
        values, extras = self._points.values(rows), self._points.extras[rows]
        values -= self._centre
        values *= self._scale
        return values, np.vecdot(values, values) + extras * self._scale * self._scale


class SparseSieve:
    """For rows with no negative value. Only the pairs that share a column have a product.

    Of the others, only the first row of each least norm can be the nearest.
    """

    def __init__(self, points: Points, among: Array) -> None:
        self._points, self._among = points, among
        self._norms, self._columns = points.sparse_norms(), points.rows[among].T.tocsr()
        self._bases = (self._norms + points.extras)[among]
        self._levels, self._firsts = np.unique(self._bases, return_index=True)
        self.height = min(max((1 << 22) // len(among), 16), 256)

    def candidates(self, rows: Array) -> Candidates:
        points, norms = self._points, self._norms[rows]
        dots = points.rows[rows] @ self._columns
        counts, least = np.diff(dots.indptr), np.full(len(rows), self._levels[0])
        scores, met = self._bases[dots.indices] - 2 * dots.data, np.flatnonzero(counts)
        least[met] = np.minimum(least[met], np.minimum.reduceat(scores, dots.indptr[met]))
        limits = least + 2.0**-27 * (norms + points.extras[rows] + np.abs(least))
        passes = np.flatnonzero(scores <= np.repeat(limits, counts))
        lines = np.searchsorted(dots.indptr, passes, "right") - 1
        lone, levels = np.nonzero(self._levels[self._levels <= limits.max()] <= limits[:, None])
        lines, products = np.append(lines, lone), np.append(dots.data[passes], np.zeros(len(lone)))
        a, b = rows[lines], self._among[np.append(dots.indices[passes], self._firsts[levels])]
        squares = (both := self._norms[a] + self._norms[b]) - 2 * products
        distances = _finished(points, np.maximum(squares, 0), a, b)
        close = np.flatnonzero(squares < metrics.CANCELLED * both)
        distances[close] = _by_differences(points, a[close], b[close])
        return Candidates(lines, b, distances)


def _by_differences(points: Points, a: Array, b: Array) -> Array:
    values = points.rows.__getitem__ if points.sparse else points.values
    squares = squares_of_pairs(values, a, values, b, points.rows.size // len(points))
    return _finished(points, squares, a, b)


def _finished(points: Points, squares: Array, a: Array, b: Array) -> Array:
    extras = points.extras[a] + points.extras[b]
    return np.asarray(metrics.finish(points.formula, squares, extras, 2.0))
