"""Lloyd's k-means on dense or sparse rows, plain or spherical.

scikit-learn's has no spherical form, and its checks cost more than splitting a small group does.
"""

from typing import Any

import numpy as np

from agglo.core.errors import InputError, option
from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.distances import Source
from agglo.distances.means import centroids
from agglo.distances.points import Points, as_points, has_means
from agglo.rules import metrics

ROUNDS = 30
SETTLED = 1e-3
"""It stops once no more than this share of the rows change cluster."""


def points_with_means(source: Source | None, work: str) -> Points:
    if source is None or not has_means(source):
        raise InputError(
            f"{work} takes means, so it needs rows of features under Euclidean, cosine or "
            f"correlation distance. Give it those, or use a {option('linkage')} instead."
        )
    return as_points(source)


def rows_of(points: Points, which: Array) -> Any:
    """Sparse rows as they are, and dense ones about an origin near them, for precise products."""
    if points.sparse:
        return points.rows[which]
    rows = points.values(which)
    if points.formula != metrics.COSINE:
        rows -= np.median(rows[:: len(rows) // 16 + 1], axis=0)
    return rows


def lloyd(rows: Any, centres: Array, weights: Array, spherical: bool, job: Job) -> Array:
    """Each row's cluster, starting from these centres. No cluster is left empty."""
    n, k = rows.shape[0], len(centres)
    parts = spans(n, max((1 << 21) // k, 1))
    blocks = [rows[part] for part in parts] if len(parts) > 1 else [rows]
    labels, fits = np.full(n, -1), np.empty(n)
    for turn in range(ROUNDS):
        lengths = np.einsum("ij,ij->i", centres, centres)
        if spherical:
            centres, lengths = centres / np.sqrt(lengths + (lengths == 0))[:, None], 0 * lengths
        before, columns = labels.copy(), np.ascontiguousarray(centres.T)

        def place(number: int, columns: Array = columns, lengths: Array = lengths) -> None:
            scores = blocks[number] @ columns - lengths / 2
            labels[parts[number]], fits[parts[number]] = scores.argmax(axis=1), scores.max(axis=1)

        job.each(place, range(len(parts)))
        _fill_empty(labels, fits, rows, k)
        job.progress.report("Refining clusters", turn, ROUNDS)
        if np.count_nonzero(labels != before) <= SETTLED * n:
            break
        centres = centroids(rows, labels, weights, k)
    return labels


def squares_of(rows: Any) -> Array:
    return np.asarray((rows * rows).sum(axis=1))


def _fill_empty(labels: Array, fits: Array, rows: Any, k: int) -> None:
    """Each empty cluster takes the row that is furthest from its centre, and not alone there."""
    sizes = np.bincount(labels, minlength=k)
    if sizes.all():
        return
    empty = np.flatnonzero(sizes == 0).tolist()
    for row in np.argsort(fits - squares_of(rows) / 2, kind="stable"):
        if sizes[labels[row]] > 1:
            sizes[labels[row]] -= 1
            labels[row] = empty.pop()
        if not empty:
            return
