"""Saying in a picture what its clusters are: by their names or, for documents, by their terms."""

from typing import Any

from matplotlib.patches import Patch

from agglo.analysis.describe.digests import digests_of
from agglo.tree.clusters import Clusters
from agglo.views.colours import PALETTE, colour
from agglo.views.plots import canvas

MOST_NAMED = 40


def legend_inches(clusters: Clusters | None) -> float:
    """The width to leave for it."""
    if clusters is None:
        return 0.0
    if _are_documents(clusters):
        return 3.2
    return 0.07 * min(max(map(len, clusters.given_names), default=0), 44) + bool(
        clusters.given_names
    )


def name_keys(clusters: Clusters) -> list[Any]:
    labels = [label for label, name in enumerate(clusters.given_names) if name][:MOST_NAMED]
    return [Patch(color=colour(label), label=clusters.title(label)) for label in labels]


def cluster_legend(ax: Any, clusters: Clusters) -> None:
    """Nothing, if the clusters have neither."""
    keys = name_keys(clusters)
    texts = canvas.short([key.get_label() for key in keys], 44)
    if _are_documents(clusters) and not keys:
        for label, digest in enumerate(digests_of(clusters, len(PALETTE))[0]):
            title = clusters.basis.name_of(digest.typical[0])
            keys.append(Patch(color=colour(label)))
            texts.append(
                "\n".join(canvas.short([f"{label}: {', '.join(digest.terms[:4])}", title], 44))
            )
    if keys:
        canvas.legend(ax, keys, texts, bbox_to_anchor=(1, 1), ncols=1 + (len(keys) > 20))


def _are_documents(clusters: Clusters) -> bool:
    return clusters.origin is not None and clusters.origin.words is not None
