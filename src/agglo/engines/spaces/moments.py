"""Clusters as weight, centroid and spread, from which several linkages follow exactly.

A centroid is its cluster's first row plus an offset. Differences are taken between the rows and
between the offsets before the two are added, so their precision does not depend on how far from
the origin the clusters lie.
"""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.job import Job
from agglo.distances.points import Points
from agglo.engines.spaces import effort, join, value_between
from agglo.jit.kernels import add_unordered, implements, inline, kernel, read_only, signed
from agglo.rules import linkages, metrics
from agglo.rules.linkages import Linkage, Mass, mass_of


class Moments(NamedTuple):
    rule: int
    masses: Array
    costly: bool
    formula: int
    rows: Array
    factors: Array
    spreads: Array
    """The mean squared distance to the centroid, where the linkage needs it; else zero."""
    spreading: bool
    offsets: Array
    """A pool. Its row 0 stays zero, for all lone rows; pages that are never used cost nothing."""
    homes: Array
    """Each cluster's row in the pool."""
    vacant: Array
    """A stack of unused pool rows. Item 0 is the place of its top."""


def new_moments(points: Points, linkage: Linkage, masses: Array) -> Moments:
    n = len(points)
    # Mean squared distance is the value, or for complete a lower bound on it. A mean of plain
    # distances is bounded by the distance of the centroids alone.
    spreading = linkage.largest or (points.traits.linear and not linkage.euclidean)
    vacant = np.arange(n // 2 + 1, 0, -1, dtype=np.int32)
    vacant[0] = n // 2
    return Moments(
        linkage.code,
        masses,
        False,
        points.formula,
        read_only(points.rows),
        points.factors,
        points.extras.copy(),
        spreading,
        np.zeros((n // 2 + 1, points.width)),
        np.zeros(n, np.uint32),
        vacant,
    )


@inline
def from_moments(rule: int, formula: int, squares: float, a: Mass, b: Mass) -> float:
    """The value, given the centroids' squared distance plus both spreads. It rises with that."""
    value: float = linkages.weighed(rule, metrics.finish(formula, squares, 0.0, 2.0), a, b)
    return value


@inline
def divisor(moments: Moments, slot: int) -> float:
    return linkages.divisor(moments.rule, mass_of(moments.masses, slot))


@inline
def coordinate(cell: float, factor: float, offset: float, origin: float) -> float:
    """One of a centroid's, about an origin among the rows."""
    return (cell * factor - origin) + offset


@inline
def squared_gap(moments: Moments, a: int, b: int) -> float:
    row_a = moments.rows[a]
    factor_a = moments.factors[a]
    offset_a = moments.offsets[moments.homes[a]]
    row_b = moments.rows[b]
    factor_b = moments.factors[b]
    offset_b = moments.offsets[moments.homes[b]]
    total = 0.0
    for k in range(len(row_a)):
        gap = (row_a[k] * factor_a - row_b[k] * factor_b) + (offset_a[k] - offset_b[k])
        total = add_unordered(total, gap * gap)
    return total


@implements(value_between, Moments)
def _value(moments: Moments, a: int, b: int) -> float:
    squares = squared_gap(moments, a, b) + (moments.spreads[a] + moments.spreads[b])
    mass_a, mass_b = mass_of(moments.masses, a), mass_of(moments.masses, b)
    return from_moments(moments.rule, moments.formula, squares, mass_a, mass_b)


@inline
def _home_for(moments: Moments, a: int, b: int) -> int:
    """The pool's row for the union: that of either cluster, or else a vacant one."""
    home, vacant = signed(moments.homes[a] or moments.homes[b]), moments.vacant
    if not home:
        home = signed(vacant[vacant[0]])
        vacant[0] -= 1
    return home


@inline
def _vacate(moments: Moments, a: int, b: int) -> None:
    """After the union has its home."""
    homes, vacant = moments.homes, moments.vacant
    if homes[b] and homes[b] != homes[a]:
        vacant[0] += 1
        vacant[vacant[0]] = homes[b]


@inline
def _blend(moments: Moments, a: int, b: int, home: int) -> None:
    of_a, of_b = linkages.shares(moments.rule, moments.masses[0, a], moments.masses[0, b])
    spreads, homes = moments.spreads, moments.homes
    if moments.spreading:
        gap = squared_gap(moments, a, b)
        spreads[a] = linkages.joint_spread(of_a, of_b, spreads[a], spreads[b], gap)
    row_a, factor_a, offset_a = moments.rows[a], moments.factors[a], moments.offsets[homes[a]]
    row_b, factor_b, offset_b = moments.rows[b], moments.factors[b], moments.offsets[homes[b]]
    homes[a], offset = home, moments.offsets[home]
    for k in range(len(offset)):
        to_b = (row_b[k] * factor_b - row_a[k] * factor_a) + offset_b[k]
        offset[k] = of_a * offset_a[k] + of_b * to_b


@implements(join, Moments)
def _join(moments: Moments, a: int, b: int, value: float) -> None:
    _blend(moments, a, b, _home_for(moments, a, b))
    _vacate(moments, a, b)


def join_pairs(moments: Moments, parts: list[Joins], job: Job) -> None:
    """As `join` and then `join_masses`, on all threads, for pairs that share no cluster."""
    tasks = [(pairs, np.empty_like(pairs.low)) for pairs in parts]
    for pairs, homes in tasks:
        _find_homes(moments, pairs, homes)
    job.each(lambda task: _blend_pairs(moments, *task), tasks)
    for pairs in parts:
        _vacate_homes(moments, pairs)


@kernel
def _find_homes(moments: Moments, pairs: Joins, homes: Array) -> None:
    for i in range(len(homes)):
        homes[i] = _home_for(moments, signed(pairs.low[i]), signed(pairs.high[i]))


@kernel
def _blend_pairs(moments: Moments, pairs: Joins, homes: Array) -> None:
    for i in range(len(homes)):
        a, b = signed(pairs.low[i]), signed(pairs.high[i])
        _blend(moments, a, b, signed(homes[i]))
        linkages.join_masses(moments.masses, a, b, pairs.values[i])


@kernel
def _vacate_homes(moments: Moments, pairs: Joins) -> None:
    for i in range(len(pairs.low)):
        _vacate(moments, signed(pairs.low[i]), signed(pairs.high[i]))


@implements(effort, Moments)
def _effort(moments: Moments, a: int, b: int) -> int:
    return int(2 * moments.rows.shape[1])
