"""Single linkage: Borůvka's minimum spanning tree, on the shortlists of the points.

Edges are ordered by (tie key, lower row, higher row), so the tree is unique. In each round, every
group of points that is certain of its shortest edge to the outside takes that edge.
"""

from typing import Any, NamedTuple

import numpy as np

from agglo.core.job import Job, spans
from agglo.core.records import Array, Joins
from agglo.engines.compiled import inline, kernel, signed
from agglo.engines.lists import NONE, Shortlists, certain_nearest, strike
from agglo.engines.numbering import find
from agglo.engines.scans import Scan
from agglo.rules.ties import key

POINTS_PER_TASK = 1 << 14


class Forest(NamedTuple):
    groups: Array
    """Each point's group, named by one of its points."""
    sizes: Array
    holders: Array
    """The point whose list starts with the group's shortest known edge, or NONE."""
    shortest: Array
    """The value of that edge."""
    doubted: Array
    """Whether a point of the group might have a shorter edge that is not listed."""


def span(lists: Shortlists, space: Any, scan: Scan, job: Job) -> Joins:
    """The edges of the tree, between slots and in no order."""
    n = len(lists.counts)
    forest = Forest(
        np.arange(n, dtype=np.int32),
        np.ones(n, np.int32),
        np.empty(n, np.int32),
        np.empty(n),
        np.empty(n, np.bool_),
    )
    edges, needy = Joins.empty(n - 1), np.empty(n, np.int32)
    points = np.arange(n, dtype=np.int32)
    scan.start()
    count, stalled = 0, False
    while count < n - 1:
        job.each(
            lambda part: _look_outward(lists, space, forest.groups, points[part]),
            spans(n, POINTS_PER_TASK),
        )
        forest.holders[:], forest.shortest[:], forest.doubted[:] = NONE, np.inf, False
        _propose(lists, forest, points)
        doubts = needy[: _find_doubts(lists, forest, needy)]
        if len(doubts) and (stalled or scan.local):
            # The largest group is the dearest to scan, and the others will reach it anyway.
            largest = forest.sizes.argmax()
            doubts = doubts[forest.groups[doubts] != largest]
            scan.refill_outside(doubts, forest.groups, forest.shortest)
            _propose(lists, forest, doubts)
            forest.doubted[forest.groups[doubts]] = False
        before, count = count, _link(lists, forest, edges, count)
        stalled = 16 * (count - before) < n - before
        job.progress.report("Merging", count, n - 1)
    return edges


@inline
def _front_edge(lists: Shortlists, point: int) -> tuple[int, int, int]:
    """Where the first entry of a point's list, or else its floor, comes among all edges."""
    a, b = lists.first_rows[point], lists.first_rows[lists.others[point, 0]]
    return key(lists.values[point, 0]), min(a, b), max(a, b)


@inline
def _beats_holder(lists: Shortlists, forest: Forest, point: int) -> bool:
    group = forest.groups[point]
    new, old = key(lists.values[point, 0]), key(forest.shortest[group])
    if new != old or forest.holders[group] == NONE:
        return bool(new < old)
    return _front_edge(lists, point) < _front_edge(lists, signed(forest.holders[group]))


@kernel
def _look_outward(lists: Shortlists, space: Any, groups: Array, points: Array) -> None:
    """Bring each point's nearest listed outsider to the front of its list."""
    for i in range(len(points)):
        point = signed(points[i])
        while lists.counts[point]:
            if groups[lists.others[point, 0]] == groups[point]:
                strike(lists, point, groups, signed(groups[point]))
            nearest = certain_nearest(lists, space, point)
            if nearest == NONE or groups[nearest] != groups[point]:
                break


@kernel
def _propose(lists: Shortlists, forest: Forest, points: Array) -> None:
    for i in range(len(points)):
        point = signed(points[i])
        if lists.counts[point] and _beats_holder(lists, forest, point):
            group = forest.groups[point]
            forest.holders[group], forest.shortest[group] = point, lists.values[point, 0]


@kernel
def _find_doubts(lists: Shortlists, forest: Forest, needy: Array) -> int:
    """Collect the points that have run out of candidates below their group's shortest edge."""
    count = 0
    for point in range(len(needy)):
        if lists.counts[point] == 0 and _beats_holder(lists, forest, point):
            forest.doubted[forest.groups[point]] = True
            needy[count] = point
            count += 1
    return count


@kernel
def _link(lists: Shortlists, forest: Forest, edges: Joins, count: int) -> int:
    groups, sizes = forest.groups, forest.sizes
    for group in range(len(groups)):
        point = forest.holders[group]
        if point == NONE or forest.doubted[group]:
            continue
        other = lists.others[point, 0]
        a, b = find(groups, point), find(groups, other)
        if a != b:
            if sizes[a] < sizes[b]:
                a, b = b, a
            groups[b] = a
            sizes[a] += sizes[b]
            if lists.first_rows[other] < lists.first_rows[point]:
                edges.low[count], edges.high[count] = other, point
            else:
                edges.low[count], edges.high[count] = point, other
            edges.values[count] = lists.values[point, 0]
            count += 1
    for point in range(len(groups)):
        groups[point] = find(groups, groups[point])
    return count
