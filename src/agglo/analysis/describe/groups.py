"""Many overlapping groups of a tree's rows, whose sums come from one pass over the rows."""

import functools
from dataclasses import dataclass

import numpy as np

from agglo.analysis.describe.digests import members_of
from agglo.core.records import Array


@dataclass
class Groups:
    """First clusters that need not be branches, and then branches. Rows go in drawing order."""

    labels: Array
    """Each row's cluster among those first ones, or -1."""
    starts: Array
    stops: Array

    @functools.cached_property
    def clusters(self) -> list[Array]:
        return members_of(self.labels, int(self.labels.max()) + 1)

    @functools.cached_property
    def sizes(self) -> Array:
        return np.append([*map(len, self.clusters)], self.stops - self.starts).astype(int)

    def members(self, group: int) -> Array | slice:
        if (branch := group - len(self.clusters)) < 0:
            return self.clusters[group]
        return slice(self.starts[branch], self.stops[branch])

    def sums(self, cells: Array) -> Array:
        running = np.cumsum(np.vstack([np.zeros_like(cells[:1]), cells]), 0, np.longdouble)
        own = [cells[rows].sum(axis=0) for rows in self.clusters]
        return np.vstack([*own, running[self.stops] - running[self.starts]]).astype(np.float64)

    @functools.cached_property
    def in_runs(self) -> tuple[Array, "Groups"]:
        """The start of each run of rows that no group divides; and these groups, of such runs."""
        changes = np.flatnonzero(np.diff(self.labels, prepend=-2, append=-2))
        edges = np.unique(np.concatenate([changes, self.starts, self.stops]))
        starts, stops = np.searchsorted(edges, [self.starts, self.stops])
        return edges[:-1], Groups(self.labels[edges[:-1]], starts, stops)
