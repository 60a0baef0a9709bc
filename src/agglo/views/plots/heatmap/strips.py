"""The strips along a heatmap's sides: the clusters, and the annotations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from agglo.analysis.describe.typical import evenly
from agglo.core.records import Array
from agglo.prepare.tables import frames
from agglo.views.colours import MISSING, colour, ink_on
from agglo.views.folding import label_runs
from agglo.views.plots import canvas
from agglo.views.plots.heatmap.annotations import MOST_CATEGORIES
from agglo.views.plots.heatmap.sides import Side

MOST_BANDS = 5000


def draw_clusters(ax: Any, side: Side, along_x: bool, labels: Array) -> None:
    """`labels` are in the side's order."""
    used, codes = np.unique(labels, return_inverse=True)
    _strip(ax, side, along_x, "cluster", to_rgba_array([*map(colour, used.tolist())])[codes])
    places = side.places
    for label, start, stop in label_runs(labels):
        if label >= 0 and stop - start > len(labels) / (40 if along_x else 60):
            style = {"ha": "center", "va": "center", "fontsize": 7, "in_layout": False}
            at = (0, (places[start] + places[stop - 1]) / 2)
            ax.text(*at[:: -1 if along_x else 1], label, color=ink_on(colour(label)), **style)


def draw_annotation(
    ax: Any, side: Side, along_x: bool, column: Any, palette: Iterator[str]
) -> list[Any]:
    """Returns its entries for the legend. An item with no annotation is left white."""
    name, column = str(column.name), column.iloc[side.order]
    keys = [Patch(color="none", label=name)]
    if frames.holds_numbers(column.dtype) and column.nunique() > 8:
        values = column.to_numpy(np.float64, na_value=np.nan)
        shades, (low, high) = colormaps["Purples"], np.nanquantile(values, [0, 1])
        _strip(ax, side, along_x, name, shades(0.15 + 0.85 * (values - low) / (high - low)))
        ends = ((0.15, low), (1.0, high))
        return keys + [Patch(color=shades(at), label=f"{value:.4g}") for at, value in ends]
    texts = pd.Series(frames.texts_of(column))
    common = sorted(texts[texts != ""].value_counts().index[:MOST_CATEGORIES])
    fills = dict(zip(common, palette, strict=False)) | {"": "white"}
    if len(set(texts) - set(fills)):
        fills["other"] = fills.get("other", MISSING)
    codes, used = texts.factorize()
    _strip(
        ax, side, along_x, name, to_rgba_array([fills.get(text, MISSING) for text in used])[codes]
    )
    return keys + [Patch(color=fill, label=text) for text, fill in fills.items() if text]


def _strip(ax: Any, side: Side, along_x: bool, name: str, cells: Array) -> None:
    for part, (low, high) in side.blocks():
        own = cells[part][evenly(part.stop - part.start, MOST_BANDS)]
        extent = (low, high, 0.5, -0.5) if along_x else (-0.5, 0.5, high, low)
        image = own[None] if along_x else own[:, None]
        ax.imshow(image, aspect="auto", extent=extent, interpolation="nearest")
    along, across = (ax.xaxis, ax.yaxis) if along_x else (ax.yaxis, ax.xaxis)
    ax.set(**{"xlim": side.span} if along_x else {"ylim": side.span[::-1]})
    along.set_ticks([])
    ax.yaxis.tick_right()
    turn = 0 if along_x else 90
    across.set_ticks([0], canvas.short([name], 20), rotation=turn, fontsize=8, **canvas.as_typed())
    ax.tick_params(length=0)
    canvas.show_spines(ax)
