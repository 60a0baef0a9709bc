"""`profiles`."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_hex
from matplotlib.patches import Rectangle

from agglo.analysis.describe.columns import Columns
from agglo.analysis.describe.profiles import profiles_of, weights_by_row
from agglo.core.errors import InputError, option
from agglo.core.text import shown_width
from agglo.prepare.tables.frames import find_columns
from agglo.tree.arguments import checked_clusters, origin_with_data
from agglo.tree.clusters import Clusters
from agglo.views.colours import colour, ink_on
from agglo.views.plots import canvas

MOST_CLUSTERS, MOST_COLUMNS, STRONGEST = 20, 24, 2.0


def profiles(clusters: Clusters, *, columns: Any = None, ax: Any = None) -> Any:
    """Draw clusters against features. Each cell has its mean, in the feature's own units.

    Its colour says how far that is from the mean of all rows. A category shows its commonest value.

    Parameters
    ----------
    clusters : Clusters
        Clusters that hold their data. The 20 largest are drawn.
    columns : list of str, optional
        The features to show. By default all; or of over 24, those that set the clusters apart most.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    origin = origin_with_data(checked_clusters(clusters, "profiles"), "profiles")
    described, k = Columns(origin), min(clusters.k, MOST_CLUSTERS)
    if not described.names or not k:
        raise InputError(
            "Profiles need clusters, and columns that mean something one by one. Cluster a table "
            "with named columns, or draw a dendrogram."
        )
    found = profiles_of(described, clusters.labels, weights_by_row(clusters.basis), k)
    shown = found.telling(np.arange(k), MOST_COLUMNS, np.ones(len(described.names), bool))
    if columns is not None:
        places = {name: place for place, name in enumerate(described.names)}
        shown = [places[name] for name in find_columns(list(places), columns, option("columns"))]
    figures = [[found.figures(label, place) for label in range(k)] for place in shown]
    texts = [canvas.short([*(own for own, _ in line), line[0][1]], 18) for line in figures]
    heads = [f"{canvas.short([clusters.title(c)], 18)[0]}\n{clusters.sizes[c]:,}" for c in range(k)]
    heads.append(f"All rows\n{clusters.sizes.sum():,}")
    names = [
        canvas.short([found.heading(place)])[0] + " (not clustered)" * int(described.aside[place])
        for place in shown
    ]
    lines = [*(text for line in texts for text in line), *"\n".join(heads).splitlines()]
    letters = max(map(shown_width, lines)) + 2
    width = 1.4 + 0.075 * (max(map(len, names), default=0) + (k + 1) * letters)
    ax = canvas.axes_for(ax, width, max(1.1 + 0.3 * len(shown), 2.6))
    strengths = np.column_stack([found.strengths[:, shown].T, np.zeros(len(shown))])
    shades, norm = colormaps["RdBu_r"], Normalize(-STRONGEST, STRONGEST)
    image = ax.imshow(np.nan_to_num(strengths), shades, norm, aspect="auto")
    style = {"ha": "center", "va": "center", "fontsize": 9, "in_layout": False, **canvas.as_typed()}
    drawn = [
        ax.text(x, y, text, color=ink_on(to_hex(shades(norm(image.get_array()[y, x])))), **style)
        for y, line in enumerate(texts)
        for x, text in enumerate(line)
    ]
    for label in range(k):
        ax.add_patch(Rectangle((label - 0.48, -0.85), 0.96, 0.25, color=colour(label), linewidth=0))
    ax.set_ylim(len(shown) - 0.5, -0.9)
    ax.set_xticks(range(k + 1), heads, fontsize=9, **canvas.as_typed())
    ax.set_yticks(range(len(shown)), names, fontsize=9, **canvas.as_typed())
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set_xlabel(f"The {k} largest of {clusters.k:,} clusters" * (k < clusters.k), fontsize=9)
    canvas.show_spines(ax)

    def room() -> float:
        across, down = (canvas.unit_in_points(ax, along_x) for along_x in (True, False))
        return float(min(across / (canvas.LETTER * (letters - 1)), down / canvas.LINE))

    ax.add_artist(canvas.Shrinker([*drawn, *ax.get_xticklabels()], room))
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.12 / width * 2, pad=0.02, aspect=14)
    bar.set_label("Standard deviations\nfrom all rows", fontsize=8)
    bar.ax.tick_params(labelsize=7)
    return ax
