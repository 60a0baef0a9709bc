"""Distances that our kernels do not compute: SciPy's, a callable's, and all on small input."""

import math

import numpy as np

from agglo.core.errors import InputError
from agglo.core.job import Job, spans
from agglo.core.records import Array, Distances, Points, Source, condensed_starts
from agglo.rules import metrics

CELLS_PER_STEP = 1 << 20


def condensed(source: Source, job: Job) -> Array:
    """Every pair, computed once."""
    n = len(source)
    if isinstance(source, Distances):
        return _given(source)
    cells, starts, rows = np.empty(n * (n - 1) // 2), condensed_starts(n), np.arange(n)

    def fill(part: slice) -> None:
        tile = block(source, rows[part], rows[part.start + 1 :])
        for i, row in enumerate(rows[part]):
            cells[starts[row] + row + 1 : starts[row] + n] = tile[i, i:]

    if callable(source.metric):
        # One row at a time, so no pair is computed twice; one thread, as it may not expect more.
        for part in spans(n - 1, 1):
            fill(part)
            job.progress.report("Measuring distances", starts[part.start] + n, len(cells))
    else:
        height = max(1, CELLS_PER_STEP // n // max(1, source.width // 64))
        job.each(fill, spans(n - 1, min(height, 128)), "Measuring distances")
    return cells


def block(points: Points, rows: Array, columns: Array) -> Array:
    """The distances from some rows to others. That from a row to itself is 0."""
    tile = np.empty((len(rows), len(columns)))
    # Sparse rows are made dense a few at a time.
    most = max(16, CELLS_PER_STEP // points.width)
    for across in spans(len(columns), most):
        for down in spans(len(rows), most):
            tile[down, across] = _measure(points, rows[down], columns[across])
    tile[rows[:, None] == columns] = 0
    if not (tile.min() >= 0 and tile.max() < np.inf):
        i, j = np.argwhere(~((tile >= 0) & (tile < np.inf)))[0]
        raise InputError(
            f"The metric gives {tile[i, j]} for rows {rows[i]} and {columns[j]}, and a distance "
            "must be a finite number of 0 or more. Correct those rows, or choose another metric=."
        )
    tile += 0.0
    return tile


def _measure(points: Points, rows: Array, columns: Array) -> Array:
    if points.degrees is not None:
        here, there = points.degrees[rows].T[:, :, None], points.degrees[columns].T
        return np.asarray(metrics.great_circle(*here, *there))
    from scipy.spatial.distance import cdist

    x, y = points.values(rows), points.values(columns)
    if points.formula in metrics.SQUARES:
        extras = points.extras[rows, None] + points.extras[columns]
        return np.asarray(metrics.finish(points.formula, cdist(x, y, "sqeuclidean"), extras, 2.0))
    options = {"p": points.p} if points.formula == metrics.MINKOWSKI else {}
    tile: Array = cdist(x, y, points.metric, **options)
    if points.metric == "jensenshannon":
        # The rows are checked, so NaN is SciPy's root of a rounding error below zero.
        tile[np.isnan(tile)] = 0
    return tile


def _given(matrix: Distances) -> Array:
    n, cells = len(matrix), matrix.cells
    if len(cells) == n * n:
        square = cells.reshape(n, n).astype(np.float64)
        cells = (square / 2 + square.T / 2 if matrix.mirrored else square)[np.triu_indices(n, 1)]
    return np.asarray(metrics.given(cells, math.ldexp(1.0, -matrix.exponent), matrix.squared))
