"""`algorithms.prim` in NumPy. The points outside the tree stay side by side at the front."""

from typing import Protocol

import numpy as np

from agglo.core.records import Array, Joins, condensed_starts
from agglo.core.runtime.forecast import MERGING
from agglo.core.runtime.job import Job
from agglo.distances.points import Points
from agglo.engines.uncompiled import HandOver, has_doubtful_ties
from agglo.rules import metrics
from agglo.rules.ties import NEVER, ROW, ROW_BITS, ceiling, key


class Edges(Protocol):
    def nearer(self, newest: int, rows: Array, lengths: Array) -> tuple[Array, Array]:
        """The places whose edge to the newest point may beat their best, and those edges."""

    def shortened(self, places: Array, lengths: Array) -> None:
        """These places have better edges now."""

    def exchange(self, a: int, b: int) -> None:
        """The points in these places have changed over."""


class FromMatrix:
    def __init__(self, cells: Array, n: int) -> None:
        self._cells, self._starts = cells, condensed_starts(n)

    def nearer(self, newest: int, rows: Array, lengths: Array) -> tuple[Array, Array]:
        line = self._cells[self._starts[np.minimum(rows, newest)] + np.maximum(rows, newest)]
        places = (line <= ceiling(lengths)).nonzero()[0]
        return places, line[places]

    def shortened(self, places: Array, lengths: Array) -> None:
        """Every edge is read anyway."""

    def exchange(self, a: int, b: int) -> None:
        """The matrix is read by row numbers, and need not move."""


class FromPoints:
    """With no matrix: one product rules out most edges, and the rest go by differences."""

    def __init__(self, points: Points) -> None:
        self._rows, self._extras, self._formula = points.values(), points.extras, points.formula
        centred = self._rows - points.typical_row()
        self._halves = np.einsum("ij,ij->i", centred, centred) / 2
        # A pair is no nearer than twice (both halves less its dot product), whatever the rounding.
        self._halves *= 1 - (points.width + 8) * 2.0**-50
        unlimited = np.full(len(points), 8 * self._halves.max() + 2)
        self._columns = np.vstack([centred.T, unlimited]).copy()
        """The last line has half of each point's limit on a squared distance, less its half."""
        self._query = np.ones(points.width + 1)

    def nearer(self, newest: int, rows: Array, lengths: Array) -> tuple[Array, Array]:
        left = len(rows)
        self._query[:-1] = self._columns[:-1, left]
        places = (self._query @ self._columns[:, :left] >= self._halves[left]).nonzero()[0]
        others = rows[places]
        gaps = self._rows.take(others, 0)
        gaps -= self._rows[newest]
        extras = self._extras[others] + self._extras[newest]
        return places, metrics.finish(self._formula, np.vecdot(gaps, gaps), extras, 2.0)

    def shortened(self, places: Array, lengths: Array) -> None:
        limits = metrics.squares_within(self._formula, ceiling(lengths))
        self._columns[-1][places] = limits / 2 - self._halves[places]

    def exchange(self, a: int, b: int) -> None:
        columns, halves = self._columns, self._halves
        columns[:, a], columns[:, b] = columns[:, b], columns[:, a].copy()
        halves[a], halves[b] = halves[b], halves[a]


def span(source: Edges, n: int, job: Job, wary: bool) -> Joins:
    """The edges in merge order. If `wary`, it may hand over.

    An offer is the key of a point's shortest edge to the tree, and the row at its other end.
    """
    rows, offers, lengths = np.arange(n), np.full(n, NEVER), np.full(n, np.inf)
    joins, rivals = Joins.empty(n - 1), []
    for left in range(n - 1, 0, -1):
        newest = int(rows[left])
        places, edges = source.nearer(newest, rows[:left], lengths[:left])
        if len(places):
            rivals.append((edges, lengths[places]))
            new = key(edges) << ROW_BITS | newest
            wins = new < offers[places]
            places, edges = places[wins], edges[wins]
            offers[places], lengths[places] = new[wins], edges
            source.shortened(places, edges)
        at, last = offers[:left].argmin(), left - 1
        # The next key too, since an edge there may be as long but for rounding.
        tied = (offers[:left] <= (offers[at] | ROW) + (1 << ROW_BITS)).nonzero()[0]
        if len(tied) > 1:
            rivals.append((lengths[tied[tied != at][:1]], lengths[[at]]))
            tied = tied[offers[tied] <= offers[at] | ROW]
            ends = offers[tied] & ROW, rows[tied]
            at = tied[(np.minimum(*ends) << ROW_BITS | np.maximum(*ends)).argmin()]
        joins.low[last], joins.high[last] = sorted((offers[at] & ROW, rows[at]))
        joins.values[last] = lengths[at]
        rows[at], rows[last] = rows[last], rows[at]
        offers[at], lengths[at] = offers[last], lengths[last]
        source.exchange(int(at), last)
        if left % 64 == 1:
            sides = map(np.concatenate, zip(*rivals, strict=True))
            if wary and rivals and has_doubtful_ties(*sides):
                raise HandOver
            rivals = []
            job.check()
            job.progress.report(MERGING, n - left, n - 1)
    joins = joins.take(np.lexsort((joins.high, joins.low, key(joins.values))))
    if wary and has_doubtful_ties(joins.values[1:], joins.values[:-1]):
        raise HandOver
    return joins
