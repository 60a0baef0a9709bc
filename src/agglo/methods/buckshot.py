"""`buckshot` and `gather`, from Scatter/Gather (Cutting, Karger, Pedersen and Tukey, 1992)."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from agglo.build import prepare_with
from agglo.core.errors import InputError, counted, listed, option, whole_number
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.core.seeds import sample_of, seeded
from agglo.distances.means import centroids
from agglo.distances.points import Points, as_points, has_means
from agglo.engines.problem import Problem
from agglo.methods import kmeans
from agglo.prepare.prepared import Prepared
from agglo.rules import metrics
from agglo.rules.linkages import LINKAGES
from agglo.tree import cuts, cutting
from agglo.tree.arguments import checked_clusters, origin_with_data
from agglo.tree.basis import Flat
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.origin import linkage_in
from agglo.tree.tree import tree_of

GATHERED_SAMPLE = 300
"""`gather` samples at least this many rows, as they cost no time that a person would notice."""
MOST_CENTROID_CELLS = 1 << 28


def buckshot(
    data: Any,
    k: int,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Clusters:
    """Flat clusters in linear time: a Ward tree of about sqrt(k n) rows seeds k-means on all n.

    Under cosine and correlation, the k-means is spherical.

    Parameters
    ----------
    data : array, table, sparse matrix or list of str
        As for `cluster`.
    k : int
        The number of clusters.
    seed : int, default 0
        The same seed gives the same result, on any number of threads.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    **options
        The keywords of `cluster` that concern the input.

    Returns
    -------
    Clusters
        They have no tree.

    Examples
    --------
    >>> buckshot([0, 1, 2, 20, 21], 2).labels
    array([0, 0, 0, 1, 1])
    """
    with Job(threads, progress) as job:
        return scattered(prepare_with(data, options, "buckshot"), k, seed, job)


def scattered(prepared: Prepared, k: int, seed: int, job: Job, least: int = 0) -> Clusters:
    points = kmeans.points_with_means(prepared.origin.source, "Buckshot")
    k = whole_number(k, "k", 1, len(points))
    groups, size = _groups(points, prepared.origin.weights, k, least, seed, job)
    note = (
        f"A Ward tree of {counted(size, 'row')} gave k-means its start. {option('seed')} draws "
        "others."
    )
    return flat_clusters("buckshot", prepared._replace(notes=[*prepared.notes, note]), groups)


def flat_clusters(method: str, prepared: Prepared, groups: Array, exact: bool = True) -> Clusters:
    leaves = np.arange(len(groups)) if prepared.leaf_of_row is None else prepared.leaf_of_row
    flat = Flat(method, prepared.names, tuple(prepared.notes), prepared.origin, leaves, exact)
    return Clusters(*cuts.label(np.append(groups, -1)[leaves]), None, flat=flat)


def gather(
    clusters: Clusters,
    chosen: int | Iterable[int],
    k: int | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Clusters:
    """Cluster the members of the chosen groups afresh.

    That is done by Buckshot or, where the metric has no means, by a new tree.

    Parameters
    ----------
    clusters : Clusters
        Clusters that hold their data.
    chosen : int or list of int
        The labels of the groups.
    k : int, optional
        The number of new groups. By default, as many as before.
    seed : int, default 0
        The same seed gives the same result, on any number of threads.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    Clusters
        A label for every original row, which is -1 outside the chosen groups.

    Examples
    --------
    >>> import agglo
    >>> gather(agglo.cluster([0, 1, 5, 6, 90]).cut(2), [0], k=2).labels
    array([ 0,  0,  1,  1, -1])
    """
    origin = origin_with_data(checked_clusters(clusters, "gather"), "gather")
    assert origin.source is not None
    picks = list(chosen) if isinstance(chosen, Iterable) else [chosen]
    picks = sorted({whole_number(label, "chosen", 0, clusters.k - 1) for label in picks})
    if not picks:
        raise InputError("No cluster was chosen. Give the labels of those to gather.")
    inside = np.isin(clusters.labels, picks)
    members = np.flatnonzero(inside[clusters.basis.kept_rows])
    k = min(clusters.k, len(members)) if k is None else whole_number(k, "k", 1, len(members))
    weights = None if origin.weights is None else origin.weights[members]
    source = origin.source.take(members)
    origin = replace(origin, source=source, weights=weights, links=None)
    notes = [f"Gathered {counted(len(members), 'row')} from clusters {listed(picks)}."]
    leaf_of_row = np.where(inside, np.cumsum(inside) - 1, -1)
    with Job(threads, progress) as job:
        if has_means(source):
            groups, _ = _groups(as_points(source), weights, k, GATHERED_SAMPLE, seed, job)
            prepared = Prepared(origin, LINKAGES["ward"], clusters.names, notes, leaf_of_row)
            return flat_clusters("buckshot", prepared, groups)
        name = str(clusters.tree and clusters.tree.linkage)
        linkage = linkage_in(origin, name if name in LINKAGES else "average")
        tree = tree_of(Problem(source, linkage, weights), job)
    known = {"names": clusters.names, "notes": tuple(notes), "leaf_of_row": leaf_of_row}
    edges = None if tree.edges is None else np.flatnonzero(inside)[tree.edges]
    return replace(tree, origin=origin, edges=edges, **known).cut(k)  # type: ignore[arg-type]


def _groups(
    points: Points, weights: Array | None, k: int, least: int, seed: int, job: Job
) -> tuple[Array, int]:
    """Each point's cluster, and the size of the sample."""
    n = len(points)
    if k * points.width > MOST_CENTROID_CELLS:
        raise InputError(
            f"{k:,} centroids of {points.width:,} columns are too many to hold. Lower "
            f"{option('k')}, or drop rare terms with {option('min_df')}."
        )
    job.use_blas()
    sample = sample_of(n, max(math.ceil(math.sqrt(k * n)), least), seeded(seed))
    weights = np.ones(n) if weights is None else weights
    euclidean = replace(
        points.take(sample), formula=metrics.EUCLIDEAN, extras=np.zeros(len(sample)), exponent=0
    )
    tree = tree_of(Problem(euclidean, LINKAGES["ward"], weights[sample]), job)
    seeds = cutting.apply(tree, Cut(k))
    rows = points.rows if points.sparse else kmeans.rows_of(points, np.arange(n))
    centres = centroids(rows[sample], seeds.labels, weights[sample], k)
    return kmeans.lloyd(rows, centres, weights, points.formula == metrics.COSINE, job), len(sample)
