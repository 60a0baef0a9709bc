"""Metrics: their names, and the formulas for those that are not left to SciPy.

A formula adds up one term for each column with `accumulate`, and `finish` makes that a distance.
"""

from typing import Any

import numpy as np

SQUARED, EUCLIDEAN, COSINE, HAVERSINE = range(4)
CITYBLOCK, CHEBYSHEV, MINKOWSKI, HAMMING, JACCARD, SCIPY = range(4, 10)
GOWER, PAIRWISE_CORRELATION = SKIPPING = (10, 11)
"""These skip missing cells, and are defined in `gaps`."""

FORMULAS = {
    "euclidean": EUCLIDEAN,
    "sqeuclidean": SQUARED,
    "seuclidean": EUCLIDEAN,
    "mahalanobis": EUCLIDEAN,
    "cosine": COSINE,
    "correlation": COSINE,
    "cityblock": CITYBLOCK,
    "chebyshev": CHEBYSHEV,
    "minkowski": MINKOWSKI,
    "hamming": HAMMING,
    "jaccard": JACCARD,
    "haversine": HAVERSINE,
    "gower": GOWER,
    "braycurtis": SCIPY,
    "canberra": SCIPY,
    "dice": SCIPY,
    "jensenshannon": SCIPY,
    "rogerstanimoto": SCIPY,
    "russellrao": SCIPY,
    "sokalsneath": SCIPY,
    "yule": SCIPY,
}
ALIASES = {
    alias: name
    for name, aliases in {
        "euclidean": "e eu euclid l2",
        "sqeuclidean": "sqe sqeuclid",
        "seuclidean": "s se",
        "mahalanobis": "mah mahal",
        "cosine": "cos",
        "correlation": "co",
        "cityblock": "c cb cblock l1 manhattan",
        "chebyshev": "ch cheb cheby chebychev",
        "minkowski": "m mi pnorm",
        "hamming": "h ha hamm matching",
        "jaccard": "j ja jacc",
        "jensenshannon": "js",
    }.items()
    for alias in aliases.split()
}
SQUARES = (SQUARED, EUCLIDEAN, COSINE)
"""Formulas that follow from the squared Euclidean distance alone."""
LINEAR = (SQUARED, COSINE)
"""Formulas whose mean over the pairs between two clusters follows from the clusters' moments."""
NORMS = (SQUARED, EUCLIDEAN, CITYBLOCK, CHEBYSHEV, MINKOWSKI)
"""Formulas that depend on differences alone, and grow in step with them."""

COSINE_ZERO = 1e-15
CANCELLED = 2.0**-8
"""A squared distance under this part of the two squared norms cannot be had from a dot product."""
EARTH_RADIUS_KM = 6371.0088
"""The mean radius of the WGS 84 ellipsoid."""


def title(metric: str) -> str:
    """The name as it is written in a sentence."""
    people = ("euclidean", "gower", "hamming", "jaccard", "mahalanobis", "minkowski", "chebyshev")
    return metric.capitalize() if metric in people else metric


def formula_of(metric: object) -> int:
    return FORMULAS[metric] if isinstance(metric, str) else SCIPY


def larger(a: Any, b: Any) -> Any:
    """Compiled, this makes no test for NaN, and so is one instruction."""
    return np.maximum(a, b)


def accumulate(formula: int, total: Any, x: Any, y: Any, p: float) -> Any:
    """The total with the term for one more column, where the two rows hold x and y."""
    if formula <= HAVERSINE:
        return total + (x - y) * (x - y)
    if formula == CITYBLOCK:
        return total + np.abs(x - y)
    if formula == CHEBYSHEV:
        return larger(total, np.abs(x - y))
    if formula == MINKOWSKI:
        return total + np.abs(x - y) ** p
    return total + (x != y)


def finish(formula: int, total: Any, extra: Any, p: float) -> Any:
    """The distance, from the total over all columns and the sum of the two rows' extras.

    Cosine rows have length 1, or are zero and have an extra of 1. A Hamming row's extra is half
    the number of columns. A Jaccard row holds 0 and 1, and its extra is its number of ones.
    Haversine gives the chord, which is a lower bound on `great_circle`.
    """
    if formula == EUCLIDEAN:
        return np.sqrt(total)
    if formula == COSINE:
        value = (total + extra) / 2
        return value * (value >= COSINE_ZERO)
    if formula == HAVERSINE:
        return EARTH_RADIUS_KM * np.maximum(np.sqrt(total) - 1e-15, 0.0)
    if formula == MINKOWSKI:
        return total ** (1 / p)
    if formula == HAMMING:
        return total / extra
    if formula == JACCARD:
        return 2 * total / np.maximum(total + extra, 1.0)
    return total


def squares_within(formula: int, distance: Any) -> Any:
    """The inverse of `finish`, for the formulas of squares: no larger total gives this distance."""
    if formula == EUCLIDEAN:
        return distance * distance
    if formula == COSINE:
        return 2 * np.maximum(distance, COSINE_ZERO)
    if formula == HAVERSINE:
        return (distance / EARTH_RADIUS_KM + 2e-15) ** 2
    return distance


def great_circle(lat_a: Any, lon_a: Any, lat_b: Any, lon_b: Any) -> Any:
    """Kilometres between places given in degrees; precise for neighbours and antipodes alike."""
    turn = np.abs(lon_a - lon_b)
    turn = np.radians(np.minimum(turn, np.abs(360 - turn))) / 2
    both = np.sin(np.radians(90 - np.abs(lat_a))) * np.sin(np.radians(90 - np.abs(lat_b)))
    near = np.sin(np.radians(lat_a - lat_b) / 2) ** 2 + both * np.sin(turn) ** 2
    far = np.sin(np.radians(lat_a + lat_b) / 2) ** 2 + both * np.cos(turn) ** 2
    return 2 * EARTH_RADIUS_KM * np.arctan2(np.sqrt(near), np.sqrt(far))


def given(cell: Any, factor: float, squared: bool) -> Any:
    """A cell of the user's matrix as engines see it. A rounding error below zero becomes 0."""
    value = np.maximum(cell * np.float64(factor), 0.0) + 0.0
    return value * value if squared else value
