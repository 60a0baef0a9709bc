"""What goes into a report: the tree along a line, its cut, and what is said of groups and rows."""

from typing import Any

import numpy as np

from agglo.core.records import Array
from agglo.rules.ties import key
from agglo.tree import cutting
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.strays import trunk_of
from agglo.tree.tree import Tree
from agglo.views import report_rows
from agglo.views.colours import CATEGORIES, NO_CLUSTER, TRUNK, colour
from agglo.views.folding import cut_level, fold
from agglo.views.report_profiles import profile_data

KEPT_BRANCHES, COLOURS = 4000, 240
"""A tree of more rows than a page holds is folded into so many branches."""


def report_data(tree: Tree, clusters: Clusters, table: Any) -> dict[str, Any]:
    """Without the table, no value of any single row goes in, nor figures from which one follows."""
    whole, has_rows = tree.n_rows <= report_rows.MOST_ROWS, table is not None
    if whole:
        nodes = np.append(tree.layout.leaves, np.arange(tree.n, 2 * tree.n - 1))
    else:
        nodes = fold(tree, None, KEPT_BRANCHES).nodes
    tips = len(nodes) // 2 + 1
    starts, first = tree.row_starts[nodes[:tips]], tree.n - tips
    heights, recipe = tree.heights[first:], tree.origin and tree.origin.recipe
    noun = (
        "document"
        if recipe and recipe.text
        else "column"
        if recipe and recipe.transposed
        else "row"
    )
    data = {
        "noun": noun,
        "quantity": tree.quantity,
        "seams": (tree.layout.seams[tree.layout.seams >= first] - first).tolist(),
        "heights": [float(f"{height:.6g}") for height in tree.finite_heights[first:].tolist()],
        "tied": np.flatnonzero((np.diff(key(heights)) == 0) & (heights[1:] < np.inf)).tolist(),
        "counts": tree.row_counts[nodes[:tips]].tolist(),
        "firsts": np.minimum.reduceat(tree.leaves, starts).tolist(),
        "places": tree.by_row(tree.layout.places, -1).tolist() if whole else None,
        "colours": [colour(label) for label in range(COLOURS)],
        "categories": CATEGORIES,
        "trunk": TRUNK,
        "none": NO_CLUSTER,
        "scatter": report_rows.scatter_data(tree, has_rows) if whole else None,
        "values": report_rows.value_data(table) if has_rows else None,
    }
    data |= report_rows.name_data(tree) if whole else {}
    return (
        data
        | _cut_data(tree, clusters, starts)
        | profile_data(tree, clusters, nodes, whole, has_rows)
    )


def _cut_data(tree: Tree, clusters: Clusters, starts: Array) -> dict[str, Any]:
    """The page's k always counts the clusters that it shows, so with a least size only those."""
    size, k = clusters.cut.size if clusters.cut else 1, clusters.k
    trunk, labels = trunk_of(tree, size), clusters.labels[tree.leaves[starts]]
    is_plain = False
    if trunk.least <= k <= trunk.most and tree.least_k == 1:
        own = cutting.apply(tree, Cut(k, min_size=size, strays="apart" if size > 1 else None))
        is_plain = np.array_equal(own.labels, clusters.labels)
    # A folded tree may have too few tips to show every cluster.
    has_all = len(np.unique(labels[labels >= 0])) == k
    return {
        "k": k if has_all else len(starts),
        "minSize": size,
        "level": cut_level(clusters) if has_all else None,
        "given": None if is_plain or not has_all else labels.tolist(),
        "sizes": None if is_plain or not has_all else clusters.sizes.tolist(),
        "clusterNames": clusters.given_names if has_all else (),
    }
