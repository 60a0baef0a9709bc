"""The top of a tree, with each lower branch folded into one tip, laid out for drawing."""

import itertools
from typing import NamedTuple

import numpy as np

from agglo.analysis.describe.terms import Terms
from agglo.core.records import Array
from agglo.tree import cutting
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree
from agglo.views.colours import MIXED
from agglo.views.skeleton import node_labels, skeleton, top_merges

SHARED_WIDTH = 48
"""Each tip has one unit of width, for its name. So many more are shared out by the rows."""


class Folded(NamedTuple):
    """Items 0 to `tips` - 1 are the tips from left to right, and the rest the merges, in order."""

    nodes: Array
    """Each item's node in the tree."""
    children: Array
    """The two items under each merge."""
    heights: Array
    places: Array
    """Where each item stands along the leaves."""
    starts: Array
    counts: Array
    """Each item's rows, as a range of `tree.leaves`."""
    labels: Array
    """The cluster of all its rows, or MIXED."""
    widths: Array
    """Each tip's, which is 1 or more."""

    @property
    def tips(self) -> int:
        return len(self.children) + 1

    @property
    def edges(self) -> Array:
        """Where each tip starts along the leaves, and where the last one stops."""
        return np.append(-0.5, np.cumsum(self.widths) - 0.5)


def fold(tree: Tree, clusters: Clusters | None, most: int, to_scale: bool = False) -> Folded:
    """A tip is wider for its rows or, `to_scale`, as wide as they are, with none left out."""
    made, merges = top_merges(tree, most) if to_scale else skeleton(tree, clusters, most)
    tips = np.setdiff1d(merges, made) if len(made) else np.array([tree.root])
    nodes = np.append(tips[np.argsort(tree.layout.starts[tips])], made)
    order = np.argsort(nodes)
    children = order[np.searchsorted(nodes, merges, sorter=order)]
    counts = tree.row_counts[nodes]
    widths = counts[: len(tips)].astype(float)
    if not to_scale:
        more = widths - 1
        widths = 1 + more * min(SHARED_WIDTH / (more.sum() or 1), 1)
    places = np.append(np.cumsum(widths) - widths / 2 - 0.5, np.zeros(len(made)))
    for merge, (left, right) in enumerate(children.tolist(), len(tips)):
        places[merge] = (places[left] + places[right]) / 2
    heights = np.append(np.zeros(tree.n), tree.finite_heights)[nodes]
    labels = node_labels(tree, clusters, nodes)
    return Folded(nodes, children, heights, places, tree.row_starts[nodes], counts, labels, widths)


def floor_of(folded: Folded) -> float:
    """Where the axis starts. Not at zero, if the top of a folded tree would be squeezed flat."""
    merges = folded.heights[folded.tips :]
    if not len(merges) or folded.counts[: folded.tips].max() == 1:
        return 0.0
    low, high = float(merges.min()), float(merges.max())
    return low - 0.3 * (high - low) if 0.6 * high < low < high else 0.0


def above_floor(folded: Folded, floor: float) -> Folded:
    """With heights measured from the floor. A wedge that ends below it is still drawn, short."""
    if not floor:
        return folded
    least = np.where(folded.counts > 1, 0.05 * (folded.heights.max() - floor), 0)
    return folded._replace(heights=np.maximum(folded.heights - floor, least))


def tip_names(tree: Tree, folded: Folded, form: str = "({:,})") -> list[str]:
    """A row's name, or a folded branch's count, which for documents comes with its terms."""
    order, kept, names = tree.leaves, tree.kept_rows, []
    terms = Terms(tree.origin, kept) if tree.origin and tree.origin.words is not None else None
    for start, count in zip(
        folded.starts[: folded.tips].tolist(), folded.counts.tolist(), strict=False
    ):
        names.append(tree.name_of(order[start]) if count == 1 else form.format(count))
        if terms and count > 1:
            points = np.searchsorted(kept, np.sort(order[start : start + count]))
            names[-1] += " " + ", ".join(terms.of(points, 3))
    return names


def cut_level(clusters: Clusters | None) -> float | None:
    """The height at which to draw the cut: the one that was named, or midway between two merges."""
    if clusters is None or clusters.cut is None or clusters.tree is None or clusters.tree.n < 2:
        return None
    tree, cut = clusters.tree, clusters.cut
    levels = np.maximum.accumulate(tree.finite_heights)
    kept = cutting.level(tree, cut)
    if cut.threshold is not None and cut.threshold < levels[-1]:
        return cut.threshold
    levels = np.concatenate([[0], levels, [1.06 * levels[-1]]])
    return float(levels[kept] / 2 + levels[kept + 1] / 2)


def label_runs(labels: Array) -> list[tuple[int, int, int]]:
    """The label, start and stop of each run of equal labels."""
    edges = np.flatnonzero(np.diff(labels, prepend=MIXED - 1, append=MIXED - 1)).tolist()
    return [(int(labels[start]), start, stop) for start, stop in itertools.pairwise(edges)]
