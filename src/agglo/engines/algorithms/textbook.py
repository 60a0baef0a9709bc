"""The matrix algorithm on a square matrix, a step at a time, for those that watch or replay it.

It does the same arithmetic in the same order as `matrix`, so the two agree to the last bit.
"""

import numpy as np

from agglo.core.records import Array
from agglo.distances import products
from agglo.distances.points import Points
from agglo.rules import linkages, metrics
from agglo.rules.linkages import Linkage, mass_of
from agglo.rules.ties import NEVER, key


def distances(points: Points) -> Array:
    """The condensed matrix, a column at a time."""
    total = products.squares_by_columns(columns := points.columns(), columns)
    extras = points.extras[:, None] + points.extras
    square: Array = metrics.finish(points.formula, total, extras, points.p)
    return square[np.triu_indices(len(points), 1)]


def _key_of_reciprocal(weights: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(key(1 / weights))


class Matrix:
    """The linkage values among the live clusters, each of which has the slot of its first row."""

    def __init__(self, condensed: Array, linkage: Linkage, masses: Array) -> None:
        """Under graph linkage the cells are edge weights, and the heaviest pair is the closest."""
        self._key = _key_of_reciprocal if linkage.on_graph else key
        n = masses.shape[1]
        self.linkage, self.masses, self.live = linkage, masses, np.arange(n)
        values = np.zeros((n, n))
        values[self.live[:, None] < self.live] = condensed
        both = mass_of(masses, self.live[:, None]), mass_of(masses, self.live)
        self.values = linkages.weighed(linkage.code, values + values.T, *both)
        self.keys = self._key(self.values)
        np.fill_diagonal(self.keys, NEVER)
        self.bounds = self.keys.min(axis=1)
        """No cell of a row has a lower key than this."""

    def closest(self) -> tuple[int, int]:
        """The first lowest cell in row order, which is the pair that the tie rule names."""
        while True:
            a = int(self.bounds.argmin())
            b = int(self.keys[a].argmin())
            if self.keys[a, b] == self.bounds[a]:
                return a, b
            self.bounds[a] = self.keys[a, b]

    def merge(self, a: int, b: int) -> None:
        values, keys, ab = self.values, self.keys, self.values[a, b]
        self.live = self.live[self.live != b]
        c = self.live[self.live != a]
        three = mass_of(self.masses, a), mass_of(self.masses, b), mass_of(self.masses, c)
        rule = self.linkage.code, self.linkage.beta
        merged = linkages.updated(*rule, values[a, c], values[b, c], ab, *three)
        values[a, c] = values[c, a] = merged
        keys[a, c] = keys[c, a] = self._key(merged)
        keys[b] = keys[:, b] = NEVER
        np.minimum(self.bounds, keys[a], out=self.bounds)
        self.bounds[a], self.bounds[b] = keys[a].min(), NEVER
        linkages.join_masses(self.masses, a, b, ab)
