"""`tanglegram`."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from agglo.analysis.compare import matched_leaves
from agglo.analysis.describe.typical import evenly
from agglo.core.records import Array
from agglo.tree.arguments import tree_and_clusters
from agglo.tree.clusters import Clusters
from agglo.tree.ordering import by_means
from agglo.tree.tree import Tree
from agglo.views.colours import MIXED, colour
from agglo.views.folding import fold
from agglo.views.plots import canvas
from agglo.views.plots.branches import draw_branches, sideways

MOST_NAMED, MOST_LINES, MOST_BRANCHES = 120, 600, 300
PASSES = 3


def tanglegram(a: Tree | Clusters, b: Tree | Clusters) -> Any:
    """Draw two trees face to face, with a line between each row's two leaves.

    Rows are matched by name, and branches are flipped to untangle the lines.

    Parameters
    ----------
    a : Tree or Clusters
        The tree on the left. If it is a cut, the lines have its clusters' colours.
    b : Tree or Clusters
        The one on the right.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.
    """
    (left, left_cut), (right, right_cut) = (
        tree_and_clusters(each, "tanglegram") for each in (a, b)
    )
    ours, theirs = matched_leaves(left, right, [])
    for _ in range(PASSES if left.n < 100_000 else 1):
        right = _facing(right, theirs, left.layout.places[ours])
        left = _facing(left, ours, right.layout.places[theirs])
    most = max(left.n_rows, right.n_rows)
    named = most <= MOST_NAMED
    figure = canvas.new_figure(10, float(np.clip(0.14 * most + 1, 3.5, 16 if named else 8)))
    axes = figure.subplots(1, 3, width_ratios=(1, 0.7, 1))
    ends = []
    for ax, tree, cut, leaves in (
        (axes[0], left, left_cut, ours),
        (axes[2], right, right_cut, theirs),
    ):
        folded, order = fold(tree, cut, MOST_BRANCHES, to_scale=True), tree.leaves
        draw_branches(ax, folded, sideways, to_scale=True)
        depth = (0, 1.03 * folded.heights.max() or 1)
        ax.set(xlim=depth[:: -1 if ax is axes[0] else 1], ylim=(len(order) - 0.5, -0.5))
        ax.set_xlabel(tree.quantity)
        ax.set_title(f"{tree.linkage.capitalize()} linkage" if tree.linkage else "", fontsize=10)
        ax.yaxis.set_ticks_position("right" if ax is axes[0] else "left")
        names = [tree.name_of(row) for row in order.tolist()] if named else []
        canvas.name_ticks(ax, False, range(len(names)), names)
        canvas.show_spines(ax, "bottom")
        places = np.empty(tree.n_rows)
        places[order] = (np.arange(len(order)) + 0.5) / len(order)
        ends.append(places[tree.row_of_leaf[leaves]])
    some, along = evenly(len(ours), MOST_LINES), np.linspace(0, 1, 20)
    eased = along * along * (3 - 2 * along)
    lines = [np.column_stack([along, ends[0][i] + (ends[1][i] - ends[0][i]) * eased]) for i in some]
    labels = (
        left_cut.labels[left.row_of_leaf[ours[some]]] if left_cut else np.full(len(some), MIXED)
    )
    colours = [colour(label) for label in labels.tolist()]
    axes[1].add_collection(
        LineCollection(lines, colors=colours, linewidths=0.9 if named else 0.4, alpha=0.8)
    )
    axes[1].set(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[])
    axes[1].set_xlabel(f"{len(some):,} of {len(ours):,} rows" * (len(some) < len(ours)), fontsize=9)
    canvas.show_spines(axes[1])
    return figure


def _facing(tree: Tree, leaves: Array, opposite: Array) -> Tree:
    """With each merge's children in the order of their leaves' mean places in the other tree."""
    return replace(tree, merges=by_means(tree, leaves, opposite))
