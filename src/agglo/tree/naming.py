"""Giving clusters names, and putting several together."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from agglo.core.errors import InputError, listed, quoted, whole_number
from agglo.tree import cuts

if TYPE_CHECKING:
    from agglo.tree.clusters import Clusters


def label_of(clusters: "Clusters", cluster: Any, least: int = 0) -> int:
    """From a label or a name."""
    if not isinstance(cluster, str):
        return whole_number(cluster, "cluster", least, clusters.k - 1)
    if cluster not in clusters.cluster_names:
        raise InputError(
            f"No cluster is named {quoted(cluster)}. Give its label, or one of "
            f"{listed(clusters.cluster_names)}."
        )
    return clusters.cluster_names.index(cluster)


def renamed(clusters: "Clusters", names: Any) -> "Clusters":
    if not isinstance(names, Mapping) and not hasattr(names, "items"):
        names = [names] if isinstance(names, str) or not isinstance(names, Iterable) else names
        if len(names := dict(enumerate(names))) != clusters.k:
            raise InputError(
                f"There are {clusters.k:,} clusters, and {len(names):,} names. Give one for each, "
                'or a dict such as {0: "Cafes"}.'
            )
    given = list(clusters.given_names or [""] * clusters.k)
    for cluster, name in names.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{quoted(name)} cannot name a cluster. Give some text.")
        given[label_of(clusters, cluster)] = str(name)
    return _distinctly_named(replace(clusters, given_names=tuple(given)))


def merged(clusters: "Clusters", chosen: Any, name: str | None) -> "Clusters":
    several = isinstance(chosen, Iterable) and not isinstance(chosen, str)
    labels = sorted({label_of(clusters, each) for each in (chosen if several else [chosen])})
    if len(labels) < 2:
        raise InputError("It takes two clusters or more to merge. Give a list, such as [3, 4].")
    groups = np.where(np.isin(clusters.labels, labels), labels[0], clusters.labels)
    new, sizes = cuts.label(groups)
    before = np.empty(len(sizes), int)
    before[new[new >= 0]] = groups[new >= 0]
    names = list(clusters.given_names or [""] * clusters.k)
    names[labels[0]] = " + ".join(filter(None, (names[label] for label in labels)))
    label = before.tolist().index(labels[0])
    said = (
        f"Clusters {listed(labels)} were merged into {label}, and all were numbered again by size."
    )
    result = type(clusters)(
        *(new, sizes, clusters.tree, None, clusters.flat),
        remarks=(*(clusters.remarks if clusters.cut is None else ()), said),
        given_names=tuple(names[old] for old in before.tolist()) if any(names) else (),
    )
    return _distinctly_named(result) if name is None else renamed(result, {label: name})


def _distinctly_named(clusters: "Clusters") -> "Clusters":
    for name, count in Counter(clusters.cluster_names).most_common(1):
        if count > 1:
            raise InputError(
                f"Two clusters would be named {quoted(name)}. Give another name, or merge them."
            )
    return clusters
