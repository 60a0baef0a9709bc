"""`compare`: how alike two trees are."""

from dataclasses import dataclass

import numpy as np

from agglo.analysis.score import adjusted_rand_index
from agglo.core.errors import InputError, whole_number
from agglo.core.records import Array
from agglo.core.seeds import sample_of, seeded
from agglo.core.text import Printed, paragraph, table
from agglo.tree import cutting
from agglo.tree.arguments import tree_and_clusters
from agglo.tree.cuts import Cut
from agglo.tree.layout import joining_merges_among
from agglo.tree.tree import Tree

MOST_PAIRED = 2000
"""The correlations are over all pairs of at most this many leaves, sampled if need be."""


@dataclass(frozen=True, repr=False)
class Comparison(Printed):
    """What `compare` found.

    Attributes
    ----------
    cophenetic_correlation : float
        Pearson's correlation between the heights at which each pair of rows joins.
    bakers_gamma : float
        Spearman's, between the steps at which they do.
    agreement : dict of int to float
        For each k, the adjusted Rand index of the two cuts.
    notes : tuple of str
        Which rows were compared, if not all.
    """

    cophenetic_correlation: float
    bakers_gamma: float
    agreement: dict[int, float]
    notes: tuple[str, ...]

    def __str__(self) -> str:
        said = (
            f"Cophenetic correlation {self.cophenetic_correlation:.3f}, "
            f"Baker's gamma {self.bakers_gamma:.3f}."
        )
        rows = [[k, f"{ari:.3f}"] for k, ari in self.agreement.items()]
        return paragraph(" ".join([said, *self.notes])) + "\n" + table(["k", "ARI"], rows, ">>")


def compare(tree_a: Tree, tree_b: Tree, *, max_k: int = 12, seed: int = 0) -> Comparison:
    """How alike two trees of the same items are. Rows are matched by name, if both have names.

    Parameters
    ----------
    tree_a : Tree
        One tree.
    tree_b : Tree
        Another.
    max_k : int, default 12
        The cuts from 2 to this many clusters are compared.
    seed : int, default 0
        Picks the sample for the correlations, past 2,000 rows.

    Returns
    -------
    Comparison
        The two correlations, and the agreement of the cuts.

    Examples
    --------
    >>> import agglo
    >>> line = [0, 1, 3.1, 6]
    >>> compare(agglo.cluster(line), agglo.cluster(line, linkage="single")).agreement
    {2: 0.0, 3: 1.0}
    """
    trees = [tree_and_clusters(tree, "compare")[0] for tree in (tree_a, tree_b)]
    notes: list[str] = []
    leaves = matched_leaves(trees[0], trees[1], notes)
    sample = sample_of(len(leaves[0]), MOST_PAIRED, seeded(seed))
    if len(sample) < len(leaves[0]):
        notes.append(f"The correlations are from a sample of {len(sample):,} rows.")
    steps = [
        joining_merges_among(tree.layout, own[sample])
        for tree, own in zip(trees, leaves, strict=True)
    ]
    heights = [
        np.append(tree.finite_heights, 0)[own] for tree, own in zip(trees, steps, strict=True)
    ]
    agreement = {}
    for k in range(2, min(whole_number(max_k, "max_k", 2), trees[0].n - 1, trees[1].n - 1) + 1):
        a, b = (
            cutting.apply(tree, Cut(k)).labels[tree.row_of_leaf[own]]
            for tree, own in zip(trees, leaves, strict=True)
        )
        agreement[k] = adjusted_rand_index(a, b)
    return Comparison(pearson(*heights), pearson(*map(_ranks, steps)), agreement, tuple(notes))


def matched_leaves(a: Tree, b: Tree, notes: list[str]) -> list[Array]:
    """The leaves of the rows that are in both trees."""
    rows_a = rows_b = np.arange(a.n_rows)
    names_a, names_b = _names(a, b), _names(b, a)
    if names_a and names_b and names_a != names_b:
        if any(len(set(names)) < len(names) for names in (names_a, names_b)):
            raise InputError("Two rows of a tree share a name, so they cannot be matched by name.")
        places = {name: row for row, name in enumerate(names_b)}
        rows_b = np.array([places.get(name, -1) for name in names_a])
        rows_a, rows_b = rows_a[rows_b >= 0], rows_b[rows_b >= 0]
    elif a.n_rows != b.n_rows:
        raise InputError(
            f"One tree has {a.n_rows:,} rows and the other {b.n_rows:,}. Give both the same rows, "
            "or name them, so that those in common can be matched."
        )
    leaves = np.array(
        [tree.by_row(np.arange(tree.n), -1)[rows] for tree, rows in ((a, rows_a), (b, rows_b))]
    )
    leaves = leaves[:, (leaves >= 0).all(axis=0)]
    if leaves.shape[1] < 3:
        raise InputError("The trees have fewer than 3 rows in common. Check their rows' names.")
    if leaves.shape[1] < max(a.n_rows, b.n_rows):
        notes.append(f"Only the {leaves.shape[1]:,} rows that are in both trees were compared.")
    return list(leaves)


def _names(tree: Tree, other: Tree) -> tuple[str, ...] | None:
    """A table's default index is its names, where the other tree is named by an index too."""
    tables = all(each.origin and each.origin.table is not None for each in (tree, other))
    if tree.names is None and tables and other.origin and other.origin.recipe.id is None:
        numbers = other.names is not None and all(map(str.isdecimal, other.names))
        return tuple(map(str, range(tree.n_rows))) if numbers else None
    return tree.names


def _ranks(values: Array) -> Array:
    counts = np.bincount(values + 1)
    return np.asarray((np.cumsum(counts) - counts / 2)[values + 1])


def pearson(x: Array, y: Array) -> float:
    if not (len(x) and np.ptp(x) and np.ptp(y)):
        return np.nan
    return float(np.corrcoef(x / x.max(), y / y.max())[0, 1])
