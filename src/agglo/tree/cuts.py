"""Which merges a cut keeps, and the labels that follow."""

import numpy as np

from agglo.core.records import Array
from agglo.rules.ties import key
from agglo.tree.layout import Layout


def largest_gap(heights: Array) -> int:
    """The k whose cut lies in the widest gap between merges: the lowest such k, or 1 if none."""
    levels = np.maximum.accumulate(heights)
    gaps = np.where(np.diff(key(levels)) > 0, np.diff(levels), 0.0)
    return int(np.argmax(key(gaps[::-1]))) + 2 if gaps.any() else 1


def kept_under(height: float, merges: Array, heights: Array) -> Array:
    """Whether each merge, and every merge below it, is at or under this height."""
    kept: Array = key(heights) <= key(height + 0.0)
    if np.any(kept[1:] > kept[:-1]):
        n = len(merges) + 1
        nodes = [True] * n + kept.tolist()
        for node, (left, right) in enumerate(merges.tolist(), n):
            nodes[node] = nodes[node] and nodes[left] and nodes[right]
        kept = np.array(nodes[n:])
    return kept


def label(layout: Layout, kept: Array, min_size: int) -> tuple[Array, Array]:
    """Each leaf's label and each cluster's size: largest first, then by first row."""
    starts = np.flatnonzero(np.concatenate([[True], ~kept[layout.seams]]))
    sizes = np.diff(starts, append=len(layout.leaves))
    order = np.lexsort((np.minimum.reduceat(layout.leaves, starts), -sizes))
    order = order[sizes[order] >= min_size]
    numbers = np.full(len(starts), -1)
    numbers[order] = np.arange(len(order))
    return np.repeat(numbers, sizes)[layout.places], sizes[order]
