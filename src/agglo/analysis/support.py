"""`support`: how firmly the features back each merge, by the multiscale bootstrap.

The method is Shimodaira's (2004), as Suzuki and Shimodaira's pvclust applies it to trees.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from agglo.analysis.rebuild import each_run, problem_of
from agglo.core.errors import InputError, listed, real_number, whole_number
from agglo.core.records import Array, condensed_starts
from agglo.core.runtime.job import Job
from agglo.core.seeds import seeded
from agglo.core.text import Printed, paragraph, rounded, table
from agglo.distances import Source
from agglo.distances.given import Distances
from agglo.distances.points import Points, as_points
from agglo.distances.products import Columns
from agglo.engines.plan import USUAL
from agglo.prepare.points import to_points
from agglo.rules import metrics
from agglo.rules.missing import without_sign
from agglo.tree.arguments import tree_and_clusters
from agglo.tree.tree import Tree, tree_of

SCALES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4)
RUNS_PER_TASK = 25
FEWEST_COLUMNS, MOST_ROWS = 4, 5000
RARE = 0.001
"""A scale at which a cluster is seen, or missed, no more often than this is left out of the fit."""
FIRM, MOST_SHOWN = 0.95, 20


@dataclass(frozen=True, repr=False)
class Support(Printed):
    """How firmly the columns back each merge; see `support`.

    Attributes
    ----------
    au : ndarray
        For each merge, the approximately unbiased support. 0.95 is the usual bar.
    bp : ndarray
        The plain bootstrap probability, from the same fit. It is biased against large clusters.
    counts : ndarray of shape (merges, scales)
        How often each merge's cluster came back, at each scale.
    scales : ndarray
        The sizes of the resamples, as multiples of the number of columns.
    runs : int
        The trees that were built at each scale.
    tree : Tree or None
        The tree whose merges these are.

    Methods
    -------
    from_counts(counts, scales, runs, tree)
        Fit AU and BP to counts from elsewhere.
    """

    au: Array
    bp: Array
    counts: Array
    scales: Array
    runs: int
    tree: Tree | None = None

    @classmethod
    def from_counts(
        cls, counts: Any, scales: Any, runs: int, tree: Tree | None = None
    ) -> "Support":
        """Fit z(r) = v sqrt(r) + c / sqrt(r) to each row of counts, by weighted least squares.

        Parameters
        ----------
        counts : array of shape (merges, scales)
            How often each cluster came back.
        scales : array
            The r of each column.
        runs : int
            The runs at each scale.
        tree : Tree, optional
            Names the members in the printed table.

        Returns
        -------
        Support
            With AU = Phi(c - v) and BP = Phi(-c - v).
        """
        from scipy.special import ndtr, ndtri

        counts, roots = np.array(counts), np.sqrt(scales)
        shares = counts / runs
        au = (shares.mean(axis=1) >= 0.5).astype(np.float64)
        bp, usable = au.copy(), (shares > RARE) & (shares < 1 - RARE)
        for merge in np.flatnonzero(usable.sum(axis=1) >= 3):
            p, root = shares[merge, usable[merge]], roots[usable[merge]]
            z = -ndtri(p)
            trust = np.exp(-z * z / 2) / np.sqrt(p * (1 - p))
            terms = np.column_stack([root, 1 / root])
            v, c = np.linalg.lstsq(terms * trust[:, None], z * trust)[0]
            au[merge], bp[merge] = ndtr(c - v), ndtr(-c - v)
        return cls(au, bp, counts, np.array(scales), runs, tree)

    def __str__(self) -> str:
        firm = self.au[:-1] >= FIRM
        said = (
            f"{firm.sum():,} of {len(firm):,} branches have AU support of {FIRM} or more "
            f"({self.runs:,} runs at each of {len(self.scales)} scales). Those come first, and "
            "the highest first:"
        )
        header, rows = ["Merge", "AU", "BP"], []
        for merge in np.argsort(firm, kind="stable")[::-1][:MOST_SHOWN].tolist():
            rows.append([merge, f"{self.au[merge]:.3f}", f"{self.bp[merge]:.3f}"])
            if tree := self.tree:
                start, size = tree.layout.starts[tree.n + merge], tree.sizes[merge]
                own = tree.row_of_leaf[tree.layout.leaves[start : start + size]].tolist()
                names = [tree.known_as(row) for row in own]
                rows[-1] += [rounded(tree.heights[merge]), listed(names, 3)]
        header += ["Height", "Members"] * (self.tree is not None)
        return paragraph(said) + "\n" + table(header, rows, ">>>><"[: len(header)])


def support_for(tree: Tree, given: Any) -> Support | None:
    """What a picture's support= names: a result for this tree, True to compute one, or none."""
    if given is None or isinstance(given, bool):
        return support(tree) if given else None
    fits = isinstance(given, Support) and len(given.au) == tree.n - 1
    if not (fits and np.array_equal((given.tree or tree).heights, tree.heights)):
        raise InputError("support= is not for this tree. Pass agglo.support(tree), or True.")
    return cast(Support, given)


