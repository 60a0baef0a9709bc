"""The tree of some of a tree's rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from agglo.core.records import Array, Links
from agglo.tree.layout import among
from agglo.tree.origin import Origin, data_of

if TYPE_CHECKING:
    from agglo.tree.tree import Tree


def restricted(tree: "Tree", rows: Array) -> "Tree":
    """Without names or data. The rows come sorted, and any two join at the height that they did."""
    own = rows if tree.leaf_of_row is None else tree.leaf_of_row[rows]
    leaves, leaf_of_row = np.unique(own, return_inverse=True)
    layout, n = among(tree.layout, leaves), len(leaves)
    seams, merges, sizes = np.argsort(layout.seams), [], [1] * n
    # Each run of leaves that has joined is known at both of its ends: its node, and its other end.
    nodes, ends = layout.leaves.tolist(), list(range(n))
    for place in seams.tolist():
        first, last = ends[place], ends[place + 1]
        merges.append((nodes[place], nodes[place + 1]))
        nodes[first] = nodes[last] = len(sizes)
        ends[first], ends[last] = last, first
        sizes.append(last - first + 1)
    kept = layout.seams[seams]
    return type(tree)(
        np.array(merges, np.int64).reshape(-1, 2),
        tree.heights[kept],
        np.array(sizes[n:], np.int64),
        linkage=tree.linkage,
        leaf_of_row=leaf_of_row if n < len(rows) else None,
        exact=tree.exact,
    )


def subtree(tree: "Tree", node: int) -> "Tree":
    rows = np.sort(tree.members(node))
    bare, edges = restricted(tree, rows), tree.edges
    if edges is not None:
        edges = np.searchsorted(rows, edges[np.isin(edges, rows).all(axis=1)])
    names = tuple(map(tree.name_of, rows.tolist())) if tree.names or not tree.origin else None
    said = (
        f"This is a branch of {len(rows):,} of the {tree.n_rows:,} rows, on the scale of them all."
    )
    origin = tree.origin and _origin_of(tree, tree.origin, rows)
    return replace(bare, edges=edges, names=names, notes=(*tree.notes, said), origin=origin)


def _origin_of(tree: "Tree", origin: Origin, rows: Array) -> Origin:
    """Of the other rows, only their part in the scale is left."""
    points, numbers, links = np.searchsorted(tree.kept_rows, rows), origin.places.labels, None
    if origin.links is not None:
        ends = np.array(origin.links)
        inside = ends[:, np.isin(ends, points).all(axis=0)]
        links = Links(*np.searchsorted(points, inside).astype(np.int32))

    def taken(values: Any, which: Array = rows) -> Any:
        return None if values is None else values[which]

    values, words, recipe = taken(origin.rows), taken(origin.words), origin.recipe
    if words is not None and (all_words := recipe.vocabulary):
        used = np.unique(words.indices)
        terms, words = tuple(all_words.terms[k] for k in used.tolist()), words[:, used]
        own = replace(all_words, terms=terms, idf=all_words.idf[used], common=())
        values, recipe = (
            words if origin.words is origin.rows else values,
            replace(recipe, vocabulary=own),
        )
    if recipe.levels and recipe.columns and values is not None:
        codes = {
            name: set(values[:, recipe.columns.index(name)].tolist()) for name in recipe.levels
        }
        # A category that no row has keeps its place, but not its name.
        levels = {
            name: tuple(level * (code in codes[name]) for code, level in enumerate(own_levels))
            for name, own_levels in recipe.levels.items()
        }
        recipe = replace(recipe, levels=levels)
    return replace(
        origin,
        recipe=recipe,
        source=origin.source and data_of(origin, "subtree").take(points),
        weights=taken(origin.weights, points),
        links=links,
        rows=values,
        table=None if origin.table is None else origin.table.iloc[rows],
        words=words,
        known_shares=taken(origin.known_shares),
        watch=origin.watch if origin.rows is None else None,
        index=rows if origin.index is None and not tree.names else taken(origin.index),
        places=origin.places._replace(labels=rows if numbers is None else numbers[rows]),
    )
