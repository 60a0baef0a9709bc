"""`suggest`: how many clusters there are, if there are any, and the usual scores for each cut.

`tree/auto/` makes the choice. The gap statistic's reference is uniform in a box, with the data's
own variance along each principal axis, and is split by Ward linkage.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from agglo.analysis.rebuild import each_run
from agglo.core.errors import whole_number
from agglo.core.records import Array, condensed_starts
from agglo.core.runtime.job import Job
from agglo.core.seeds import sample_of, seeded
from agglo.core.text import Printed, paragraph, rounded, table
from agglo.distances import Source
from agglo.distances.given import Distances
from agglo.distances.pairs import finite
from agglo.distances.products import principal_coordinates, squares_from_dots
from agglo.engines.problem import Problem
from agglo.rules import metrics
from agglo.rules.linkages import LINKAGES
from agglo.tree import cuts, cutting, strays
from agglo.tree.arguments import source_of, tree_and_clusters
from agglo.tree.auto.chosen import choice_for
from agglo.tree.auto.sample import affordable, is_squared, squares_among
from agglo.tree.tree import Tree, tree_of

SCORED_ROWS, TESTED_ROWS = 2000, 500
"""The rows sampled for the scores, and for the gap statistic."""
REFERENCES = 20
LEAST_SHOWN, MOST_SHOWN = 12, 100
"""The table runs to the first, or a little past the choice, but never past the second."""
SPURIOUS = 2.0
COLUMNS = ("height_gap", "silhouette", "calinski_harabasz", "gap", "gap_error", "clear")


@dataclass(frozen=True, repr=False)
class Suggestion(Printed):
    """What `suggest` found.

    Attributes
    ----------
    k : int or None
        The number of substantial clusters, or of topics. None where there are no clear clusters.
    verdict : str
        The same, as a sentence.
    ks : ndarray
        The numbers of clusters that were scored. Each array below has an item for each.
    height_gap : ndarray
        The distance between the heights of the merges on either side of the cut.
    silhouette : ndarray
        The mean silhouette.
    calinski_harabasz : ndarray
        The variance between clusters over that within them.
    gap : ndarray
        Tibshirani, Walther and Hastie's gap statistic.
    gap_error : ndarray
        Its standard error.
    clear : ndarray of bool
        Whether the clusters that are apart from all their neighbours outnumber the rest.
    table : pandas.DataFrame
        These arrays, indexed by k.
    sample : int or None
        How many rows were judged, if not all.
    rows : int
        How many were clustered.
    """

    k: int | None
    verdict: str
    ks: Array
    height_gap: Array
    silhouette: Array
    calinski_harabasz: Array
    gap: Array
    gap_error: Array
    clear: Array
    sample: int | None
    rows: int

    @property
    def table(self) -> Any:
        """The arrays as a DataFrame, indexed by k."""
        import pandas as pd

        return pd.DataFrame(
            {name: getattr(self, name) for name in COLUMNS}, pd.Index(self.ks, name="k")
        )

    def __str__(self) -> str:
        header = ["k", "Height gap", "Silhouette", "Calinski-Harabasz", "Gap statistic", "Clear"]
        rows = [
            [
                k,
                rounded(self.height_gap[i]),
                f"{self.silhouette[i]:.3f}",
                rounded(self.calinski_harabasz[i]),
                f"{self.gap[i]:.3f} +- {self.gap_error[i]:.3f}",
                "best" if k == self.k else "yes" if self.clear[i] else "no",
            ]
            for i, k in enumerate(self.ks.tolist())
        ]
        return table(header, rows, ">" * 6) + "\n" + paragraph(self.verdict)


def suggest(
    tree: Tree,
    *,
    max_k: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Suggestion:
    """How many clusters a tree has, if it has any. `tree.cut("auto")` makes that cut.

    A cluster is clear if the rows thin out between it and each of its neighbours. Stray twigs are
    not counted. Large data is judged on a sample, and weights do not count.

    Parameters
    ----------
    tree : Tree
        A tree that holds its data.
    max_k : int, optional
        The most clusters to try. By default there is no limit.
    seed : int, default 0
        The same seed gives the same result, on any number of threads.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    Suggestion
        Its `k` is None where there are no clear clusters.

    Examples
    --------
    >>> import agglo
    >>> suggest(agglo.cluster([0, 1, 2, 3, 4, 50, 51, 52, 53, 54])).k
    2
    """
    with Job(threads, progress) as job:
        tree = tree_and_clusters(tree, "suggest")[0]
        most = None if max_k is None else whole_number(max_k, "max_k", 2)
        return suggestion_for(tree, seed, job, most)


def suggestion_for(tree: Tree, seed: int, job: Job, most: int | None = None) -> Suggestion:
    source, rng = source_of(tree, "suggest"), seeded(seed)
    choice = choice_for(tree, None, seed, job, "suggest", most)
    k = choice.k if choice.found else None
    last = min(most or max(LEAST_SHOWN, choice.k + 3), MOST_SHOWN, tree.n, len(source) - 1)
    ks = np.arange(2, last + 1)
    if not len(ks):
        return Suggestion(k, choice.verdict, ks, ks, ks, ks, ks, ks, ks > 0, None, len(source))
    job.use_blas()
    points = sample_of(len(source), min(affordable(source), SCORED_ROWS), rng)
    squares = squares_among(finite(source).take(points), job)
    labels, gaps = _cuts(tree, ks, choice.size, tree.leaf_of_point[points], squares)
    distances = squares if is_squared(source) else np.sqrt(squares)
    silhouette, within = _silhouettes(distances, labels), _within(squares, labels)
    with np.errstate(divide="ignore", invalid="ignore"):
        calinski = (1 - within) / within * (len(points) - ks) / (ks - 1)
    tested = sample_of(len(points), TESTED_ROWS, rng)
    gap = _gap_statistic(source, squares[np.ix_(tested, tested)], labels[:, tested], seed, job)
    clear = np.isin(ks, choice.clear_ks) | ((ks == choice.k) & (choice.clear == choice.k))
    scores = gaps, silhouette, calinski, *gap, clear
    return Suggestion(k, choice.verdict, ks, *scores, choice.sample, len(source))


def _cuts(tree: Tree, ks: Array, size: int, leaves: Array, squares: Array) -> tuple[Array, Array]:
    """For each k: these leaves' clusters, and the gap in the heights there.

    They are substantial ones, as far as the tree has those. A stray goes with its nearest.
    """
    trunk, labels, gaps = strays.trunk_of(tree, size), [], []
    heights = np.append(0, np.maximum.accumulate(tree.heights))
    for k in ks.tolist():
        counts_substantial = trunk.least <= k <= trunk.most
        kept = trunk.kept(k) if counts_substantial else cutting.kept(tree, cuts.Cut(k))
        groups = cuts.groups_of(tree.layout, kept)
        own = groups[leaves]
        is_stray = (np.bincount(groups[tree.leaf_of_point])[own] < size) & counts_substantial
        if is_stray.any() and not is_stray.all():
            own[is_stray] = own[~is_stray][squares[np.ix_(is_stray, ~is_stray)].argmin(axis=1)]
        labels.append(own)
        level = min(trunk.level(k) if counts_substantial else tree.n - k, tree.n - 2)
        below, above = heights[level : level + 2]
        gaps.append(above - below if below < np.inf else 0.0)
    return np.array(labels), np.array(gaps)


def _gap_statistic(
    source: Source, squares: Array, labels: Array, seed: int, job: Job
) -> tuple[Array, Array]:
    """For each cut, with its standard error."""
    m, on_sphere = len(squares), metrics.traits_of(source.metric).similarity
    placed = _placed(squares, on_sphere)
    centre, deviations = _shape(placed)

    def tightness(squares: Array, labels: Array) -> Array:
        return np.asarray(-np.log(np.maximum(_within(squares, labels), 1e-15)))

    def reference(number: int, own: Job) -> Array:
        steps = seeded(seed, 1, number).uniform(-1, 1, (m, len(centre)))
        rows = centre + deviations * steps * 3**0.5
        rows /= np.linalg.norm(rows, axis=1, keepdims=True) if on_sphere else 1
        apart = squares_from_dots(rows @ rows.T)
        cells = Distances(np.sqrt(apart[np.triu_indices(m, 1)]), condensed_starts(m))
        split = tree_of(Problem(cells, LINKAGES["ward"]), own)
        kept = (cutting.kept(split, cuts.Cut(k)) for k in range(2, len(labels) + 2))
        return tightness(apart, np.array([cuts.groups_of(split.layout, each) for each in kept]))

    theirs = np.array(each_run(job, source, reference, REFERENCES, "Scoring the cuts"))
    ours = tightness(squares_from_dots(placed @ placed.T), labels)
    return ours - theirs.mean(axis=0), theirs.std(axis=0, ddof=1) * np.sqrt(1 + 1 / REFERENCES)


def _placed(squares: Array, on_sphere: bool) -> Array:
    """Coordinates by classical scaling, so that data and references are measured alike.

    A metric that is not Euclidean gives negative sizes, and as large positive ones that are no
    more real. Kept, they would make the reference seem to have many dimensions.
    """
    places, sizes = principal_coordinates(squares, on_sphere)
    real = sizes >= min(max(-SPURIOUS * sizes[-1], 1e-9 * sizes[0]), sizes[0])
    return np.asarray(places[:, real])


def _shape(rows: Array) -> tuple[Array, Array]:
    """The centre and the standard deviations, along the principal axes."""
    _, sizes, axes = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return axes @ rows.mean(axis=0), sizes / np.sqrt(len(rows) - 1)


def _sums(square: Array, labels: Array) -> Iterator[tuple[Array, Array]]:
    """For each cut: the rows' clusters, from 0, and each row's sum over each cluster.

    The matrix is read once, for the pieces that no cut divides.
    """
    pieces, piece_of = np.unique(labels, axis=1, return_inverse=True)
    piece_of = piece_of.ravel()
    by_piece = square @ np.eye(pieces.shape[1])[piece_of]
    for own in pieces:
        names, own = np.unique(own, return_inverse=True)
        yield own[piece_of], by_piece @ np.eye(len(names))[own]


def _within(squares: Array, labels: Array) -> Array:
    """Each cut's sum of squares within clusters, as a share of the total."""
    rows = np.arange(len(squares))
    shares = [
        (sums[rows, own] / np.bincount(own)[own]).sum() for own, sums in _sums(squares, labels)
    ]
    return np.asarray(np.divide(shares, squares.sum() / len(squares) or 1))


def _silhouettes(distances: Array, labels: Array) -> Array:
    """Each cut's mean silhouette. A row alone in its cluster counts as 0."""
    means, rows = [], np.arange(len(distances))
    for own, sums in _sums(distances, labels):
        sizes = np.bincount(own)
        inside = sums[rows, own] / np.maximum(sizes[own] - 1, 1)
        sums[rows, own] = np.inf
        beside = (sums / sizes).min(axis=1)
        counts = (sizes[own] > 1) & (np.maximum(inside, beside) > 0) & (len(sizes) > 1)
        means.append(((beside - inside)[counts] / np.maximum(inside, beside)[counts]).sum())
    return np.asarray(np.divide(means, len(rows)))