def support(
    tree: Tree,
    *,
    runs: int = 1000,
    scales: Sequence[float] = SCALES,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Support:
    """Resample the columns, build the tree again, and count how often each cluster comes back.

    Parameters
    ----------
    tree : Tree
        A tree of up to 5,000 rows, whose columns are many and alike, as genes are.
    runs : int, default 1000
        The trees to build at each scale.
    scales : list of float, default 0.5 to 1.4
        The sizes of the resamples, as multiples of the number of columns.
    seed : int, default 0
        The same seed gives the same result, on any number of threads.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    Support
        The AU and BP values of each merge.
    """
    tree = tree_and_clusters(tree, "support")[0]
    problem, runs = problem_of(tree, "support"), whole_number(runs, "runs", 1)
    points = resampled_points(problem.source)
    sizes = [int(real_number(r, "scales", 0.01, 100) * points.width + 1e-9) for r in scales]
    sizes = sorted({max(size, 2) for size in sizes})
    if len(sizes) < 3:
        raise InputError("scales= gives fewer than 3 sizes of resample. Give more, or wider apart.")
    resampled = _resampler(tree, points)
    marks = seeded(0).integers(1 << 63, size=tree.n, dtype="u8")
    ours, tasks = tree.sums(marks)[tree.n :], -(-runs // RUNS_PER_TASK)

    def run(number: int, job: Job) -> Array:
        scale, turn = divmod(number, tasks)
        rng, seen = seeded(seed, scale, turn), np.zeros(tree.n - 1, np.int64)
        for _ in range(min(RUNS_PER_TASK, runs - turn * RUNS_PER_TASK)):
            job.check()
            source = resampled(rng.integers(points.width, size=sizes[scale]))
            theirs = set(_sums(tree_of(problem._replace(source=source), job), marks.tolist()))
            seen += np.array([mark in theirs for mark in ours.tolist()], bool)
        return seen

    with Job(threads, progress) as job:
        job.use_blas()
        seen = each_run(job, points, run, len(sizes) * tasks, "Resampling the columns")
    counts = np.reshape(seen, (len(sizes), tasks, tree.n - 1)).sum(axis=1).T
    return Support.from_counts(counts, np.divide(sizes, points.width), runs, tree)


def resampled_points(source: Source) -> Points:
    if source.width < FEWEST_COLUMNS or len(source) > MOST_ROWS:
        raise InputError(
            f"Support comes from resampling columns, so it needs {FEWEST_COLUMNS} or more of them, "
            f"and at most {MOST_ROWS:,} rows. For other trees, measure their stability."
        )
    return as_points(source)


def _sums(tree: Tree, marks: list[int]) -> list[int]:
    """As `Tree.sums`, which costs more than this loop on a small tree."""
    for left, right in tree.merges.tolist():
        marks.append((marks[left] + marks[right]) % (1 << 64))
    return marks


def _resampler(tree: Tree, points: Points) -> Callable[[Array], Source]:
    """From the columns that were drawn, to what the next tree is built on."""
    assert tree.origin is not None
    recipe = tree.origin.recipe
    by_products = (points.traits.squares or recipe.traits.centred) and not recipe.traits.ranked
    if by_products and not points.sparse and tree.n <= USUAL.small_rows:
        return _by_products(points, recipe.traits.centred)
    if recipe.traits.categories:
        return lambda drawn: replace(points, rows=points.rows.take(drawn, axis=1))
    # The points are scaled already, so only the metric's own steps are left to repeat.
    metric = "euclidean" if points.formula == metrics.EUCLIDEAN else recipe.metric
    bare = replace(recipe, metric=metric, scale="none", fills=None, centres=None, whitening=None)
    if points.sparse:
        return lambda drawn: to_points(points.rows[:, drawn].sorted_indices(), bare, [])
    return lambda drawn: to_points(points.rows.take(drawn, axis=1), bare, [])


def _by_products(points: Points, centred: bool) -> Callable[[Array], Source]:
    """No columns are copied: the number of times that each was drawn is its weight."""
    rows = points.values()
    upper = np.triu_indices(len(points), 1)
    starts = condensed_starts(len(points))
    columns = Columns(
        (rows - np.median(rows, axis=0)) / points.largest if points.traits.norm else rows
    )

    def resampled(drawn: Array) -> Source:
        counts = np.bincount(drawn, minlength=points.width)
        if not points.traits.norm:
            cells = columns.cosines(counts, centred)[0][upper]
            return Distances(without_sign(cells) if points.traits.signless else cells, starts)
        return Distances(
            metrics.finish(points.formula, columns.squares(counts)[upper], 0, 2), starts
        )

    return resampled
