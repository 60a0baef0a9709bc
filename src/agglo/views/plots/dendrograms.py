"""`dendrogram`."""

import functools
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from agglo.analysis.support import support_for
from agglo.core.errors import InputError, known_name, whole_number
from agglo.core.records import Array
from agglo.core.text import shown_width, told_apart
from agglo.tree.arguments import tree_and_clusters
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree
from agglo.views.colours import MIXED, colour, ink_on
from agglo.views.folding import (
    Folded,
    above_floor,
    cut_level,
    floor_of,
    fold,
    label_runs,
    tip_names,
)
from agglo.views.plots import canvas
from agglo.views.plots.branches import Projection, draw_branches, draw_support, sideways, upright
from agglo.views.plots.canvas import LARGEST_FONT, LETTER, LINE, SMALLEST_FONT, Shrinker
from agglo.views.plots.legends import cluster_legend, legend_inches

ORIENTATIONS = ("upright", "sideways", "circular")
WHOLE, FOLDED, MOST_CLUSTERS = 180, 40, 300
"""On a figure of its own, a tree of up to so many leaves is drawn whole; else so many tips, or one
for each cluster."""
INCHES_PER_TIP = 0.15
BAND = 0.045
"""The depth of the band of cluster numbers, as a share of the tree's height."""
OPENING = 0.06
"""The share of a circle that is left open for the axis."""


class Heights(NamedTuple):
    """The axis of heights. Branches are drawn from its floor, up to `top` above that."""

    floor: float
    top: float
    band: float
    quantity: str

    def ticks(self, most: int, share: float) -> Array:
        locator = MaxNLocator(most, steps=[1, 2, 5, 10])
        ticks = np.array(locator.tick_values(self.floor, self.floor + self.top))
        return ticks[(ticks >= self.floor) & (ticks <= self.floor + share * self.top)]


