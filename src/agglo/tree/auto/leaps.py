"""Clusters that show in the heights alone, where those leap. They may be too small for any test."""

from typing import TYPE_CHECKING

import numpy as np

from agglo.core.records import Array
from agglo.rules.linkages import LINKAGES
from agglo.tree import cuts, cutting

if TYPE_CHECKING:
    from agglo.tree.tree import Tree

FEW_VALUES = 10
ISLAND_ROWS, ISLAND_LEAP, MAINLAND_LEAP = 4, 10, 2
SPANNING_LEAP = 2.5
"""Chance makes leaps of up to about 2 along a thread."""


def distinct_rows(tree: "Tree") -> int:
    """Their number, if there are only a few, each with several copies on average; or 0."""
    count = int(np.count_nonzero(tree.heights)) + 1
    return count if 1 < count <= min(FEW_VALUES, tree.n // 3) else 0


def islands(tree: "Tree") -> Array:
    """The merges that take in a branch of a few rows or more, tight and far from the rest."""
    children = tree.merges
    sizes, heights = tree.row_counts[children], np.append(np.zeros(tree.n), tree.heights)[children]
    smaller = np.take_along_axis(heights, sizes.argmin(axis=1)[:, None], 1)[:, 0]
    is_far = tree.heights > np.maximum(ISLAND_LEAP * smaller, MAINLAND_LEAP * heights.max(axis=1))
    # Copies and replicates are as tight, but lie low in the tree.
    is_high = tree.heights >= tree.heights[tree.sizes >= tree.n / 10].min(initial=np.inf)
    return np.flatnonzero(is_far & is_high & (sizes.min(axis=1) >= ISLAND_ROWS))


def spanning_leap(tree: "Tree", splits: Array) -> int:
    """Under single linkage, the k at which the gaps become far narrower; or 0 if they never do.

    That finds threads which run closer to each other than their rows' neighbours reach.
    """
    if tree.linkage not in LINKAGES or not LINKAGES[tree.linkage].spanning:
        return 0
    heights = tree.heights[splits]
    # Evenly spaced rows chain, and leave no split within a thread to compare with.
    below = np.maximum(np.append(heights[1:], 0), np.quantile(tree.finite_heights, 0.95))
    leaps = np.divide(heights, below, out=np.zeros(len(heights)), where=below > 0)
    return int(leaps.argmax()) + 2 if leaps.max(initial=0) >= SPANNING_LEAP else 0


def tight_groups(tree: "Tree", small: int) -> int:
    """The k of groups too small to test one by one, under a leap in the heights; or 0.

    The fewer the groups, the more of a leap chance can make.
    """
    heights = np.maximum.accumulate(tree.finite_heights)
    ks = np.arange(len(heights), 1, -1)
    leaps = np.divide(heights[1:], heights[:-1], out=np.zeros(len(ks)), where=heights[:-1] > 0)
    tried = np.flatnonzero((leaps >= 3 + 10 / ks) & (ks >= tree.least_k))
    for k in ks[tried[np.argsort(-leaps[tried], kind="stable")[:3]]].tolist():
        groups = cuts.groups_of(tree.layout, cutting.kept(tree, cuts.Cut(k)))[tree.leaf_of_point]
        sizes = np.bincount(groups)
        grouped, are_small = np.mean(sizes[groups] >= 3), np.mean(sizes[groups] < small)
        if (sizes >= 3).sum() > 1 and grouped >= 0.8 and are_small >= 0.5:
            return int(k)
    return 0
