"""The stored algorithm in plain NumPy, for small input: it needs no compiling.

It does the same arithmetic in the same order as `stored`, so the two agree to the last bit.
"""

import numpy as np

from agglo.core.records import Array, Joins, Points
from agglo.engines import numbering
from agglo.rules import linkages, metrics
from agglo.rules.linkages import Linkage, mass_of
from agglo.rules.ties import key

NEVER = np.iinfo(np.int64).max

number_nodes = numbering.number_nodes


def distances(points: Points) -> Array:
    """The condensed matrix, a column at a time."""
    total = np.zeros((len(points), len(points)))
    for column in points.values().T:
        total = metrics.accumulate(points.formula, total, column[:, None], column, points.p)
    extras = points.extras[:, None] + points.extras
    square: Array = metrics.finish(points.formula, total, extras, points.p)
    return square[np.triu_indices(len(points), 1)]


def agglomerate(condensed: Array, linkage: Linkage, masses: Array, _job: object) -> Joins:
    """The joins, in merge order."""
    n = masses.shape[1]
    values = np.zeros((n, n))
    values[np.triu_indices(n, 1)] = condensed
    values += values.T
    if linkage.rule == linkages.SINGLE:
        return _single(values)
    rows = np.arange(n)
    values = linkages.weighed(
        linkage.rule, values, mass_of(masses, rows[:, None]), mass_of(masses, rows)
    )
    keys = key(values)
    np.fill_diagonal(keys, NEVER)
    joins = Joins.empty(n - 1)
    for step in range(n - 1):
        # The first lowest cell in row order is the pair that the tie rule names.
        a, b = divmod(int(keys.argmin()), n)
        ab = values[a, b]
        joins.low[step], joins.high[step], joins.values[step] = a, b, ab
        rows = rows[rows != b]
        c = rows[rows != a]
        three = mass_of(masses, a), mass_of(masses, b), mass_of(masses, c)
        merged = linkages.updated(*linkage, values[a, c], values[b, c], ab, *three)
        values[a, c] = values[c, a] = merged
        keys[a, c] = keys[c, a] = key(merged)
        keys[b] = keys[:, b] = NEVER
        linkages.join_masses(masses, a, b, ab)
    return joins


def _single(values: Array) -> Joins:
    """Take the closest point pair that lies in two clusters, again and again."""
    n = len(values)
    keys = key(values)
    np.fill_diagonal(keys, NEVER)
    groups = np.arange(n)
    joins = Joins.empty(n - 1)
    for step in range(n - 1):
        a, b = divmod(int(keys.argmin()), n)
        joins.low[step], joins.high[step], joins.values[step] = a, b, values[a, b]
        of_a, of_b = np.flatnonzero(groups == groups[a]), np.flatnonzero(groups == groups[b])
        keys[of_a[:, None], of_b] = keys[of_b[:, None], of_a] = NEVER
        groups[of_b] = groups[a]
    return joins