def dendrogram(
    result: Tree | Clusters,
    *,
    orientation: str | None = None,
    max_leaves: int | None = None,
    support: Any = None,
    increases: bool = False,
    ax: Any = None,
) -> Any:
    """Draw a tree, or a cut with its line and its clusters' colours.

    Parameters
    ----------
    result : Tree or Clusters
        A `Tree` or `Clusters`.
    orientation : str, optional
        "upright", "sideways" or "circular". By default sideways for long names.
    max_leaves : int, optional
        Fold the tree into at most so many tips. By default, as many as can be named.
    support : Support or bool, optional
        The result of `agglo.support`, or True to compute it. AU values are shown in %.
    increases : bool, default False
        Under Ward, show the rise in the sum of squares, and not its root.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure that suits the tree.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    tree, clusters = tree_and_clusters(result, "dendrogram")
    documents = tree.origin is not None and tree.origin.words is not None
    long_names = max(map(len, (tree.names or [""])[:WHOLE])) > 20 and tree.n <= WHOLE
    usual = "sideways" if long_names or documents else "upright"
    orientation = known_name(orientation or usual, ORIENTATIONS, "orientation")
    most = _most_tips(tree, clusters, orientation, ax)
    folded = fold(
        tree, clusters, most if max_leaves is None else whole_number(max_leaves, "max_leaves", 1)
    )
    level, quantity = cut_level(clusters), tree.quantity
    if increases:
        if tree.increases is None or tree.finite_heights.max(initial=0) > 1e150:
            raise InputError("increases= needs a Ward tree of rows, with heights under 1e150.")
        folded = folded._replace(heights=folded.heights**2 / 2)
        level, quantity = level and level**2 / 2, "increase in the sum of squares"
    names, floor = canvas.short(tip_names(tree, folded)), floor_of(folded)
    folded, level = above_floor(folded, floor), level and max(level - floor, 0)
    top = max(float(folded.heights.max()), level or 0) or 1.0
    band = BAND * top * (clusters is not None) * (2 if orientation == "circular" else 1)
    band *= 1.4 if clusters and clusters.k > 100 else 1
    width, height = _figure_size(orientation, folded, names)
    ax = canvas.axes_for(ax, width + legend_inches(clusters), height)
    axis = Heights(floor, top, band, quantity[0].upper() + quantity[1:])
    if orientation == "circular":
        project = _frame_circle(ax, folded, names, axis)
    else:
        project = _frame_straight(ax, orientation == "upright", folded, names, axis)
        if folded.counts[: folded.tips].max() > 1:
            rows = len(tree.kept_rows)
            said = f"{rows:,} rows; (n): rows in a wedge"
            if left_out := rows - folded.counts[: folded.tips].sum():
                said += f"; {left_out:,} in stray twigs are not drawn"
            (ax.set_xlabel if orientation == "upright" else ax.set_ylabel)(said, fontsize=9)
    curve = 40 if orientation == "circular" else 2
    draw_branches(ax, folded, project, curve=curve)
    if level is not None:
        line = project(np.linspace(-0.5, folded.edges[-1], 4 * curve), np.array(level))
        ax.plot(*line.T, **canvas.DASHED)
    if clusters is not None:
        _draw_band(ax, folded, project, band, orientation)
        cluster_legend(ax, clusters)
    if (support := support_for(tree, support)) is not None:
        draw_support(ax, tree, folded, project, support)
    return ax


def _most_tips(tree: Tree, clusters: Clusters | None, orientation: str, ax: Any) -> int:
    whole = WHOLE
    if ax is not None:
        width, height = canvas.size_in_points(ax)
        room = {"upright": width, "sideways": height, "circular": 1.7 * min(width, height)}
        whole = max(int(room[orientation] / (SMALLEST_FONT * LINE)), 2)
    k = clusters.k if clusters else 0
    wanted = min(max(FOLDED, min(2 * k, k + 20)), whole * 3 // 4 + 1)
    has_room = k <= (MOST_CLUSTERS if ax is None else whole)
    return tree.n if tree.n <= whole else max(wanted, k * has_room)


def _figure_size(orientation: str, folded: Folded, names: list[str]) -> tuple[float, float]:
    length, units = LETTER * LARGEST_FONT * max(map(shown_width, names)) / 72, folded.widths.sum()
    along = float(np.clip(1 + INCHES_PER_TIP * units, 4, 17 if units <= WHOLE else 0.095 * units))
    along = min(along, 11) if folded.tips <= FOLDED else along
    if orientation == "circular":
        side = float(np.clip(units / 24, 4.5, 14)) + 2 * length
        return side, side
    return (max(along, 5), 3.9 + length) if orientation == "upright" else (5.5 + length, along)


def _frame_straight(
    ax: Any, along_x: bool, folded: Folded, names: list[str], heights: Heights
) -> Projection:
    floor = heights.floor
    span = (-0.7, folded.edges[-1] + 0.2)
    depth = (floor - 1.25 * heights.band, floor + 1.04 * heights.top)
    ax.set(xlim=span if along_x else depth, ylim=depth if along_x else span[::-1])
    side, axis = ("left", ax.yaxis) if along_x else ("bottom", ax.xaxis)
    canvas.show_spines(ax, side)
    ax.spines[side].set_bounds(floor, depth[1])
    ticks = heights.ticks(7, 1.04)
    axis.set_ticks(ticks, told_apart(ticks.tolist()))
    axis.set_label_text(heights.quantity)
    canvas.name_ticks(ax, along_x, folded.places[: folded.tips], names)
    return lambda places, above: (upright if along_x else sideways)(places, above + floor)


def _frame_circle(ax: Any, folded: Folded, names: list[str], axis: Heights) -> Projection:
    """The leaves lie on the unit circle, and the root near its centre."""
    floor, top, band, quantity = axis
    step = 2 * np.pi * (1 - OPENING) / folded.widths.sum()

    def angles(places: Any) -> Any:
        return np.pi / 2 - np.pi * OPENING - step * (places + 0.5)

    def project(places: Array, heights: Array) -> Array:
        radii = 1 - 0.92 * heights / top
        return upright(radii * np.cos(angles(places)), radii * np.sin(angles(places)))

    rim, letters = 1.02 + 1.25 * band / top, LETTER * max(map(shown_width, names))
    half = min(canvas.size_in_points(ax)) / 2
    limit = rim / max(1 - letters * min(LARGEST_FONT, half * step / LINE) / half, 0.5)
    ax.set(xlim=(-limit, limit), ylim=(-limit, limit), aspect="equal", xticks=[], yticks=[])
    canvas.show_spines(ax)
    ax.set_xlabel(f"{quantity}, from the rim inward", fontsize=9)
    texts = []
    for place, name in zip(folded.places, names, strict=False):
        angle = angles(place)
        left = np.cos(angle) < 0
        at = rim * np.cos(angle), rim * np.sin(angle)
        turn = {"rotation": np.degrees(angle) + 180 * left, "rotation_mode": "anchor"}
        texts.append(
            ax.text(
                *at,
                name,
                ha="right" if left else "left",
                va="center",
                fontsize=LARGEST_FONT,
                in_layout=False,
                **turn,
                **canvas.as_typed(),
            )
        )
    needed = min(rim * step / LINE, (limit - rim) / letters)
    ax.add_artist(Shrinker(texts, functools.partial(_scaled, ax, needed)))
    ticks = axis.ticks(5, 0.8).tolist()
    for tick, text in zip(ticks, told_apart(ticks), strict=True):
        ax.text(0, 1 - 0.92 * (tick - floor) / top, text, ha="center", va="center", fontsize=7)
        ring = project(np.linspace(-0.5, folded.edges[-1], 160), np.array(tick - floor))
        ax.plot(*ring.T, color="#e3e3e3", linewidth=0.6, zorder=0)
    return project


def _scaled(ax: Any, units: float) -> float:
    return units * canvas.unit_in_points(ax, True)


def _draw_band(
    ax: Any, folded: Folded, project: Projection, depth: float, orientation: str
) -> None:
    """Under the leaves, so that even rows that merge at zero show their cluster."""
    patches, fills, edges, curve = [], [], folded.edges, 40 if orientation == "circular" else 2
    for label, start, stop in label_runs(folded.labels[: folded.tips]):
        if label == MIXED:
            continue
        low, high = edges[start], edges[stop]
        edge = np.linspace(low + 0.05, high - 0.05, curve)
        depths = np.repeat([-0.15 * depth, -1.15 * depth], curve)
        patches.append(project(np.append(edge, edge[::-1]), depths))
        fills.append(colour(label))
        if label >= 0:
            at = project(np.array((low + high) / 2), np.array(-0.67 * depth))
            ends = project(np.array([low, low + 1]), np.array(-0.67 * depth))
            _number(ax, label, at, ends, high - low, orientation)
    ax.add_collection(PolyCollection(patches, facecolors=fills, linewidths=0))


def _number(ax: Any, label: int, at: Array, unit: Array, units: float, orientation: str) -> None:
    """It keeps within its part of the band: so many units. `unit` has the two ends of one."""

    def length() -> float:
        return float(units * np.linalg.norm(np.subtract(*ax.transData.transform(unit))))

    across = LETTER * len(str(label)) + 0.2
    is_level = orientation == "sideways" or length() * 72 / ax.figure.dpi > 7 * across
    turn = 90 if orientation == "upright" else np.degrees(np.arctan(at[1] / (at[0] or 1e-9)))
    style = {"ha": "center", "va": "center", "fontsize": 8, "in_layout": False}
    text = ax.text(*at, label, color=ink_on(colour(label)), rotation=turn * (not is_level), **style)
    needed = max(across, LINE) if is_level and orientation != "sideways" else LINE
    ax.add_artist(Shrinker([text], lambda: length() * 72 / ax.figure.dpi / needed))
