"""`assign`: place new rows in the clusters that there are."""

from typing import Any, NamedTuple

import numpy as np

from agglo.analysis.typical import evenly
from agglo.core.errors import InputError
from agglo.core.job import Job, spans
from agglo.core.records import Array, Points
from agglo.engines import outside
from agglo.engines.nearest import nearest
from agglo.prepare.new_rows import new_rows_for, stacked
from agglo.prepare.points import to_points
from agglo.tree.arguments import checked_clusters, origin_with_data
from agglo.tree.tree import Clusters

SAMPLE = 256
FAR = 2.0
"""A row is far if its nearest is this many times further off than for 99% of the old rows."""
AT_MOST_ONE = ("gower", "hamming", "jaccard")


class Placement(NamedTuple):
    labels: Array
    distances: Array
    """To the nearest clustered row, in the tree's metric and scale; NaN for an empty row."""
    far: Array
    table: Any
    """The new rows as a table, if they came as one."""


def assign(
    clusters: Clusters, new_rows: Any, *, threads: int | None = None, progress: bool | None = None
) -> Array:
    """The label of each new row's nearest clustered row, after the same preparation.

    A table's columns are matched by name. A row with no usable value gets -1.

    >>> import agglo
    >>> agglo.assign(agglo.cluster([0, 3, 7, 20, 21]).cut(2), [5, 19])
    array([0, 1])
    """
    with Job(threads, progress) as job:
        return place(clusters, new_rows, job, judge=False).labels


def place(clusters: Clusters, new_rows: Any, job: Job, judge: bool = True) -> Placement:
    origin = origin_with_data(checked_clusters(clusters, "assign"), "assign")
    if origin.rows is None:
        raise InputError(
            "assign needs a tree that was built from rows of features, and this one was built "
            "from distances. Cluster the old and the new items together."
        )
    among = np.flatnonzero(clusters.labels >= 0)
    if not len(among):
        raise InputError("No row is in a cluster, so there is nothing to assign to. Cut again.")
    rows, usable, table = new_rows_for(new_rows, origin.recipe, origin.rows)
    if usable.any():  # On their own first, so that an error gives their own row numbers.
        to_points(rows, origin.recipe, [], None if usable.all() else np.where(usable, 0, -1))
    points = to_points(stacked(origin.rows[among], rows[np.flatnonzero(usable)]), origin.recipe, [])
    old, new = np.split(np.arange(len(points)), [len(among)])
    found, gaps = nearest(points, new, old, job)
    labels, distances = np.full(len(usable), -1), np.full(len(usable), np.nan)
    far = np.zeros(len(usable), bool)
    labels[usable], distances[usable] = (
        clusters.labels[among[found]],
        np.ldexp(gaps, points.exponent),
    )
    if judge:
        unrelated = origin.recipe.has_similarity or origin.recipe.metric in AT_MOST_ONE
        far[usable] = (gaps > FAR * _usual_gap(points, old, job)) | (unrelated & (gaps >= 1))
    return Placement(labels, distances, far, table)


def _usual_gap(points: Points, old: Array, job: Job) -> float:
    """The 99th percentile of the distance from an old row to the nearest that differs from it."""
    sample = old[evenly(len(old), SAMPLE)]
    gaps = np.full(len(sample), np.inf)
    for span in spans(len(old), 2048):
        tile = outside.block(points, sample, old[span])
        gaps = np.minimum(gaps, tile.min(axis=1, where=tile > 0, initial=np.inf))
        job.progress.report("Measuring distances", span.stop, len(old))
    gaps = gaps[gaps < np.inf]
    return float(np.quantile(gaps, 0.99)) if len(gaps) else 0.0
