"""Laying out and drawing a heatmap whose sides are settled."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import Colormap, Normalize
from matplotlib.patches import Patch

from agglo.analysis.describe.typical import evenly
from agglo.analysis.support import Support
from agglo.core.errors import InputError, option
from agglo.core.records import Array
from agglo.core.text import rounded
from agglo.views.colours import CATEGORIES, MISSING
from agglo.views.folding import cut_level, fold
from agglo.views.plots import canvas
from agglo.views.plots.branches import Projection, draw_branches, draw_support, sideways, upright
from agglo.views.plots.heatmap.sides import Side
from agglo.views.plots.heatmap.strips import draw_annotation, draw_clusters
from agglo.views.plots.heatmap.values import Features, Matrix
from agglo.views.plots.legends import name_keys

MOST_NAMED, MOST_BRANCHES, MOST_BANDS = 120, 500, 1200
"""More rows than MOST_BANDS are averaged into about so many."""
STRIP, KEY_LINE = 0.18, 0.15
"""In inches."""


class Margin(NamedTuple):
    """What is drawn along one side."""

    side: Side
    names: Sequence[str]
    """In the side's order; or none, if they are too many."""
    strips: Any
    caption: str
    shows_clusters: bool

    @property
    def n_strips(self) -> int:
        return int(self.strips.shape[1] + self.shows_clusters)

    @property
    def title_inches(self) -> list[float]:
        longest = max(map(len, canvas.short(self.side.titles, 20)), default=0)
        return [0.1 + 0.07 * longest] if longest else []


class Style(NamedTuple):
    shades: Colormap | None
    vmin: float | None
    vmax: float | None
    figsize: tuple[float, float] | None


def draw(
    values: Features | Matrix, rows: Margin, columns: Margin, style: Style, support: Support | None
) -> Any:
    n, width = len(rows.side.order), len(columns.side.order)
    most = (12 if columns.names else 8), (9 + 5 * bool(rows.names))
    body = [float(np.clip(0.3 * width if width < 27 else 8 * (width / 73) ** 0.3, 2.4, most[0]))]
    body.append(float(np.clip(0.14 * n, 2.6, most[1])))
    body = [float(np.clip(0.2 * n, 3, 11))] * 2 if values.is_square else body
    tree = (1.3 if support is None else 3.4) if rows.side.branches else 0.01
    widths = [*rows.title_inches, tree, *[STRIP] * rows.n_strips, body[0]]
    turned = bool(columns.side.titles) and _titles_collide(columns.side, body[0])
    heights = columns.title_inches if turned else [0.2] * bool(columns.side.titles)
    heights = [
        *heights,
        0.9 if columns.side.branches else 0.6,
        *[STRIP] * columns.n_strips,
        body[1],
    ]
    right, below = (0.07 * max(map(len, each.names), default=4) for each in (rows, columns))
    size = sum(widths) + right + 2.1, sum(heights) + min(below, 2.6) + 0.7
    figure = canvas.new_figure(*(style.figsize or size))
    figure.get_layout_engine().set(
        w_pad=0.015, h_pad=0.015, wspace=0, hspace=0, rect=(0.01, 0.01, 0.98, 0.98)
    )
    x, y = len(widths) - 1, len(heights) - 1
    grid = figure.add_gridspec(
        y + 1, x + 3, width_ratios=[*widths, 0.15, 1.7], height_ratios=heights
    )
    main = figure.add_subplot(grid[y, x])
    image, has_gaps, bands = _draw_values(main, values, rows.side, columns.side, style)
    _name_items(main, rows, False, f", averaged into {bands:,} bands" * (bands < n))
    _name_items(main, columns, True, "")
    palette, keys = itertools.cycle(CATEGORIES), [Patch(color=MISSING, label="missing")] * has_gaps

    for margin, along_x, last in ((rows, False, x), (columns, True, y)):
        cells = (grid[place, x] if along_x else grid[y, place] for place in range(last))
        axes = [figure.add_subplot(cell) for cell in cells]
        keys += _draw_margin(axes, margin, along_x, palette, None if along_x else support, turned)
    corner, beside = figure.add_subplot(grid[:y, -1]), figure.add_subplot(grid[y, -1])
    _draw_keys(beside, corner, image, values.quantity, keys)
    if values.is_square:
        _make_square(figure, grid, main, x)
    return figure


