"""`stability`: do the clusters come back when the analysis is repeated under small changes?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from agglo.analysis.perturbations import Disturbances
from agglo.analysis.rebuild import each_run, fitted, problem_of
from agglo.analysis.score import rand_index
from agglo.analysis.ties import ties_if_cheap
from agglo.core.errors import InputError, counted, known_name, listed, real_number, whole_number
from agglo.core.frozen import Frozen
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.core.seeds import sample_of, seeded
from agglo.core.text import Printed, paragraph, table
from agglo.engines.problem import Problem
from agglo.tree import cutting
from agglo.tree.arguments import tree_and_cut
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import tree_of

KINDS = ("resample", "noise", "scale", "ties")
UNSTABLE = 0.15
"""A row is unstable if it leaves its cluster in more than this share of its runs."""
WHOLE_ROWS, LARGEST_SAMPLE = 2000, 20_000
"""Each run takes a tenth of the rows, but at least WHOLE_ROWS and at most LARGEST_SAMPLE."""
MOST_SHOWN = 12


@dataclass(frozen=True)
class Outcome(Frozen):
    """What some runs of `stability` found.

    Attributes
    ----------
    runs : int
        How many there were.
    rand : float
        The mean Rand index: the share of pairs of rows that stay together, or stay apart.
    jaccard : ndarray
        For each cluster, the mean Jaccard index with its best match.
    scores : ndarray
        For each row, the share of its runs in which it stayed; NaN if it took part in none.
    unstable : ndarray
        The numbers of the rows that leave their cluster in over 15% of their runs.
    """

    runs: int
    rand: float
    jaccard: Array
    scores: Array

    @property
    def unstable(self) -> Array:
        """The numbers of the rows that move."""
        return np.flatnonzero(self.scores < 1 - UNSTABLE - 1e-9)


@dataclass(frozen=True, repr=False)
class Stability(Printed, Outcome):
    """What all the runs of `stability` found together.

    Attributes
    ----------
    runs : int
    rand : float
    jaccard : ndarray
    scores : ndarray
    unstable : ndarray
        These five are as in `Outcome`.
    kinds : dict of str to Outcome
        The same for each kind of change.
    clusters : Clusters
        Those that were tested.
    sample : int or None
        How many rows each run took, if it did not take all.
    """

    kinds: dict[str, Outcome]
    clusters: Clusters
    sample: int | None

    def __str__(self) -> str:
        tree, unstable = self.clusters.tree, self.unstable
        assert tree is not None
        outcomes: dict[str, Outcome] = {**self.kinds, "all": self}
        rows: list[list[object]] = [
            ["Runs", *(each.runs for each in outcomes.values())],
            ["Rand index", *(f"{each.rand:.2f}" for each in outcomes.values())],
            ["Unstable rows", *(f"{len(each.unstable):,}" for each in outcomes.values())],
        ]
        for label in range(min(self.clusters.k, MOST_SHOWN)):
            values = (f"{each.jaccard[label]:.2f}" for each in outcomes.values())
            rows.append([f"Jaccard, cluster {label}", *values])
        moved = "No row leaves its cluster"
        if len(unstable):
            names = [tree.known_as(row) for row in unstable.tolist()]
            moved = f"{counted(len(names), 'row')} ({listed(names)}) left the cluster"
        sampled = f"Each run took a sample of {self.sample:,} rows. " if self.sample else ""
        said = (
            f"{moved} in over {UNSTABLE:.0%} of runs. {sampled}A cluster with a Jaccard index over "
            "0.75 is commonly called stable, and one under 0.5 has dissolved. Stable does not mean "
            "real: a cut through data with no clusters can be stable too."
        )
        return (
            table(["Stability", *outcomes], rows, "<" + ">" * len(outcomes))
            + "\n"
            + paragraph(said)
        )


class Repeat(NamedTuple):
    kind: str
    rand: float
    jaccard: Array
    leaves: Array
    stayed: Array


def stability(
    clusters: Clusters,
    *,
    perturb: str | Sequence[str] | None = None,
    runs: int = 100,
    noise: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Stability:
    """Repeat the analysis under small changes, cut it into as many clusters, and compare.

    Parameters
    ----------
    clusters : Clusters
        A cut of a tree.
    perturb : str or list of str, optional
        Any of "resample" (the bootstrap, without its repeats), "noise", "scale" (each other column
        scale) and "ties" (other row orders). By default, all that apply.
    runs : int, default 100
        The runs of resampling and of noise. Ties get a fifth as many.
    noise : float, default 0.05
        The Gaussian noise, as a share of each column's standard deviation.
    seed : int, default 0
        The same seed gives the same result, on any number of threads.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    Stability
        The outcome of all runs, and of each kind.

    Examples
    --------
    >>> import agglo
    >>> stability(agglo.cluster([0, 1, 3.1, 6]).cut(2), perturb="noise").unstable
    array([2])
    """
    tree, cut = tree_and_cut(clusters, "stability")
    problem, n = problem_of(tree, "stability"), tree.n
    assert tree.origin is not None
    runs, noise = whole_number(runs, "runs", 1), real_number(noise, "noise", 0, 100)
    labels = groups = clusters.labels[tree.row_of_leaf]
    if cut.strays is None:
        with_strays = Cut(tree.n - cutting.level(tree, cut))
        groups = cutting.apply(tree, with_strays).labels[tree.row_of_leaf]
    size = n if problem.links is not None else min(n, max(WHOLE_ROWS, min(n // 10, LARGEST_SAMPLE)))
    disturb = Disturbances(tree.origin, tree.row_of_leaf)
    spread, scales = disturb.deviations(), disturb.other_scales()
    counts = {
        "resample": runs * (problem.links is None),
        "noise": (runs if size <= LARGEST_SAMPLE else runs // 5 + 1) * (spread is not None),
        "scale": len(scales),
        "ties": max(runs // 5, 1),
    }

    def run(number: int, job: Job) -> Repeat:
        kind, turn = plan[number]
        rng = seeded(seed, KINDS.index(kind), turn)
        leaves = sample_of(n, size, rng)
        # A sample may miss a small cluster altogether, and should not have to make up another.
        count = max(len(np.setdiff1d(groups[leaves], -1)), 1)
        if kind == "resample" and size == n:
            leaves = np.unique(rng.integers(n, size=n))
        elif kind == "ties":
            leaves = rng.permutation(leaves)
        own: Problem = problem.take(leaves)
        if kind == "noise" and spread is not None:
            own = own._replace(source=disturb.noisy(leaves, noise * spread, rng))
        elif kind == "scale":
            own = own._replace(source=disturb.rescaled(leaves, scales[turn]))
        smallest, other = max(1, round(cut.size * len(leaves) / n)), tree_of(own, job)
        again = Cut(min(count, len(leaves)), min_size=smallest, strays=cut.strays)
        found = cutting.apply(other, fitted(other, again), own.source).labels
        jaccard, stayed = _matches(labels[leaves], found, clusters.k)
        return Repeat(kind, rand_index(labels[leaves], found), jaccard, leaves, stayed)

    with Job(threads, progress) as job:
        if perturb is None and (tied := ties_if_cheap(clusters, job)) is not None:
            counts["ties"] *= tied.decisive or len(tied.merges) > 0
        plan = [(kind, turn) for kind in _chosen(perturb, counts) for turn in range(counts[kind])]
        done = each_run(job, problem.source, run, len(plan), "Repeating the analysis")
    kinds = {
        kind: Outcome(*_pooled([each for each in done if each.kind == kind], tree))
        for kind in dict(plan)
    }
    return Stability(*_pooled(done, tree), kinds, clusters, size if size < n else None)


def _chosen(perturb: str | Sequence[str] | None, counts: dict[str, int]) -> list[str]:
    possible = [kind for kind in KINDS if counts[kind]] or ["ties"]
    if perturb is None:
        counts["ties"] |= possible == ["ties"]
        return possible
    named = perturb if isinstance(perturb, list | tuple | set) else [perturb]
    chosen = {known_name(kind, KINDS, "perturbation") for kind in named}
    if not chosen or not chosen.issubset(possible):
        raise InputError(
            f"perturb= names what does not apply to this tree. Choose from: {', '.join(possible)}."
        )
    return [kind for kind in KINDS if kind in chosen]


def _matches(old: Array, new: Array, k: int) -> tuple[Array, Array]:
    """Each old cluster's best Jaccard index; and whether each row is in its cluster's match.

    The matches are one to one, and keep the most rows in place. Label -1 matches itself.
    """
    from scipy.sparse import coo_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    sizes, new_sizes = np.bincount(old[old >= 0], minlength=k), np.bincount(new[new >= 0])
    both = (old >= 0) & (new >= 0)
    (rows, columns), shared = np.unique([old[both], new[both]], axis=1, return_counts=True)
    jaccard = np.where(sizes > 0, 0.0, np.nan)
    np.maximum.at(jaccard, rows, shared / (sizes[rows] + new_sizes[columns] - shared))
    match = np.full(k + 1, -1)
    if k:
        # Each cluster may also go unmatched, to a column of its own.
        gains = hstack(
            [coo_array((shared + 1.0, (rows, columns)), (k, len(new_sizes))), eye_array(k)]
        )
        match[:k] = min_weight_full_bipartite_matching(gains.tocsr(), maximize=True)[1]
    return jaccard, match[old] == new


def _pooled(runs: list[Repeat], tree: Any) -> tuple[int, float, Array, Array]:
    took_part, stayed = np.zeros((2, tree.n))
    for run in runs:
        took_part[run.leaves] += 1
        stayed[run.leaves] += run.stayed
    jaccard = np.ma.masked_invalid([run.jaccard for run in runs]).mean(axis=0).filled(np.nan)
    scores = np.divide(stayed, took_part, out=np.full(tree.n, np.nan), where=took_part > 0)
    return (
        len(runs),
        float(np.mean([run.rand for run in runs])),
        jaccard,
        tree.by_row(scores, np.nan),
    )
