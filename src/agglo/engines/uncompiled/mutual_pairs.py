"""Where the matrix is a little too large, mutual nearest pairs merge first, until it fits.

That suits reducible linkages. Values between the merged clusters are Lance-Williams updates of the
rows' distances, a tile at a time.
"""

import numpy as np

from agglo.core.records import Array, Joins, condensed_starts, store_strip
from agglo.core.runtime.forecast import FIRST_SCAN
from agglo.core.runtime.job import Job, spans
from agglo.distances import MEASURING, Source
from agglo.engines.algorithms.merge_order import greedy_order
from agglo.engines.uncompiled import HandOver, has_doubtful_ties, matrix
from agglo.rules import linkages
from agglo.rules.linkages import Linkage, Mass, mass_of
from agglo.rules.ties import is_at_edge, key

ROUNDS = 3
"""Each measures every pair again. If these would not do, compiling is quicker."""
HEIGHT, LENGTH = 128, 1024
"""A tile of this size stays in the second-level cache."""


class Rows:
    def __init__(self, source: Source, linkage: Linkage, masses: Array) -> None:
        self._source, self._linkage, self.masses = source, linkage, masses
        self._weighs = matrix.needs_weighing(linkage, masses)
        self.first_rows = np.arange(len(source))

    def tile(self, down: Array, across: Array) -> Array:
        tile = self._source.block(down, across)
        if not self._weighs:
            return tile
        both = mass_of(self.masses, down[:, None]), mass_of(self.masses, across)
        return np.asarray(linkages.weighed(self._linkage.code, tile, *both))


class Merged:
    """The clusters once these pairs of the level below have merged."""

    masses: Array
    first_rows: Array

    def __init__(self, below: "Level", pairs: Joins, linkage: Linkage) -> None:
        self._below, self._linkage, n = below, linkage, len(below.first_rows)
        self._own = np.delete(np.arange(n), pairs.high)
        self._partners, self._values, masses = np.full(n, -1), np.zeros(n), below.masses.copy()
        self._partners[pairs.low], self._values[pairs.low] = pairs.high, pairs.values
        linkages.join_masses(masses, *pairs)
        self.masses, self.first_rows = masses[:, self._own], below.first_rows[self._own]

    def tile(self, down: Array, across: Array) -> Array:
        """A cluster's value to itself means nothing."""
        rows, columns = self._own[down], self._own[across]
        i, j = (np.flatnonzero(self._partners[side] >= 0) for side in (rows, columns))
        parts = np.append(rows, self._partners[rows[i]])
        tile = self._below.tile(parts, np.append(columns, self._partners[columns[j]]))
        tile, others = tile[:, : len(columns)], tile[:, len(columns) :]
        theirs = mass_of(self._below.masses, parts[:, None])
        tile[:, j] = self._updated(columns[j], tile[:, j], others, theirs)
        tile, others = tile[: len(rows)], tile[len(rows) :]
        tile[i] = self._updated(rows[i, None], tile[i], others, mass_of(self.masses, across))
        return tile

    def _updated(self, a: Array, to_a: Array, to_b: Array, theirs: Mass) -> Array:
        masses, rule = self._below.masses, (self._linkage.code, self._linkage.beta)
        three = mass_of(masses, a), mass_of(masses, self._partners[a]), theirs
        return np.asarray(linkages.updated(*rule, to_a, to_b, self._values[a], *three))


Level = Rows | Merged


def agglomerate(source: Source, linkage: Linkage, masses: Array, most: int, job: Job) -> Joins:
    """The joins, in merge order, with a matrix of at most so many clusters. It may hand over."""
    level: Level = Rows(source, linkage, masses)
    joins, rounds = Joins.empty(0), ROUNDS
    job.use_blas()
    while (excess := len(level.first_rows) - most) > 0:
        pairs = _mutual_pairs(level, job)
        if rounds * len(pairs.low) < excess:
            raise HandOver
        joins, rounds = joins.followed_by(pairs.renamed(level.first_rows)), rounds - 1
        level = Merged(level, pairs, linkage)
    rest = matrix.agglomerate(_condensed(level, job), linkage, level.masses, job, wary=True)
    joins = greedy_order(joins.followed_by(rest.renamed(level.first_rows)), len(source))
    earlier, later = joins.values[:-1], joins.values[1:]
    if has_doubtful_ties(earlier, later) or has_doubtful_ties(later, earlier):
        raise HandOver
    return joins


def _mutual_pairs(level: Level, job: Job) -> Joins:
    """One on the edge between two keys is left to the matrix, which looks for its rivals."""
    clusters = np.arange(n := len(level.first_rows))
    nearest, values = np.zeros(n, np.int64), np.full(n, np.inf)

    def search(part: slice) -> None:
        for span in spans(n, LENGTH):
            job.check()
            tile = level.tile(clusters[part], clusters[span])
            own = clusters[max(part.start, span.start) : min(part.stop, span.stop)]
            tile[own - part.start, own - span.start] = np.inf
            lines = np.flatnonzero(key(tile.min(axis=1)) < key(values[part]))
            best = key(tile[lines]).argmin(axis=1)
            nearest[part][lines], values[part][lines] = best + span.start, tile[lines, best]

    job.each(search, spans(n, HEIGHT), FIRST_SCAN)
    is_mutual = (clusters < nearest) & (nearest[nearest] == clusters)
    low = np.flatnonzero(is_mutual & ~is_at_edge(values))
    return Joins(low, nearest[low], values[low])


def _condensed(level: Level, job: Job) -> Array:
    clusters = np.arange(n := len(level.first_rows))
    cells, starts = np.empty(n * (n - 1) // 2), condensed_starts(n)

    def fill(part: slice) -> None:
        later = spans(n, LENGTH, part.start + 1)
        strip = np.hstack([level.tile(clusters[part], clusters[span]) for span in later])
        store_strip(cells, starts, part.start, strip)

    job.each(fill, spans(n - 1, HEIGHT // 2), MEASURING)
    return cells
