"""`describe`: what each cluster is like."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agglo.analysis.describe.columns import Columns
from agglo.analysis.describe.profiles import profiles_of, weights_by_row
from agglo.analysis.describe.terms import Terms
from agglo.analysis.describe.traits import Profiles
from agglo.analysis.describe.typical import typical
from agglo.core.records import Array
from agglo.prepare.tables.frames import distinct_names
from agglo.tree.arguments import checked_clusters, source_of
from agglo.tree.clusters import Clusters

TITLES = 3


class Digest(NamedTuple):
    size: int
    typical: list[int]
    """Input rows, the most typical first."""
    traits: list[str]
    terms: list[str]


def describe(clusters: Clusters) -> Any:
    """What each cluster is like.

    Parameters
    ----------
    clusters : Clusters
        Clusters that hold their data.

    Returns
    -------
    pandas.DataFrame
        A row for each cluster. `name` is there once they are named, `size` counts its rows,
        `typical` names its most typical member, and `distinctive` says what sets it apart.
        Documents also get their distinguishing `terms`, and the `titles` of the three most typical.
        Then comes each input column's mean or commonest value, in its own units, clustered or not.
    """
    return description(checked_clusters(clusters, "describe"), False)


def description(clusters: Clusters, counts_codes: bool) -> Any:
    """With `counts_codes`, a column of codes has its commonest or a share, and not its mean."""
    source_of(clusters, "describe")
    digests, profiles = digests_of(clusters, clusters.k, TITLES)
    assert profiles is not None
    name = clusters.basis.known_as
    head: dict[str, Any] = {"name": clusters.cluster_names} if clusters.given_names else {}
    head |= {
        "size": clusters.sizes,
        "typical": [name(digest.typical[0]) for digest in digests],
        "distinctive": ["; ".join(digest.traits) for digest in digests],
    }
    if clusters.origin and clusters.origin.words is not None:
        head["terms"] = [", ".join(digest.terms) for digest in digests]
        head["titles"] = [[name(row) for row in digest.typical] for digest in digests]
    body, columns = pd.DataFrame(profiles.values), profiles.columns
    for place, values in profiles.categories.items():
        body[place] = values
    width = len(columns.names) - len(columns.codes)
    names = columns.names[:width]
    if counts_codes:
        for twin, place in enumerate(columns.codes, width):
            body[place] = [profiles.figures(label, twin)[0] for label in range(clusters.k)]
        for place in range(len(columns.measured)):
            if two := columns.two_values(place):
                body[place], names[place] = (
                    body[place] - two[0],
                    f"share of {profiles.heading(place)}",
                )
    frame = pd.concat([pd.DataFrame(head), body.iloc[:, :width]], axis=1)
    frame.columns = distinct_names([*head, *names])
    return frame.rename_axis("cluster")


def digests_of(
    clusters: Clusters, most: int, examples: int = 1, above: Clusters | None = None
) -> tuple[list[Digest], Profiles | None]:
    """For the largest clusters. A result without its data has only their sizes to give.

    Where each lies within one of the clusters `above`, its terms also tell it from its siblings.
    """
    origin, rows, k = clusters.origin, clusters.basis.kept_rows, min(most, clusters.k)
    sizes = clusters.sizes[:k].tolist()
    if origin is None or origin.source is None:
        return [Digest(size, [], [], []) for size in sizes], None
    profiles = profiles_of(Columns(origin), clusters.labels, weights_by_row(clusters.basis), k)
    terms, digests = Terms(origin, rows), []
    around = members_of(above.labels[rows], above.k) if above else []
    for label, members in enumerate(members_of(clusters.labels[rows], k)):
        best = rows[typical(origin.source, members, origin.weights, examples)].tolist()
        words = terms.of(members, around=around[above.labels[best[0]]] if above else None)
        digests.append(Digest(sizes[label], best, profiles.traits(label), words))
    return digests, profiles


def representatives(clusters: Clusters) -> Array:
    """Whether each row is the one to keep: the most typical of its cluster, or in none."""
    source, rows = source_of(clusters, "keep"), clusters.basis.kept_rows
    keep, weights = np.zeros(len(clusters.labels), bool), getattr(clusters.origin, "weights", None)
    keep[rows] = clusters.labels[rows] < 0
    for members in members_of(clusters.labels[rows], clusters.k):
        keep[rows[typical(source, members, weights)]] = True
    return keep


def members_of(labels: Array, k: int) -> list[Array]:
    inside = np.flatnonzero((labels >= 0) & (labels < k))
    order = inside[np.argsort(labels[inside], kind="stable")]
    return np.split(order, np.cumsum(np.bincount(labels[inside], minlength=k)))[:k]