def _titles_collide(side: Side, inches: float) -> bool:
    room = np.diff(side.edges) / len(side.order) * inches
    return bool(np.any(room < 0.075 * np.array([len(title) for title in side.titles])))


def _make_square(figure: Any, grid: Any, main: Any, place: int) -> None:
    """Labels take what room they need, so the figure's width is mended once those are laid out."""
    for _ in range(2):
        figure.draw_without_rendering()
        ratios = grid.get_width_ratios()
        lacking = (main.bbox.height - main.bbox.width) / figure.dpi
        figure.set_figwidth(max(figure.get_figwidth() + lacking * sum(ratios) / ratios[place], 2))


def _name_items(ax: Any, margin: Margin, along_x: bool, more: str) -> None:
    axis, item = (ax.xaxis, "columns") if along_x else (ax.yaxis, "rows")
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    canvas.name_ticks(ax, along_x, margin.side.places[: len(margin.names)], margin.names)
    count = "" if margin.names else f"{len(margin.side.order):,} {item}{more}"
    axis.set_label_text(". ".join(filter(None, [count, margin.caption])), fontsize=9)


def _draw_values(
    ax: Any, values: Features | Matrix, rows: Side, columns: Side, style: Style
) -> tuple[Any, bool, int]:
    """Returns an image for the colour bar, whether cells are missing, and the number of bands."""
    images = []
    for down, (top, bottom) in rows.blocks():
        own = rows.order[down]
        count = -(-len(own) * min(len(rows.order), MOST_BANDS) // len(rows.order))
        if isinstance(values, Features):
            across = np.searchsorted(values.across, columns.order)
            bands = _averaged(values.take, own, count, len(values.all_columns))[:, across]
        for part, (left, right) in columns.blocks():
            if isinstance(values, Features):
                cells = bands[:, part]
            else:
                theirs = columns.order[part]
                some = evenly(len(theirs), -(-len(theirs) * MOST_BANDS // len(columns.order)))
                cells = values.between(own[evenly(len(own), count)], theirs[some])
            images.append((cells, (left, right, bottom, top)))
    present = np.concatenate([cells[~np.isnan(cells)] for cells, _ in images])
    norm, shades = _colours(present, values.limits, style)
    count = sum(len(cells) for cells, _ in images) // (len(columns.edges) - 1)
    smooth = "nearest" if max(count, len(columns.order)) < 1000 else "antialiased"
    for cells, extent in images:
        image = ax.imshow(cells, shades, norm, aspect="auto", extent=extent, interpolation=smooth)
    ax.set(xlim=columns.span, ylim=rows.span[::-1])
    canvas.show_spines(ax)
    has_gaps = len(present) < sum(cells.size for cells, _ in images)
    return image, has_gaps, len(rows.order) if values.is_square else count


def _averaged(take: Callable[[Array], Array], rows: Array, count: int, width: int) -> Array:
    """So many bands of neighbouring rows, each the mean of its cells that are there."""
    edges, bands = np.linspace(0, len(rows), count + 1).astype(int), []
    step = max((1 << 21) * count // (len(rows) * width), 1)
    for first in range(0, count, step):
        own = edges[first : first + step + 1]
        cells, starts = take(rows[own[0] : own[-1]]), own[:-1] - own[0]
        counts = np.add.reduceat(~np.isnan(cells), starts, dtype=np.float64)
        bands.append(
            np.add.reduceat(np.nan_to_num(cells), starts) / np.where(counts, counts, np.nan)
        )
    return np.vstack(bands)


def _colours(present: Array, limits: Any, style: Style) -> tuple[Normalize, Colormap]:
    """A few extreme cells must not wash out the rest, so the colours stop short of them."""
    low, high = limits or np.quantile(present, [0.005, 0.995] if present.size > 1000 else [0, 1])
    if low < 0 < high:
        low, high = -max(-low, high), max(-low, high)
    usual = f"The values run from {rounded(low)} to {rounded(high)}."
    low, high = (
        low if style.vmin is None else style.vmin,
        high if style.vmax is None else style.vmax,
    )
    if low > high:
        raise InputError(f"{usual} Give a {option('vmin')} or {option('vmax')} between those.")
    shades = style.shades or canvas.colour_map("RdBu_r" if low < 0 < high else "viridis")
    return Normalize(low, high), shades.with_extremes(bad=MISSING)


def _draw_margin(
    axes: list[Any], margin: Margin, along_x: bool, palette: Any, support: Any, turned: bool
) -> list[Any]:
    """From the outside in: titles, trees, clusters and annotations. Returns the legend's keys."""
    side, keys, each = margin.side, [], iter(axes)
    if side.titles:
        _draw_titles(next(each), side, along_x, turned)
    _draw_trees(next(each), side, along_x, support)
    if side.clusters is not None and margin.shows_clusters:
        draw_clusters(next(each), side, along_x, side.clusters.labels[side.order])
        if named := name_keys(side.clusters):
            keys += [Patch(color="none", label="cluster"), *named]
    for name, ax in zip(margin.strips, each, strict=True):
        keys += draw_annotation(ax, side, along_x, margin.strips[name], palette)
    return keys


def _draw_titles(ax: Any, side: Side, along_x: bool, turned: bool) -> None:
    ax.set_axis_off()
    ax.set(**{"xlim": side.span} if along_x else {"ylim": side.span[::-1]})
    style = {"fontsize": 8, "in_layout": False, **canvas.as_typed()}
    middles, texts = [sum(ends) / 2 for _, ends in side.blocks()], []
    for title, middle in zip(canvas.short(side.titles, 20), middles, strict=True):
        if along_x:
            texts.append(ax.text(middle, 0, title, ha="center", rotation=90 * turned, **style))
        else:
            texts.append(ax.text(1, middle, title, ha="right", va="center", **style))
    nearest = np.diff(middles).min(initial=side.span[1])
    ax.add_artist(canvas.Shrinker(texts, lambda: nearest * canvas.unit_in_points(ax, along_x)))


def _draw_trees(ax: Any, side: Side, along_x: bool, support: Support | None) -> None:
    places, top = side.places, 0.0
    for tree, clusters, start in side.branches:
        own = places[start : start + len(tree.kept_rows)]
        folded = fold(tree, clusters, MOST_BRANCHES * len(own) // len(places) + 2, to_scale=True)
        project = _projection(own, along_x)
        draw_branches(ax, folded, project, to_scale=True)
        top = max(top, folded.heights.max())
        if support is not None:
            draw_support(ax, tree, folded, project, support, -1)
        if (level := cut_level(clusters)) is not None:
            (ax.axhline if along_x else ax.axvline)(level, **canvas.DASHED)
    depth = (0, 1.03 * top or 1)
    if along_x or not side.branches:
        ax.set(xlim=side.span, ylim=depth)
        ax.set_axis_off()
        return
    ax.set(xlim=depth[::-1], ylim=side.span[::-1], yticks=[])
    ax.tick_params(labelsize=7)
    ax.set_xlabel(side.quantity.replace(", ", ",\n"), fontsize=8)
    canvas.show_spines(ax, "bottom")


def _projection(places: Array, along_x: bool) -> Projection:
    """From a tree's own leaves, to their places among the gaps."""
    leaves, padded = np.arange(-1, len(places) + 1), np.r_[places[0] - 1, places, places[-1] + 1]
    turn = upright if along_x else sideways
    return lambda along, heights: turn(np.interp(along, leaves, padded), heights)


def _draw_keys(ax: Any, corner: Any, image: Any, quantity: str, keys: list[Any]) -> None:
    ax.set_axis_off()
    corner.set_axis_off()
    depth = 0.13 * corner.figure.dpi / corner.bbox.height
    inset = corner.inset_axes((0.05, 0.4, 0.85, min(depth, 0.25)))
    bar = ax.figure.colorbar(image, inset, orientation="horizontal")
    bar.ax.set_title(quantity, fontsize=8)
    bar.ax.tick_params(labelsize=7)
    texts = canvas.short([key.get_label() for key in keys], 22)
    lines = max(ax.bbox.height / ax.figure.dpi / KEY_LINE, 8)
    placing = {"borderaxespad": 0, "labelspacing": 0.3, "handlelength": 1, "columnspacing": 1}
    entries = canvas.legend(ax, keys, texts, ncols=int(len(keys) / lines) + 1, **placing)
    for entry, key in zip(entries, keys, strict=True):
        entry.set_fontweight("bold" if key.get_facecolor()[3] == 0 else "normal")
