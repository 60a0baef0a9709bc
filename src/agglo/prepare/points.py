"""Checked rows, to the points that a metric's formula works on."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agglo.core.errors import InputError, option
from agglo.core.places import among, cell, rows_named
from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.distances.ranks import ranked
from agglo.prepare import scaling
from agglo.prepare.arrays import largest_size, locate
from agglo.prepare.recipes import before_column_scales, with_logarithms
from agglo.rules import metrics
from agglo.tree.origin import Recipe


def to_points(
    rows: Any, recipe: Recipe, notes: list[str], leaf_of_row: Array | None = None
) -> Points:
    """Follow a recipe. The rows are left as they are, and shared only if float32 or bits."""
    if leaf_of_row is not None:
        with among(kept := np.flatnonzero(leaf_of_row >= 0)):
            return to_points(rows[kept], recipe, notes)
    if callable(recipe.metric) and rows.dtype == object:
        return _texts(rows[:, 0], recipe.metric)
    assert recipe.metric is not None
    if recipe.traits.of_strings:
        return _strings(rows, str(recipe.metric))
    rows, metric, formula = before_column_scales(rows, recipe), recipe.traits, recipe.traits.formula
    skips = metric.skips_gaps and recipe.columns is not None and np.isnan(rows).any()
    formula = int(metric.with_gaps or 0) if skips else formula
    largest, correlates = 1.0 if skips else largest_size(rows), metrics.FORMULAS[formula].correlates
    if recipe.scale == "unit" and not correlates:
        rows, blank = scaling.unit_rows(rows)
        _note_blank(blank, f"Zero rows stay zero under {option('scale', 'unit')}", notes)
    if recipe.centres is not None:
        with np.errstate(over="ignore"):
            rows = (with_logarithms(rows, recipe) - recipe.centres) / recipe.spreads
        if recipe.whitening is not None:
            rows = np.einsum("ij,jk->ik", rows, recipe.whitening, order="C")
    n, rows = rows.shape[0], ranked(rows) if metric.ranked else rows
    points = Points(rows, np.ones(n), np.zeros(n), formula, recipe.metric, recipe.p)
    if correlates:
        return _from_zero_to_one(points, notes)
    if metric.categories:
        return points
    if points.traits.norm:
        scaled = recipe.centres is not None or recipe.scale != "none"
        return _resized(points, largest_size(rows) if scaled else largest)
    if formula == metrics.COSINE:
        return _directions(points, metric.centred, notes)
    if metric.on_earth:
        return _places(points, recipe.columns or (0, 1))
    if formula == metrics.JACCARD:
        kind = np.float64 if points.sparse else np.uint8
        ones = rows if rows.dtype == np.uint8 else (rows != 0).astype(kind)
        return replace(points, rows=ones, extras=ones.sum(axis=1).astype(np.float64))
    if metric.of_shares:
        _check_shares(rows)
    extras = np.full(n, points.width / 2) if formula == metrics.HAMMING else points.extras
    return replace(points, rows=rows.copy(), extras=extras)


def _strings(rows: Any, metric: str) -> Points:
    from agglo.distances.strings import new_strings

    if rows.dtype != object:
        raise InputError(
            f"{option('metric', metric)} compares strings, and these are numbers. Give a list of "
            f"strings, or name their column with {option('text')}."
        )
    return new_strings(rows[:, 0], metric)


def _texts(texts: Array, function: Callable[[str, str], float]) -> Points:
    """Each point is the number of its text, which is looked up for the user's function."""
    n, metric = len(texts), functools.partial(_between_texts, function, texts)
    return Points(np.arange(float(n))[:, None], np.ones(n), np.zeros(n), metrics.SCIPY, metric)


def _between_texts(
    function: Callable[[str, str], float], texts: Array, a: Array, b: Array
) -> float:
    return function(texts[int(a[0])], texts[int(b[0])])


def _from_zero_to_one(points: Points, notes: list[str]) -> Points:
    """Each row less one of its own values, and brought to a size of 1 or less."""
    rows = np.divide(points.rows, 2, dtype=np.float64)
    rows -= np.fmin.reduce(rows, axis=1, keepdims=True)
    ranges = np.fmax.reduce(rows, axis=1)
    _note_blank(
        ~(ranges > 0), "Constant rows are at correlation distance 1 from every other", notes
    )
    return replace(points, rows=np.ldexp(rows, -np.frexp(np.nan_to_num(ranges))[1][:, None]))


