"""The table of linkages, and their formulas.

Ward, centroid and median work on squared distances. Ward's value is twice the rise in the sum of
squares, so that two lone rows have their squared distance under all three.
"""

from typing import Any, NamedTuple

import numpy as np

SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(7)
GROUP_AVERAGE, FLEXIBLE, GRAPH = range(7, 10)
"""Compiled code knows a linkage by its code, which it calls the `rule`."""
DEFAULT_BETA = -0.25


class Linkage(NamedTuple):
    """What a linkage allows. One that allows nothing runs on the matrix, by `updated` alone."""

    name: str
    code: int
    spanning: bool = False
    """Its merges are the edges of the minimum spanning tree."""
    reducible: bool = False
    """A union is never nearer than both its parts, so mutual nearest pairs merge in any order."""
    inverts: bool = False
    """It may merge lower than it did before."""
    ordinal: bool = False
    """Squared distances give the same merges as distances."""
    euclidean: bool = False
    """It needs Euclidean distances, and works on their squares."""
    largest: bool = False
    """Its value is the largest distance between the clusters, and not a mean."""
    halves: bool = False
    """Two clusters count alike in their union, whatever their sizes."""
    weighed: bool = False
    """The clusters' masses scale the value; see `weighed`."""
    moments: bool = False
    """On squared distances, its value follows from the clusters' centroids and spreads."""
    bounded: bool = False
    """The distance between the centroids gives a lower bound on its value."""
    keeps_units: bool = False
    """A height is the distance of a pair, or a mean of such, and so tells a similarity."""
    weights: bool = False
    """Identical rows act as one heavier row, so it takes weights."""
    weightless: bool = False
    """Neither copies nor weights move its merges."""
    links: bool = False
    """It takes `connectivity`."""
    listed: bool = False
    """It runs on a list of pairs as it is, and takes infinite distances."""
    on_graph: bool = False
    """It runs on the graph of nearest neighbours, and not on the distances."""
    approximates: bool = False
    """It takes `approximate`."""
    takes_beta: bool = False
    beta: float = DEFAULT_BETA
    neighbors: int | None = None
    approximate: bool = False

    @property
    def needs_no_matrix(self) -> bool:
        """Whether it runs on shortlists under any metric."""
        return self.spanning or self.reducible


_TABLE = {
    # A linkage's code; what is true of its values; and what it takes.
    "single": (
        SINGLE,
        "spanning ordinal moments bounded keeps_units",
        "weights weightless links listed approximates",
    ),
    "complete": (
        COMPLETE,
        "reducible ordinal largest bounded keeps_units",
        "weights weightless links listed",
    ),
    "average": (
        AVERAGE,
        "reducible moments bounded keeps_units",
        "weights links listed approximates",
    ),
    "weighted": (
        WEIGHTED,
        "reducible halves moments bounded keeps_units",
        "weights weightless links listed",
    ),
    "ward": (WARD, "reducible euclidean weighed moments bounded", "weights links approximates"),
    "centroid": (CENTROID, "inverts euclidean moments bounded", "weights links"),
    "median": (MEDIAN, "inverts euclidean halves moments bounded", "weights weightless links"),
    "group-average": (GROUP_AVERAGE, "weighed moments keeps_units", "weights"),
    "flexible": (FLEXIBLE, "", "takes_beta"),
    "graph": (GRAPH, "on_graph", "weights weightless approximates"),
}
LINKAGES = {
    name: Linkage(name, code, **dict.fromkeys(f"{values} {takes}".split(), True))
    for name, (code, values, takes) in _TABLE.items()
}

# Compiled code cannot read the table, so it gets these columns as sets of bits.
_SPANNING, _EUCLIDEAN, _LARGEST, _HALVES, _WEIGHED = (
    sum(getattr(row, trait) << row.code for row in LINKAGES.values())
    for trait in ("spanning", "euclidean", "largest", "halves", "weighed")
)


def is_spanning(rule: int) -> bool:
    return _SPANNING >> rule & 1 == 1


def is_euclidean(rule: int) -> bool:
    return _EUCLIDEAN >> rule & 1 == 1


def takes_largest(rule: int) -> bool:
    return _LARGEST >> rule & 1 == 1


def is_weighed(rule: int) -> bool:
    return _WEIGHED >> rule & 1 == 1


Mass = tuple[Any, Any, Any]
"""A cluster's weight, and for group-average its number of inner pairs and their mean distance."""


