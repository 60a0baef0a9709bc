"""One side of a heatmap: the order of its rows or columns, their blocks, and their trees."""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agglo.core.errors import InputError, option
from agglo.core.records import Array
from agglo.prepare.tables.frames import texts_of
from agglo.tree.branches import restricted
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree

MOST_BLOCKS, GAP, ALL_GAPS = 40, 0.012, 0.16
"""A gap is this share of the side, or less if all of them would take more than that."""


class Branch(NamedTuple):
    tree: Tree
    clusters: Clusters | None
    start: int
    """Where its leaves start in the side's order."""


class Side(NamedTuple):
    order: Array
    edges: Array
    """Where each block starts in that order, and where the last one stops."""
    branches: list[Branch]
    clusters: Clusters | None
    titles: list[str]
    """Of the blocks, if an annotation made them."""
    quantity: str
    """What the heights of its trees measure."""

    @property
    def places(self) -> Array:
        """Each item's centre. They are one unit apart, and further across a gap."""
        blocks = len(self.edges) - 1
        gap = len(self.order) * min(GAP, ALL_GAPS / blocks)
        return np.arange(len(self.order)) + gap * np.repeat(np.arange(blocks), np.diff(self.edges))

    @property
    def span(self) -> tuple[float, float]:
        return -0.5, float(self.places[-1]) + 0.5

    def blocks(self) -> list[tuple[slice, tuple[float, float]]]:
        """Each one's part of the order, and its two ends."""
        places, edges = self.places, self.edges.tolist()
        return [
            (slice(start, stop), (places[start] - 0.5, places[stop - 1] + 0.5))
            for start, stop in itertools.pairwise(edges)
        ]


def side_of(
    items: Array, tree: Tree | None, clusters: Clusters | None, has_tree: bool, split: Any
) -> Side:
    """`items` are the tree's rows that are shown, and `split` has a value for every row."""
    slices, titles = [items], list[str]()
    if split is not None:
        codes, values = pd.factorize(split.iloc[items], sort=True, use_na_sentinel=False)
        if len(values) > MOST_BLOCKS:
            raise InputError(
                f"{option('split')} would give {len(values):,} blocks, and there is room for "
                f"{MOST_BLOCKS}. Split by an annotation with fewer values."
            )
        slices = [items[codes == code] for code in range(len(values))]
        titles = [text or "missing" for text in texts_of(pd.Series(values))]
    branches: list[Branch] = []
    for place, own in enumerate(slices):
        if tree is not None and has_tree:
            branches.append(_branch(tree, clusters, own, sum(map(len, slices[:place]))))
            is_whole = branches[-1].tree is tree
            slices[place] = tree.leaves if is_whole else own[branches[-1].tree.leaves]
        elif clusters is not None:
            slices[place] = own[np.argsort(clusters.labels[own], kind="stable")]
    order, edges = np.concatenate(slices), np.cumsum([0, *map(len, slices)])
    if clusters is not None and split is None:
        changes = np.flatnonzero(np.diff(clusters.labels[order])) + 1
        # Where strays lie scattered between the clusters, gaps would only fray the picture.
        if len(changes) < min(MOST_BLOCKS, 2 * clusters.k):
            edges = np.union1d(edges, changes)
    return Side(order, edges, branches, clusters, titles, tree.quantity if tree else "")


def _branch(tree: Tree, clusters: Clusters | None, items: Array, start: int) -> Branch:
    if len(items) == len(tree.kept_rows):
        return Branch(tree, clusters, start)
    part = restricted(tree, items)
    own = clusters and replace(clusters, labels=clusters.labels[items], tree=part, cut=None)
    return Branch(part, own, start)
