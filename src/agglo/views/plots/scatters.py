"""`scatter`."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array

from agglo.core.records import Array
from agglo.tree.arguments import checked_clusters, origin_with_data
from agglo.tree.clusters import Clusters
from agglo.views.colours import colour, ink_on
from agglo.views.plots import canvas
from agglo.views.plots.legends import cluster_legend, legend_inches
from agglo.views.projection import projected

MOST_NAMED, MOST_NUMBERED = 20, 40


def scatter(clusters: Clusters, *, ax: Any = None) -> Any:
    """Draw the rows, coloured and numbered by cluster.

    Two columns are drawn as they are, or as a map if they are latitude and longitude;
    and more by their principal components. Distances, and
    metrics without a geometry, are drawn by classical scaling.

    Parameters
    ----------
    clusters : Clusters
        Clusters that hold their data.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    origin = origin_with_data(checked_clusters(clusters, "scatter"), "scatter")
    rows, places, titles, aspect = projected(origin, clusters.basis.kept_rows)
    labels, ax = clusters.labels[rows], canvas.axes_for(ax, 6.4 + legend_inches(clusters), 4.8)
    if aspect is not None:
        ax.set_aspect(aspect, "datalim")
    used, codes = np.unique(labels, return_inverse=True)
    fills = np.array([colour(label) for label in used.tolist()])
    # In a crowd, no cluster should always lie on top.
    order = np.random.default_rng(0).permutation(len(rows))
    size = float(np.clip(4000 / len(rows), 0.4, 36))
    shades = to_rgba_array(fills)[codes[order]]
    ax.scatter(*places[order].T, size, shades, linewidths=0, rasterized=len(rows) > 5000)
    ax.set_xlabel(canvas.short(titles, 60)[0], **canvas.as_typed())
    ax.set_ylabel(canvas.short(titles, 60)[1], **canvas.as_typed())
    canvas.show_spines(ax, "left", "bottom")
    least = 0.04 * _extent(places)
    for label in range(min(clusters.k, MOST_NUMBERED)):
        if len(own := places[labels == label]):
            box = {"boxstyle": "circle,pad=0.25", "fc": colour(label), "ec": "white"}
            # The number would hide a cluster that is only a few dots, or one small spot.
            spot = np.all(_extent(own) <= least)
            shift = (-9, 9) if len(own) < 4 or spot else (0, 0)
            style = {"ha": "center", "va": "center", "fontsize": 8, "bbox": box}
            at = np.nanmedian(own, axis=0)
            ax.annotate(
                str(label),
                at,
                shift,
                textcoords="offset points",
                color=ink_on(colour(label)),
                **style,
            )
    if clusters.names and len(rows) <= MOST_NAMED:
        for name, at in zip(
            canvas.short([clusters.names[row] for row in rows], 24), places, strict=True
        ):
            ax.annotate(
                name, at, (4, -9), textcoords="offset points", fontsize=8, **canvas.as_typed()
            )
    cluster_legend(ax, clusters)
    return ax


def _extent(places: Array) -> Array:
    return np.asarray(np.fmax.reduce(places) - np.fmin.reduce(places))