def updated(rule: int, beta: float, ac: Any, bc: Any, ab: Any, a: Mass, b: Mass, c: Mass) -> Any:
    """Lance-Williams: the value from c to the union of a and b, given the three among them."""
    if rule == SINGLE:
        return np.minimum(ac, bc)
    if rule == COMPLETE:
        return np.maximum(ac, bc)
    if rule == WARD:
        each = 1 / (a[0] + b[0] + c[0])
        return (a[0] + c[0]) * each * ac + (b[0] + c[0]) * each * bc - c[0] * each * ab
    if rule == FLEXIBLE:
        return (1 - beta) / 2 * (ac + bc) + beta * ab
    if rule == GROUP_AVERAGE:
        each = 1 / (joint_pairs(a, b) + c[1] + (a[0] + b[0]) * c[0])
        twice = a[1] * each * a[2] + b[1] * each * b[2] + c[1] * each * c[2]
        with_c = joint_pairs(a, c) * each * ac + joint_pairs(b, c) * each * bc
        return with_c + joint_pairs(a, b) * each * ab - twice
    of_a, of_b = shares(rule, a[0], b[0])
    if rule == AVERAGE or rule == WEIGHTED or rule == GRAPH:
        return of_a * ac + of_b * bc
    if rule == CENTROID or rule == MEDIAN:
        return of_a * ac + of_b * bc - of_a * of_b * ab
    return ac * np.nan


def least_updated(rule: int, ac: Any, bc: Any, ab: Any, a: Mass, b: Mass, lightest: float) -> Any:
    """The least that `updated` gives for any cluster c that weighs `lightest` or more."""
    value = updated(rule, 0.0, ac, bc, ab, a, b, (lightest, 0.0, 0.0))
    # Ward's update is monotone in c's weight, and tends to this as that grows.
    return min(value, ac + bc - ab) if rule == WARD else value


def shares(rule: int, weight_a: Any, weight_b: Any) -> tuple[Any, Any]:
    """How much each of two clusters counts in their union."""
    if _HALVES >> rule & 1:
        return 0.5, 0.5
    return weight_a / (weight_a + weight_b), weight_b / (weight_a + weight_b)


def weighed(rule: int, value: Any, a: Mass, b: Mass) -> Any:
    """The linkage value of two clusters, from what it would be between two lone rows.

    That is the squared distance of centroids for Ward, and the mean distance for group-average.
    """
    if rule == WARD:
        return value * (2 * (a[0] * b[0]) / (a[0] + b[0]))
    if rule == GROUP_AVERAGE:
        each = 1 / joint_pairs(a, b)
        return a[0] * b[0] * each * value + (a[1] * each * a[2] + b[1] * each * b[2])
    return value


def divisor(rule: int, a: Mass) -> float:
    """A cluster's term in the bound: weighed(value, a, b) >= value / (divisor(a) + divisor(b))."""
    if rule == WARD:
        return float(0.5 / a[0])
    if rule == GROUP_AVERAGE:
        # A group's own pairs dilute the mean, by at most this much if neither weighs under 1.
        return float(0.5 + a[1] / a[0]) if a[0] >= 1 else np.inf
    return np.inf if is_weighed(rule) else 0.5


def joint_pairs(a: Mass, b: Mass) -> Any:
    """The number of pairs of rows in the union of two clusters."""
    return a[1] + b[1] + a[0] * b[0]


def joint_spread(of_a: float, of_b: float, spread_a: float, spread_b: float, gap: float) -> float:
    """A union's mean squared distance to its centroid; `gap` is the centroids' squared distance."""
    return of_a * spread_a + of_b * spread_b + of_a * of_b * gap


def lone_masses(n: int, weights: Any) -> Any:
    """The masses of rows, as a 3 x n array. A row of weight w holds the pairs among w copies."""
    masses = np.zeros((3, n))
    masses[0] = 1 if weights is None else weights
    if weights is not None:
        masses[1] = np.maximum(weights * (weights - 1) / 2, 0)
    return masses


def mass_of(masses: Any, which: Any) -> Mass:
    return masses[0, which], masses[1, which], masses[2, which]


def join_masses(masses: Any, a: Any, b: Any, value: Any) -> None:
    """Give a the mass of the union of a and b, which merge at this value."""
    masses[1, a] = joint_pairs(mass_of(masses, a), mass_of(masses, b))
    masses[0, a] += masses[0, b]
    masses[2, a] = value
