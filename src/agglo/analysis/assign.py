"""`assign`: place new rows in the clusters that there are."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agglo.analysis.describe.typical import evenly
from agglo.analysis.taxonomy import Taxonomy, level_column
from agglo.core.errors import InputError
from agglo.core.places import FROM_ZERO, current, known_by
from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.distances import MEASURING
from agglo.distances.points import Points
from agglo.engines.nearest.search import nearest
from agglo.prepare.new_rows import new_rows_for, stacked
from agglo.prepare.points import to_points
from agglo.rules.metrics import Metric
from agglo.tree.arguments import checked_clusters, origin_with_data
from agglo.tree.clusters import Clusters
from agglo.tree.origin import Origin

SAMPLE = 256
FAR = 2.0
"""A row is far if its nearest is this many times further off than for 99% of the old rows."""
LESS_ALIKE = 0.95
"""Or if it has under this part of the similarity, or of the known words, that 99% of them have."""


class Placement(NamedTuple):
    nearest: Array
    """Each new row's nearest clustered row, or -1 if it is empty."""
    distances: Array
    """To the nearest clustered row, in the tree's metric and scale; NaN for an empty row."""
    far: Array
    table: Any
    """The new rows as a table, if they came as one."""

    def labels(self, clusters: Clusters) -> Array:
        return np.where(self.nearest < 0, -1, clusters.labels[self.nearest])


def assign(
    clusters: Clusters | Taxonomy,
    new_rows: Any,
    *,
    vectors: Any = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Any:
    """The label of each new row's nearest clustered row, after the same preparation.

    Parameters
    ----------
    clusters : Clusters or Taxonomy
        Clusters that hold their data.
    new_rows : array, table or list of str
        Of the kind that was clustered. A table's columns are matched by name.
    vectors : array or str, optional
        For a tree of embeddings: the new ones, or their column, if the table has several or it has
        another name.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    ndarray or pandas.DataFrame
        A label for each new row, or -1 if it has no usable value. Clusters that have been renamed
        give their names, or None. A taxonomy gives a DataFrame, with a column for each level.

    Examples
    --------
    >>> import agglo
    >>> agglo.assign(agglo.cluster([0, 3, 7, 20, 21]).cut(2), [5, 19])
    array([0, 1])
    """
    top = clusters.levels[0] if isinstance(clusters, Taxonomy) else clusters
    with Job(threads, progress) as job:
        placement = place(top, new_rows, job, vectors, judge=False)
    if isinstance(clusters, Taxonomy):
        columns = {level_column(level): placement.labels(level) for level in clusters.levels}
        is_indexed = hasattr(new_rows, "iloc") and len(new_rows) == len(placement.nearest)
        return pd.DataFrame(columns, new_rows.index if is_indexed else None)
    return top.names_for(placement.labels(top)) if top.given_names else placement.labels(top)


def place(
    clusters: Clusters, new_rows: Any, job: Job, vectors: Any = None, judge: bool = True
) -> Placement:
    origin = origin_with_data(checked_clusters(clusters, "assign"), "assign")
    if origin.rows is None:
        raise InputError(
            "assign needs a tree that was built from rows of features, and this one was built "
            "from distances. Cluster the old and the new items together."
        )
    among = np.flatnonzero(clusters.labels >= 0)
    if not len(among):
        raise InputError("No row is in a cluster, so there is nothing to assign to. Cut again.")
    recipe = origin.recipe
    rows, usable, table, known = new_rows_for(new_rows, recipe, origin.rows, vectors)
    if usable.any():  # On their own first, so that an error gives their own row numbers.
        with known_by(FROM_ZERO if recipe.transposed else current.get()):
            to_points(rows, recipe, [], None if usable.all() else np.where(usable, 0, -1))
    old, new = np.split(np.arange(len(among) + usable.sum()), [len(among)])
    with known_by(FROM_ZERO):
        points = to_points(stacked(origin.rows[among], rows[np.flatnonzero(usable)]), recipe, [])
        found, gaps = nearest(points, new, old, job)
    closest, distances = np.full(len(usable), -1), np.full(len(usable), np.nan)
    far = np.zeros(len(usable), bool)
    closest[usable] = among[found]
    distances[usable] = np.ldexp(gaps, points.exponent)
    if judge:
        sample = old[evenly(len(old), SAMPLE)]
        usual = _nearest_gaps(points, sample, old, job)
        far[usable] = _is_far(gaps, usual, recipe.traits)
        if known is not None and origin.known_shares is not None:
            similarities = np.zeros(len(usable))
            similarities[usable] = 1 - gaps
            far |= _is_off_topic(origin, among[sample], 1 - usual, similarities, known)
    return Placement(closest, distances, far, table)


def _nearest_gaps(points: Points, sample: Array, old: Array, job: Job) -> Array:
    """From each row of the sample to the nearest old row that differs from it, or infinity."""
    gaps = np.full(len(sample), np.inf)
    for span in spans(len(old), 2048):
        tile = points.block(sample, old[span])
        gaps = np.minimum(gaps, tile.min(axis=1, where=tile > 0, initial=np.inf))
        job.progress.report(MEASURING, span.stop, len(old))
    return gaps


def _is_far(gaps: Array, usual: Array, metric: Metric) -> Array:
    limit = FAR * (widest := -_least_usual(-usual))
    if metric.overlap:  # Twice a usual distance may be more than that of unrelated rows.
        limit = min(limit, 1 - LESS_ALIKE * (1 - widest))
    return np.asarray((gaps > limit) | ((metric.overlap or metric.at_most_one) & (gaps >= 1)))


def _is_off_topic(
    origin: Origin, sample: Array, usual: Array, similarities: Array, known: Array
) -> Array:
    """Documents whose words are largely unknown, or that are like no other once those count.

    TF-IDF drops unknown words, so a cake recipe would be nothing but "sugar". Each old document
    of the sample is judged as if it were new: a term that it alone has would be unknown.
    """
    assert origin.known_shares is not None
    words, kept = origin.words, origin.known_shares[sample]
    shared = np.bincount(words.indices, minlength=words.shape[1]) > 1
    off_topic = known < LESS_ALIKE * _least_usual(kept * np.sqrt(words[sample].power(2) @ shared))
    if origin.recipe.metric == "cosine":
        off_topic |= (known < 1) & (similarities * known < LESS_ALIKE * _least_usual(usual * kept))
    return np.asarray(off_topic | (known == 0))


def _least_usual(values: Array) -> float:
    """The value that 99% of the finite ones are at or above."""
    values = values[np.isfinite(values)]
    return float(np.quantile(values, 0.01)) if len(values) else 0.0
