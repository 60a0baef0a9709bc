"""Distances from float64 matrix products, in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.rules import metrics

CELLS = 1 << 16
"""So many stay in the second-level cache."""
LANES = 8
Take = Callable[[Array], Any]
"""Gives some rows, dense or sparse, by their numbers."""


def squares_by_columns(x: Array, y: Array) -> Array:
    """By differences, a column at a time, as compiled code does. Each has a line for a column."""
    squares = np.zeros((x.shape[1], y.shape[1]))
    for part in spans(len(squares), CELLS // 2 // max(y.shape[1], 1) + 1):
        total, gaps = squares[part], np.empty_like(squares[part])
        for here, there in zip(x[:, part, None], y, strict=True):
            total += np.square(np.subtract(here, there, out=gaps), out=gaps)
    return squares


class Gram:
    """Squared distances among dense rows times their factors. Close pairs go by differences."""

    def __init__(self, rows: Array, factors: Array, job: Job) -> None:
        job.use_blas()
        self._rows, self._factors, (n, width) = rows, factors[:, None], rows.shape
        self._dots = None
        if width <= max(n, 1024):
            self._centred = self._centred_part(slice(None))
            self._norms = np.einsum("ij,ij->i", self._centred, self._centred)
            return
        # Rows that are wider than they are many are multiplied some columns at a time, uncopied.
        chunks, sums = spans(width, 1024), np.zeros((LANES if n <= 1024 else 1, n, n))

        def work(lane: int) -> None:
            for chunk in chunks[lane :: len(sums)]:
                job.check()
                part = self._centred_part(chunk)
                sums[lane] += part @ part.T

        job.each(work, range(len(sums)))
        self._dots = sums.sum(axis=0)
        self._norms = self._dots.diagonal()

    def strip(self, part: slice) -> Array:
        """From these rows to all after the first of them. Only those to later rows are right."""
        later = slice(part.start + 1, None)
        if self._dots is None:
            squares = -2 * self._centred[part] @ self._centred[later].T
        else:
            squares = -2 * self._dots[part, later]
        i, j = _cancelled(squares, self._norms[part], self._norms[later])
        squares[i, j] = 0
        i, j = i[i <= j], j[i <= j]
        a, b = i + part.start, j + later.start
        squares[i, j] = squares_of_pairs(self._values, a, self._values, b, self._rows.shape[1])
        return np.asarray(squares)

    def _values(self, which: Array) -> Array:
        return np.asarray(self._rows.take(which, 0) * self._factors[which])

    def _centred_part(self, columns: slice) -> Array:
        part: Array = self._rows[:, columns] * self._factors
        some = np.sort(part[:: len(part) // 8 + 1], axis=0)
        part -= some[len(some) // 2]
        return part


def squares_between(x: Any, y: Any) -> Any:
    """Squared Euclidean distances, of dense or of sparse rows. Close pairs go by differences."""
    if isinstance(x, np.ndarray):
        centre = np.median(y[:: len(y) // 8 + 1], axis=0)
        centred = x - centre, y - centre
        dots, norms = centred[0] @ centred[1].T, [np.einsum("ij,ij->i", z, z) for z in centred]
    else:
        dots, norms = (x @ y.T).toarray(), [part.power(2).sum(axis=1) for part in (x, y)]
    squares = -2 * dots
    i, j = _cancelled(squares, *norms)
    squares[i, j] = squares_of_pairs(x.__getitem__, i, y.__getitem__, j, x.size // x.shape[0])
    return squares


def _cancelled(squares: Array, down: Array, across: Array) -> tuple[Array, Array]:
    """Adds the squared norms to the products, which are times -2. Returns the close pairs."""
    squares += (both := down[:, None] + across)
    both *= metrics.CANCELLED
    return np.divmod(np.flatnonzero(squares < both), squares.shape[1])


def squares_of_pairs(xs: Take, i: Array, ys: Take, j: Array, cells: int) -> Array:
    """By differences, between rows that hold about so many cells."""
    squares = np.empty(len(i))
    for part in spans(len(i), CELLS // max(cells, 16) + 1):
        gaps = xs(i[part]) - ys(j[part])
        squares[part] = np.vecdot(gaps, gaps) if isinstance(gaps, np.ndarray) else (gaps**2).sum(1)
    return squares


class Columns:
    """All pairs of a few rows, under any count for each column. Close pairs lose some digits."""

    def __init__(self, rows: Array) -> None:
        self._absent = np.ascontiguousarray(np.isnan(rows).T)
        self._columns = np.ascontiguousarray(np.nan_to_num(rows).T)
        self._gappy: Any = self._absent.any(axis=1)

    def squares(self, counts: Array) -> Array:
        """The squared Euclidean distances."""
        return squares_from_dots(self._weighted(counts)[-1])

    def cosines(self, counts: Array, centred: bool) -> tuple[Array, Array]:
        """1 - cosine or, if centred, 1 - r over the columns that both rows have.

        The second array says where centring cancelled too many of a row's digits to trust.
        """
        used, roots, x, dots = self._weighted(counts)
        squares = whole = dots.diagonal()[:, None]
        if centred:
            # Start from sums over all columns, and take off those that the other row lacks.
            gappy = self._gappy[used]
            absent = self._absent[used[gappy]] * roots[gappy, None]
            sums = (roots @ x)[:, None] - x[gappy].T @ absent
            lacks = roots[gappy] @ absent
            shared = np.maximum(counts.sum() - lacks[:, None] - lacks + absent.T @ absent, 1)
            squares = whole - (x[gappy] ** 2 / roots[gappy, None]).T @ absent - sums * sums / shared
            dots, squares = dots - sums * sums.T / shared, squares * (squares > 2e-12 * whole)
        lengths = np.sqrt(squares * squares.T)
        cosines = np.divide(dots, lengths, out=np.zeros_like(dots), where=lengths > 0)
        return np.maximum(1 - cosines, 0), 4 * squares <= whole

    def _weighted(self, counts: Array) -> tuple[Array, Array, Array, Array]:
        used = np.flatnonzero(counts)
        roots = np.sqrt(counts[used])
        x = self._columns[used] * roots[:, None]
        return used, roots, x, x.T @ x


def squares_from_dots(dots: Array) -> Array:
    return np.asarray(np.maximum(dots.diagonal()[:, None] + dots.diagonal() - 2 * dots, 0))


def principal_coordinates(squares: Array, on_sphere: bool = False) -> tuple[Array, Array]:
    """Classical scaling: the items' coordinates, and each axis's eigenvalue, the largest first.

    On the sphere, `squares` holds 1 - cosine, and the origin stays at its centre.
    """
    dots = squares.mean(axis=0) + squares.mean(axis=1, keepdims=True) - squares.mean() - squares
    sizes, axes = np.linalg.eigh(1 - squares if on_sphere else dots / 2)
    return (axes * np.sqrt(np.maximum(sizes, 0)))[:, ::-1], sizes[::-1]
