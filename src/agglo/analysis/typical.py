"""The most typical members of a group: those nearest to the rest."""

import numpy as np

from agglo.core.job import spans
from agglo.core.records import Array, Points, Source
from agglo.engines import outside
from agglo.rules import metrics
from agglo.rules.ties import key

CANDIDATES, JUDGES = 1024, 256
"""Without a centroid, so many evenly spaced members are measured against so many."""


def typical(source: Source, members: Array, weights: Array | None, count: int = 1) -> Array:
    """Nearest the centroid, where there is one; else with the least mean distance to the rest."""
    if len(members) == 1:
        return members
    shares = np.ones(len(members)) if weights is None else weights[members]
    if isinstance(source, Points) and source.formula in metrics.SQUARES and source.means is None:
        scores = _from_centroid(source, members, shares / shares.sum())
    else:
        judges, candidates = evenly(len(members), JUDGES), evenly(len(members), CANDIDATES)
        scores = outside.block(source, members[candidates], members[judges]) @ shares[judges]
        members = members[candidates]
    return members[np.argsort(key(scores), kind="stable")[:count]]


def evenly(n: int, most: int) -> Array:
    return np.linspace(0, n - 1, min(n, most)).astype(np.int64)


def _from_centroid(points: Points, members: Array, shares: Array) -> Array:
    if points.sparse:
        rows = points.rows[members]
        centroid = shares @ rows
        squares = rows.power(2).sum(axis=1) - 2 * (rows @ centroid) + centroid @ centroid
        return np.asarray(np.maximum(squares, 0) + points.extras[members])
    parts, first = spans(len(members), 1 + (1 << 20) // points.width), points.values(members[:1])
    centroid = sum(shares[part] @ (points.values(members[part]) - first) for part in parts)
    gaps = (points.values(members[part]) - first - centroid for part in parts)
    squares = np.concatenate([np.einsum("ij,ij->i", gap, gap) for gap in gaps])
    return np.asarray(squares + points.extras[members])
