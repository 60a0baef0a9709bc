"""Drawing a folded tree's lines, wedges and support values, in any direction."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from agglo.analysis.support import FIRM, Support
from agglo.core.records import Array
from agglo.tree.tree import Tree
from agglo.views.colours import colour
from agglo.views.folding import Folded

AU_COLOUR, MOST_SUPPORTED = "#b2182b", 180
Projection = Callable[[Array, Array], Array]
"""From places along the leaves and heights, to points on the axes."""


def upright(places: Array, heights: Array) -> Array:
    return np.stack(np.broadcast_arrays(places, heights), axis=-1)


def sideways(places: Array, heights: Array) -> Array:
    return upright(heights, places)


def draw_branches(
    ax: Any, folded: Folded, project: Projection, to_scale: bool = False, curve: int = 2
) -> None:
    """Each branch has its own cluster's colour, right up to where it joins another."""
    places, heights, labels = folded.places, folded.heights, folded.labels
    lines, colours = [], []
    for merge, pair in enumerate(folded.children.tolist(), folded.tips):
        for child in pair:
            across = np.append(places[child], np.linspace(places[child], places[merge], curve))
            lines.append(project(across, np.append(heights[child], [heights[merge]] * curve)))
            colours.append(colour(int(labels[child])))
    width = float(np.clip(60 / folded.tips, 0.5 if to_scale else 0.8, 1.6))
    ax.add_collection(
        LineCollection(lines, colors=colours, linewidths=width, capstyle="butt", joinstyle="miter")
    )
    tips = np.flatnonzero(folded.counts[: folded.tips] > 1)
    halves = folded.widths[tips] / 2 - (0 if to_scale else 0.1)
    wedges = [
        project(places[tip] + np.array([-half, 0, half]), np.array([0, heights[tip], 0]))
        for tip, half in zip(tips, halves, strict=True)
    ]
    fills = [colour(label) for label in labels[tips].tolist()]
    ax.add_collection(
        PolyCollection(wedges, facecolors=fills, edgecolors=fills, alpha=0.55, linewidths=0.4)
    )


def draw_support(
    ax: Any, tree: Tree, folded: Folded, project: Projection, support: Support, side: int = 1
) -> None:
    """At the highest merges but the root, to the right or, with `side` -1, to the left."""
    for item in range(folded.tips, len(folded.nodes) - 1)[-MOST_SUPPORTED:]:
        au = support.au[folded.nodes[item] - tree.n]
        ax.annotate(
            str(int(100 * au)),  # Rounded down, so that 95 is always over the bar.
            project(folded.places[item], folded.heights[item]),
            (side, 1),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            fontsize=6 if folded.tips > 24 else 8,
            color=AU_COLOUR if au >= FIRM else "#666666",
            fontweight="bold" if au >= FIRM else "normal",
            in_layout=False,
        )
    ax.set_title(f"AU support in %; {100 * FIRM:.0f} or more in red", loc="right", fontsize=8)
