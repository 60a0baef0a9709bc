"""Members with moments beside them, for few dimensions: centroids bound the values from below."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.engines.compiled import implements, inline, on_stack
from agglo.engines.spaces import effort, join, value_between
from agglo.engines.spaces.members import END, Members
from agglo.engines.spaces.moments import Moments
from agglo.engines.tiles import distance
from agglo.rules import linkages

FEW_PAIRS = 48
"""Up to this many, trying every pair is quicker than ruling some out."""
RIM = 512


class Bounded(NamedTuple):
    rule: int
    masses: Array
    costly: bool
    members: Members
    moments: Moments


def new_bounded(members: Members, moments: Moments) -> Bounded:
    return Bounded(members.rule, members.masses, True, members, moments)


@inline
def _squared(moments: Moments, p: int, q: int) -> float:
    rows, total = moments.rows, 0.0
    for k in range(rows.shape[1]):
        total += (rows[p, k] * moments.factors[p] - rows[q, k] * moments.factors[q]) ** 2
    return total


@inline
def _farthest(space: Bounded, cluster: int, p: int, q: int) -> tuple[int, float]:
    """The member with the largest sum of squared distances to p and q, and that sum."""
    point = best = np.int64(space.members.heads[cluster])
    most = -1.0
    while point != END:
        squares = _squared(space.moments, point, p) + _squared(space.moments, point, q)
        if squares > most:
            best, most = point, squares
        point = np.int64(space.members.following[point])
    return int(best), most


@inline
def _rim(span: float, most: float) -> float:
    """The least sum, as in `_farthest`, of a point that could end a pair longer than the span.

    Measured from the middle of the span, no pair is longer than its two ends' radii together.
    `span` is a squared length, and `most` is the other cluster's largest sum.
    """
    radius = np.sqrt(span) * (1 - 1e-6) - 1e-15 - np.sqrt(max(most / 2 - span / 4, 0.0))
    return float(2 * radius * radius + span / 2) if radius > 0 else 0.0


@inline
def _longest_pair(space: Bounded, a: int, b: int) -> float:
    """Complete linkage in about linear time: find a long pair, and try only what could beat it."""
    members, moments = space.members, space.moments
    end_b, _ = _farthest(space, b, a, a)
    end_a, _ = _farthest(space, a, end_b, end_b)
    end_b, span = _farthest(space, b, end_a, end_a)
    rim_a = _rim(span / 2, _farthest(space, b, end_a, end_b)[1])
    rim_b = _rim(span / 2, _farthest(space, a, end_a, end_b)[1])
    longest = distance(members.cells, end_a, end_b)
    outer = on_stack(RIM, np.int64)
    q = np.int64(members.heads[b])
    while q != END:
        count = 0
        while q != END and count < RIM:
            outer[count] = q
            count += _squared(moments, q, end_a) + _squared(moments, q, end_b) >= rim_b
            q = np.int64(members.following[q])
        p = np.int64(members.heads[a])
        while p != END:
            if _squared(moments, p, end_a) + _squared(moments, p, end_b) >= rim_a:
                for i in range(count):
                    longest = max(longest, distance(members.cells, p, outer[i]))
            p = np.int64(members.following[p])
    return longest


@inline
def _prunes(space: Bounded, a: int, b: int) -> bool:
    count_a, count_b = space.members.counts[a], space.members.counts[b]
    many = count_a * count_b > FEW_PAIRS and min(count_a, count_b) > 6
    return bool(space.rule == linkages.COMPLETE and many)


@implements(value_between, Bounded)
def _value(space: Bounded, a: int, b: int) -> float:
    if _prunes(space, a, b):
        return _longest_pair(space, a, b)
    return value_between(space.members, a, b)


@implements(join, Bounded)
def _join(space: Bounded, a: int, b: int, value: float) -> None:
    join(space.members, a, b, value)
    join(space.moments, a, b, value)


@implements(effort, Bounded)
def _effort(space: Bounded, a: int, b: int) -> int:
    if _prunes(space, a, b):
        return int(64 * (space.members.counts[a] + space.members.counts[b]))
    return effort(space.members, a, b)
