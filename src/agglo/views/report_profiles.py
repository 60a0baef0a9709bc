"""Which of a tree's groups a report describes, and what it says of each."""

from typing import Any

import numpy as np

from agglo.analysis.describe.branch_profiles import BranchProfiles
from agglo.analysis.describe.groups import Groups
from agglo.analysis.describe.terms import Terms
from agglo.analysis.describe.typical import SPARSE_MEMBERS, evenly, typical
from agglo.core.records import Array
from agglo.tree.clusters import Clusters
from agglo.tree.strays import trunk_of
from agglo.tree.tree import Tree
from agglo.views.skeleton import node_labels

TOP_MERGES, PROFILED, PROFILED_DOCUMENTS = 400, 2500, 15_000
"""Profiles are for the branches of the top merges, and for so many of the largest."""
PROFILED_CELLS = 1 << 24
EXACT, TITLES = 60, 3
"""Past so many groups, typical members are sought among a sample."""


def profile_data(
    tree: Tree, clusters: Clusters, nodes: Array, has_names: bool, has_rows: bool
) -> dict[str, Any]:
    """Profiles go by a branch's place in `nodes`; or, for a cluster that is none, by -1 - label."""
    origin = tree.origin
    if origin is None or origin.source is None:
        return {"profiles": {}, "charted": [], "mixes": []}
    width = len(origin.table.columns) if origin.table is not None else 1
    most = min(PROFILED if origin.words is None else PROFILED_DOCUMENTS, PROFILED_CELLS // width)
    ids, groups, opening = _groups(tree, clusters, nodes, most)
    profiles = BranchProfiles(tree, groups, guards=not has_rows)
    charted, found = profiles.measured(opening[:EXACT], 2 * TOP_MERGES)
    mixes, shares = profiles.mixes(opening, PROFILED)
    kept, terms = tree.kept_rows, Terms(origin, tree.kept_rows)
    points = np.searchsorted(kept, tree.leaves)
    for group, profile in enumerate(found):
        profile["mix"] = shares[group] if group < len(shares) else None
        if origin.words is not None or group < 2 * TOP_MERGES:
            members = np.sort(points[groups.members(group)])
            profile["terms"] = terms.of(members, shared=not has_rows)
            if group >= EXACT:
                members = members[evenly(len(members), SPARSE_MEMBERS)]
            if has_names:
                best = typical(origin.source, members, origin.weights, TITLES)
                profile["typical"] = kept[best].tolist()
    filled = [{name: part for name, part in profile.items() if part} for profile in found]
    return {"profiles": dict(zip(ids, filled, strict=True)), "charted": charted, "mixes": mixes}


def _groups(
    tree: Tree, clusters: Clusters, nodes: Array, most: int
) -> tuple[list[int], Groups, Array]:
    """Their ids on the page; the groups, the most wanted first; and which are the clusters."""
    counts, labels = tree.row_counts[nodes], node_labels(tree, clusters, nodes)
    is_cluster = (labels >= 0) & (counts == np.append(clusters.sizes, [0, 0])[labels])
    scattered = np.setdiff1d(np.arange(clusters.k), labels[is_cluster])[: most // 2]
    splits = trunk_of(tree, clusters.cut.size if clusters.cut else 1).splits
    # The halves of the highest splits are the clusters of other cuts, and come in that order.
    ranks = np.full(tree.root + 1, most)
    splits = splits[: min(TOP_MERGES, most // 2 + 1)]
    ranks[tree.merges[splits]], ranks[tree.root] = np.arange(len(splits))[:, None], -2
    ranks = np.where(is_cluster & (nodes != tree.root), -1, ranks[nodes])
    chosen = np.lexsort((-counts, ranks))
    chosen = chosen[(counts[chosen] > 1) | (ranks[chosen] < 0)][:most]
    numbers = np.full(clusters.k + 1, -1)
    numbers[scattered] = np.arange(len(scattered))
    starts = tree.row_starts[nodes[chosen]]
    groups = Groups(numbers[clusters.labels[tree.leaves]], starts, starts + counts[chosen])
    opening = np.flatnonzero(np.append(np.ones(len(scattered), bool), is_cluster[chosen]))
    ids = [*(-1 - scattered).tolist(), *chosen.tolist()]
    return ids, groups, opening if len(opening) else np.zeros(1, int)
