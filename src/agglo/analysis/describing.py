"""`describe`: what each cluster is like."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agglo.analysis.profiles import Profiles, profiles_of
from agglo.analysis.typical import typical
from agglo.core.records import Array
from agglo.prepare.frames import distinct_names
from agglo.tree.tree import Clusters, checked_clusters, origin_with_data


class Digest(NamedTuple):
    size: int
    typical: list[int]
    """Input rows, the most typical first."""
    traits: list[str]


def describe(clusters: Clusters) -> Any:
    """A DataFrame with a row for each cluster.

    `size` counts its rows, `typical` names its most typical member, and `distinctive` says what
    sets it apart. Then comes each input column's mean or commonest value, in its own units,
    whether or not it was used for clustering.
    """
    origin_with_data(checked_clusters(clusters, "describe"), "describe")
    assert clusters.tree is not None
    digests, profiles = digests_of(clusters, clusters.k)
    assert profiles is not None
    names, rows = clusters.tree.names, [digest.typical[0] for digest in digests]
    head = {
        "size": clusters.sizes,
        "typical": [clusters.tree.name_of(row) for row in rows] if names else rows,
        "distinctive": ["; ".join(digest.traits) for digest in digests],
    }
    body = pd.DataFrame(profiles.values)
    for place, values in profiles.categories.items():
        body[place] = values
    frame = pd.concat([pd.DataFrame(head), body], axis=1)
    frame.columns = distinct_names([*head, *profiles.columns])
    return frame.rename_axis("cluster")


def digests_of(
    clusters: Clusters, most: int, examples: int = 1
) -> tuple[list[Digest], Profiles | None]:
    """For the largest clusters. A tree without its data has only their sizes to give."""
    tree, origin, k = clusters.tree, clusters.origin, min(most, clusters.k)
    assert tree is not None
    sizes = clusters.sizes[:k].tolist()
    if origin is None or origin.source is None:
        return [Digest(size, [], []) for size in sizes], None
    weights = None if origin.weights is None else tree.by_row(origin.weights, 0)
    profiles = profiles_of(origin, clusters.labels, weights, k)
    digests = []
    for label, members in enumerate(members_of(clusters.labels[tree.row_of_leaf], k)):
        rows = tree.row_of_leaf[typical(origin.source, members, origin.weights, examples)]
        digests.append(Digest(sizes[label], rows.tolist(), profiles.traits(label)))
    return digests, profiles


def members_of(labels: Array, k: int) -> list[Array]:
    inside = np.flatnonzero((labels >= 0) & (labels < k))
    order = inside[np.argsort(labels[inside], kind="stable")]
    return np.split(order, np.cumsum(np.bincount(labels[inside], minlength=k)))[:k]
