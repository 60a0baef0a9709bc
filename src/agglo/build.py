"""`cluster` and `linkage`: prepare the input, run an engine, return the tree."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agglo.core.errors import InputError
from agglo.core.job import Job
from agglo.core.records import Array, Metric
from agglo.engines.run import build_merges
from agglo.prepare import arrays
from agglo.prepare.distances import looks_like_distances
from agglo.prepare.inputs import Prepared, prepare_data, prepare_matrix
from agglo.prepare.options import Options, Selection, checked_options
from agglo.rules import linkages
from agglo.tree.tree import Tree, origin_with_data

MOST_ORDERED = 10_000
"""Optimal ordering takes time with the cube of the rows, and 20 bytes for each row squared."""


def cluster(
    data: Any = None,
    *,
    distances: Any = None,
    similarities: Any = None,
    linkage: str | None = None,
    metric: Metric | None = None,
    scale: str | None = None,
    columns: Sequence[Hashable] | None = None,
    ignore: Sequence[Hashable] | None = None,
    id: Hashable | None = None,
    categories: Sequence[Hashable] | None = None,
    transpose: bool = False,
    weights: Any = None,
    connectivity: Any = None,
    beta: float | None = None,
    p: float | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Tree:
    """Build the exact hierarchical tree of the rows of `data`, or of given `distances`.

    Args:
        data: An array, a pandas or polars table, or a sparse matrix, with a row for each item.
        distances: A square or condensed matrix instead; it may be a read-only memory map.
        similarities: Such a matrix of similarities instead, which are taken as 1 - distance.
        linkage: single, complete, average, weighted, ward, centroid, median, group-average or
            flexible. By default Ward under Euclidean distance, and otherwise average.
        metric: One of SciPy's metric names, "gower", "haversine", or a function of two rows. By
            default Euclidean; cosine for sparse rows, and Gower for a table with no numbers.
        scale: standard, robust, range, unit or none. By default none, but a table's columns are
            standardized unless a metric is named.
        columns: The columns of a table to use.
        ignore: The columns of a table to leave out.
        id: The column that names the rows. By default one that looks like an id.
        categories: Columns that Gower takes as categories, although they hold numbers.
        transpose: Cluster the columns, and not the rows.
        weights: A positive number for each row, or the name of a table's column. A whole number
            acts as that many copies of the row.
        connectivity: A sparse n x n graph. Only clusters that it links may merge.
        beta: Flexible linkage's parameter, -0.25 by default.
        p: Minkowski's power, 2 by default.
        threads: By default, as many as the cores that the process may use.
        progress: Whether long work shows a bar. By default it does on a terminal.

    Raises:
        InputError: With the place, the cause and the way out.

    >>> cluster([0, 1, 3, 6], linkage="complete").heights
    array([1., 3., 6.])
    """
    options = checked_options(linkage, metric, scale, p, beta)
    selection = Selection(columns, ignore, id, categories, transpose, weights, connectivity)
    prepared = prepare(data, distances, similarities, options, selection)
    return build(prepared, threads, progress)


def prepare(
    data: Any, distances: Any, similarities: Any, options: Options, selection: Selection
) -> Prepared:
    if sum(given is not None for given in (data, distances, similarities)) != 1:
        raise InputError("Give exactly one of the data, distances= and similarities=.")
    if data is not None:
        return prepare_data(data, options, selection)
    similar = distances is None
    return prepare_matrix(similarities if similar else distances, options, selection, similar)


def build(prepared: Prepared, threads: int | None, progress: bool | None) -> Tree:
    origin, leaf_of_row = prepared.origin, prepared.leaf_of_row
    assert origin.source is not None
    with Job(threads, progress) as job:
        merges = build_merges(origin.source, prepared.linkage, origin.weights, job, origin.links)
    if merges.edges is not None and leaf_of_row is not None:
        merges = merges._replace(edges=np.flatnonzero(leaf_of_row >= 0)[merges.edges])
    name = linkages.NAMES[prepared.linkage.rule]
    return Tree(*merges, prepared.names, tuple(prepared.notes), name, origin, leaf_of_row)


def linkage(
    y: Any, method: str = "single", metric: Metric = "euclidean", optimal_ordering: bool = False
) -> Array:
    """SciPy's `linkage`: the same call and the same matrix, from agglo's engines.

    Args:
        y: Rows of features, or a condensed distance matrix (for which `metric` is not used).
        method: The linkage.
        metric: The metric. Values are never scaled.
        optimal_ordering: Flip merges so that neighbouring leaves are as close as they can be.

    >>> linkage([[0], [2], [7]], "average")
    array([[0., 1., 2., 2.],
           [2., 3., 6., 3.]])
    """
    y = y if arrays.is_sparse(y) else arrays.numbers(y, "The data")
    if optimal_ordering and y.shape[0] > (
        MOST_ORDERED if y.ndim > 1 else math.comb(MOST_ORDERED, 2)
    ):
        raise InputError(f"optimal_ordering= takes at most {MOST_ORDERED:,} rows. Turn it off.")
    if y.ndim == 1:
        tree = cluster(distances=y, linkage=method)
    elif looks_like_distances(y):
        raise InputError(
            "The data is square and symmetric with a zero diagonal, as a distance matrix is. "
            "Use agglo.cluster(distances=y), or condense it with SciPy's squareform."
        )
    else:
        tree = cluster(y, linkage=method, metric=metric)
    return (_best_order(tree) if optimal_ordering and tree.n > 2 else tree).to_scipy()


def _best_order(tree: Tree) -> Tree:
    from agglo.engines.leaf_order import best_flips

    source = origin_with_data(tree, "Ordering").source
    assert source is not None
    with Job(progress=None) as job:
        merges = best_flips(source, tree.merges, tree.sizes, tree.layout.leaves, job)
    return replace(tree, merges=merges)