def _resized(points: Points, largest: float) -> Points:
    """Bring the values, by a power of two, to where their powers have the most room both ways."""
    top = int(600 / max(points.p, 2))
    exponent = math.frexp(largest)[1] - top if largest else 0
    rows, factors = points.rows, points.factors
    if points.sparse:
        rows = rows.copy()
        rows.data = np.ldexp(rows.data, -exponent)
    elif rows.dtype == np.float32:
        factors = np.ldexp(factors, -exponent)
    else:  # The same as ldexp, which is several times slower.
        rows = rows * 2.0**-exponent if abs(exponent) < 1000 else np.ldexp(rows, -exponent)
    exponent *= 2 if points.traits.linear else 1
    return Points(
        rows, factors, points.extras, points.formula, points.metric, points.p, exponent, 2.0**top
    )


def _directions(points: Points, centred: bool, notes: list[str]) -> Points:
    """Rows of length 1, centred first under correlation. Those that have no direction are zero."""
    rows, kind = points.rows, "Constant" if centred else "Zero"
    if centred and points.sparse:
        points, squares = _centred_sparse(points)
    elif not centred and rows.dtype == np.float32:
        squares = scaling.row_squares(rows)
    else:
        if centred:
            rows = scaling.tamed_rows(rows)
            # Taking off one of the row's own values is exact, which taking off a mean is not.
            rows -= rows[:, :1].copy()
            rows -= rows.mean(axis=1, keepdims=True)
        rows, blank = scaling.unit_rows(rows)
        points, squares = replace(points, rows=rows), 1.0 - blank
    blank = squares == 0
    _note_blank(blank, f"{kind} rows are at {points.metric} distance 1 from every other", notes)
    factors = np.divide(1, np.sqrt(squares), out=np.zeros(len(blank)), where=~blank)
    return replace(points, factors=factors, extras=blank.astype(np.float64))


def _centred_sparse(points: Points) -> tuple[Points, Array]:
    """The rows with their means beside them, and their sums of squares about those means."""
    rows = scaling.tamed_rows(points.rows)
    stored = np.diff(rows.indptr)
    # Only a row without zeros can lie far from zero beside its spread. Bring it there, exactly.
    full = np.flatnonzero(stored == points.width)
    firsts = np.zeros(len(stored))
    firsts[full] = rows.data[rows.indptr[full]]
    rows.data -= np.repeat(firsts, stored)
    means = rows.mean(axis=1)
    centred = rows.copy()
    centred.data -= np.repeat(means, stored)
    squares = scaling.row_squares(centred) + (points.width - stored) * means**2
    varies = (rows.max(axis=1) - rows.min(axis=1)).toarray().ravel() > 0
    return replace(points, rows=rows, means=means), squares * varies


def _places(points: Points, columns: Sequence[str | int]) -> Points:
    if points.width != 2:
        raise InputError(
            f"{option('metric', 'haversine')} needs two columns, latitude and longitude in "
            f"degrees, and the data has {points.width}. Leave out the others."
        )
    degrees = points.values()
    outside = np.argwhere(np.abs(degrees) > (90, 360))
    if len(outside):
        row, column = outside[0]
        raise InputError(
            f"{cell('The data', row, columns[column])}: {degrees[row, column]} is not a "
            f"{('latitude', 'longitude')[column]} in degrees. Correct it, or put latitude (-90 to "
            "90) first, then longitude."
        )
    degrees[:, 1] -= 360 * np.round(degrees[:, 1] / 360)
    latitude, longitude = np.radians(degrees.T)
    flat = np.cos(latitude)
    rows = np.column_stack([flat * np.cos(longitude), flat * np.sin(longitude), np.sin(latitude)])
    return replace(points, rows=rows, degrees=degrees)


def _check_shares(rows: Any) -> None:
    negative = np.flatnonzero((rows if isinstance(rows, np.ndarray) else rows.data) < 0)
    empty = np.flatnonzero(rows.sum(axis=1) == 0)
    if len(negative) or len(empty):
        place = cell("The data", *(locate(rows, int(negative[0])) if len(negative) else empty[:1]))
        raise InputError(
            f"{place}: {option('metric', 'jensenshannon')} needs rows of shares or counts, none "
            f"negative and not all zero. Correct the row, or choose another {option('metric')}."
        )


def _note_blank(blank: Array, fact: str, notes: list[str]) -> None:
    if blank.any():
        notes.append(f"{fact}: {rows_named(np.flatnonzero(blank))}.")
