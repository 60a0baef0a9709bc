"""`ties`: where the tie rule, and not the data, made the choice."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agglo.analysis.rebuild import each_run, fitted, problem_of
from agglo.analysis.replay import MOST_REPLAYED, has_rival, merged_slots, tied_pairs
from agglo.core.errors import InputError, counted, listed, option
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.core.seeds import seeded
from agglo.core.text import Printed, paragraph
from agglo.distances import Source
from agglo.distances.points import as_points
from agglo.engines.algorithms.textbook import Matrix
from agglo.engines.merges import open_matrix
from agglo.engines.problem import Problem
from agglo.rules.linkages import LINKAGES
from agglo.rules.ties import key
from agglo.tree import cuts, cutting
from agglo.tree.arguments import tree_and_cut
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import Tree, tree_of

ORDERS = 12
"""The number of other row orders to try, where the choices cannot all be followed."""
SEARCHED_ROWS, SEARCHED_STEPS = 200, 3000
CHEAP_ROWS, CHEAP_CELLS = 2000, 1 << 30


@dataclass(frozen=True, repr=False)
class Ties(Printed):
    """Where the tie rule, and not the data, made the choice; see `ties`.

    Attributes
    ----------
    merges : ndarray
        The merges at which a third cluster was as near to one of the pair, above height zero.
    decisive : bool
        Whether settling ties in another way gives other clusters at this cut.
    certain : bool
        False if that answer rests on trying other row orders, none of which changed the cut.
    inside_run : bool
        Whether the cut falls between two merges of equal height.
    verdict : str
        All of that, as a sentence.
    """

    merges: Array
    decisive: bool
    certain: bool
    inside_run: bool

    def __str__(self) -> str:
        numbers = f" Merges, counted from 0: {listed(self.merges.tolist())}."
        return paragraph(self.verdict + numbers * bool(len(self.merges)))

    @property
    def verdict(self) -> str:
        tied = f"{counted(len(self.merges), 'merge')} could have gone another way"
        if self.inside_run:
            return (
                "The cut falls inside a run of tied merges: the tie rule (first rows first) makes "
                "these clusters, and the data does not. Cut above or below the run."
            )
        if self.decisive:
            return (
                f"These clusters depend on the tie rule: {tied}, and the rows in another order "
                "can give other clusters."
            )
        if not len(self.merges):
            return "No tie affects the tree."
        if self.certain:
            return f"Through ties, {tied}, but none changes these clusters."
        return f"Through ties, {tied}. {ORDERS} other row orders all gave these same clusters."


def ties(
    clusters: Clusters, *, seed: int = 0, threads: int | None = None, progress: bool | None = None
) -> Ties:
    """Which merges a tie decided, and whether the cut depends on that.

    Past 3,000 rows, both come from building the tree in other row orders, and a tie can be missed.

    Parameters
    ----------
    clusters : Clusters
        A cut of a tree.
    seed : int, default 0
        The same seed gives the same result, on any number of threads.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    Ties
        The tied merges, and whether they matter.

    Examples
    --------
    >>> import agglo
    >>> ties(agglo.cluster([0, 1, 3, 6], linkage="complete").cut(2)).decisive
    True
    """
    with Job(threads, progress) as job:
        return find_ties(clusters, seed, job)


def ties_if_cheap(clusters: Clusters, job: Job) -> Ties | None:
    tree, origin = clusters.tree, clusters.origin
    if tree is None or clusters.cut is None:
        return None
    source = origin.source if origin and not origin.links else None
    linkage = LINKAGES.get(tree.linkage or "")
    if linkage and (linkage.spanning or (source and tree.n <= CHEAP_ROWS and _is_cheap(source))):
        return find_ties(clusters, 0, job)
    return Ties(_under_equals(tree), True, True, True) if _inside_run(tree, clusters.cut) else None


def find_ties(clusters: Clusters, seed: int, job: Job) -> Ties:
    tree, cut = tree_and_cut(clusters, "ties")
    inside, kept = _inside_run(tree, cut), cutting.kept(tree, cut)
    if tree.linkage in LINKAGES and LINKAGES[tree.linkage].spanning:
        # Its clusters at any height are the same, whatever the order of tied merges.
        return Ties(_under_equals(tree), inside, True, inside)
    if not tree.exact:
        raise InputError(
            "ties needs an exact tree: an approximate one changes with the order of the rows, tied "
            f"or not. Build it without {option('approximate', True)}, or use stability."
        )
    problem = problem_of(tree, "ties")
    cut = cutting.by_count(tree, cut) if cut.threshold is None else cut
    labels = clusters.labels[tree.row_of_leaf]
    if clusters.cut and clusters.cut.strays and not cut.strays:
        labels = cutting.apply(tree, cut).labels[tree.row_of_leaf]
    if tree.n > MOST_REPLAYED or problem.links is not None:
        others = _other_orders(problem, tree, cut, labels, seed, job)
        merges = np.unique(np.concatenate([_under_equals(tree), *(own for _, own in others)]))
        decisive = inside or any(differs for differs, _ in others)
        return Ties(merges, decisive, decisive, inside)
    start, as_heights = open_matrix(problem, job)
    matrix, rivalled = copy.deepcopy(start) if tree.n <= SEARCHED_ROWS else start, []
    for step, (a, b) in enumerate(merged_slots(tree)):
        if (
            tree.heights[step] > 0
            and has_rival(matrix, a, b)
            and as_heights(matrix.values[a, b]) < np.inf
        ):
            rivalled.append(step)
        matrix.merge(a, b)
    merges = np.array(rivalled, np.int64)
    if inside or not kept[merges].any():
        return Ties(merges, inside, True, inside)
    found, linkage = None, problem.linkage
    # Under graph linkage, the order of the rows also decides which are neighbours.
    plain = not linkage.on_graph and cut.strays is None
    if tree.n <= SEARCHED_ROWS and (cut.k or not linkage.inverts) and plain:
        found = _search(start, cut, labels, as_heights)
    if found is None and any(
        own[0] for own in _other_orders(problem, tree, cut, labels, seed, job)
    ):
        found = True
    return Ties(merges, bool(found), found is not None, False)


def _is_cheap(source: Source) -> bool:
    cells = as_points(source).rows.size if source.width else 0  # If sparse, the stored ones.
    return not callable(source.metric) and len(source) * cells <= CHEAP_CELLS


def _inside_run(tree: Tree, cut: Cut) -> bool:
    kept = cutting.level(tree, cut)
    # Parts that no link joins are all at infinite height, but distance orders them, not the rule.
    if cut.threshold is not None or not 0 < kept < tree.n - 1 or tree.heights[kept] == np.inf:
        return False
    run = key(tree.heights) == key(tree.heights[kept])
    if cut.counts_substantial:
        return bool(run[:kept][tree.row_counts[tree.merges[:kept]].min(axis=1) >= cut.size].any())
    return bool(run[kept - 1] and tree.sizes[run].max() >= cut.size)


def _under_equals(tree: Tree) -> Array:
    """Merges whose parent is as high: a third cluster could have joined one child first."""
    keys, children = key(tree.heights), tree.merges - tree.n
    equal = (children >= 0) & (keys[np.maximum(children, 0)] == keys[:, None])
    return np.sort(children[equal & ((tree.heights > 0) & (tree.heights < np.inf))[:, None]])


def _other_orders(
    problem: Problem, tree: Tree, cut: Cut, labels: Array, seed: int, job: Job
) -> list[tuple[bool, Array]]:
    """For each order: whether it changes the labels, and the merges where its tree parts ways."""
    marks = seeded(0).integers(1 << 63, size=tree.n, dtype=np.uint64)
    ours = tree.sums(marks)

    def run(number: int, own: Job) -> tuple[bool, Array]:
        order = seeded(seed, number).permutation(tree.n) if number else np.arange(tree.n)[::-1]
        other = tree_of(turned := problem.take(order), own)
        groups = np.empty_like(labels)
        groups[order] = cutting.apply(other, fitted(other, cut), turned.source).labels
        shared = np.isin(ours, other.sums(marks[order]))
        shared[tree.n :] |= tree.heights == 0
        parts = ~shared[tree.n :] & shared[tree.merges].all(axis=1)
        return not np.array_equal(cuts.label(groups)[0], labels), np.flatnonzero(parts)

    return each_run(job, problem.source, run, ORDERS, "Trying other row orders")


def _search(
    start: Matrix, cut: Cut, labels: Array, as_heights: Callable[[Array], Array]
) -> bool | None:
    """Follow every choice. Whether one ends in other labels, or None if there are too many."""
    k, stop = int(cut.k or 1), key(np.inf if cut.threshold is None else cut.threshold)
    stack, seen, steps = [(start, np.arange(len(labels)))], set(), 0
    while stack:
        matrix, groups = stack.pop()
        a, b = matrix.closest() if len(matrix.live) > k else (0, 0)
        if a == b or key(as_heights(matrix.values[a, b])) > stop:
            if not np.array_equal(cuts.label(groups, cut.size)[0], labels):
                return True
            continue
        pairs = tied_pairs(matrix, a, b, SEARCHED_STEPS) if matrix.values[a, b] > 0 else [(a, b)]
        if matrix.linkage.reducible and len(matrix.live) - len(pairs) >= k:
            pairs = _touching(pairs)
        if len(pairs) > 1:
            if (state := (groups.tobytes(), hash(matrix.keys.tobytes()))) in seen:
                continue
            seen.add(state)
        if (steps := steps + 1 + 10 * (len(pairs) - 1)) > SEARCHED_STEPS:
            return None
        for x, y in pairs:
            branch = matrix if (x, y) == pairs[-1] else copy.deepcopy(matrix)
            branch.merge(x, y)
            stack.append((branch, np.where(groups == y, x, groups)))
    return False


def _touching(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The pairs that are connected to the first. The rest can wait without changing anything."""
    slots, size = set(pairs[0]), 0
    while len(slots) > size:
        size = len(slots)
        slots.update(slot for pair in pairs if not slots.isdisjoint(pair) for slot in pair)
    return [pair for pair in pairs if pair[0] in slots]
