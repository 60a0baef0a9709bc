"""Orders of the leaves: the optimal one, with its limits; and that by a value of each row."""

from typing import TYPE_CHECKING, Any

import numpy as np

from agglo.core.errors import InputError, option
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.core.runtime.machine import require_pairs_fit
from agglo.distances import Source
from agglo.distances.pairs import finite
from agglo.tree.origin import table_of

if TYPE_CHECKING:
    from agglo.tree.tree import Tree

MOST_ORDERED = 10_000
"""Optimal ordering takes time with the cube of the rows, and 20 bytes for each row squared."""


def check_orderable(n: int) -> None:
    if n > MOST_ORDERED:
        raise InputError(
            f"Optimal ordering takes at most {MOST_ORDERED:,} rows, and there are {n:,}. "
            "Keep the usual order, or use a sample."
        )
    require_pairs_fit(n, "Optimal ordering", "Keep the usual order.", bytes_per_pair=40)


def flipped(source: Source, merges: Array, sizes: Array, leaves: Array, job: Job) -> Array:
    """The merges, with their children in the best order."""
    check_orderable(len(leaves))
    if len(source) > len(leaves):
        raise InputError(
            f"Optimal ordering needs a tree that goes down to single rows. Drop {option('k')}."
        )
    if len(leaves) < 3:
        return merges
    from agglo.engines.algorithms.leaf_order import best_flips

    return best_flips(finite(source), merges, sizes, leaves, job)


def by_means(tree: "Tree", leaves: Array, values: Array) -> Array:
    """The merges, each with the child of the lower mean first. Each value belongs to a leaf."""
    totals, counts = (tree.sums(np.bincount(leaves, w, tree.n)) for w in (values, None))
    means = (totals / np.maximum(counts, 1))[tree.merges]
    flips = (means[:, 0] > means[:, 1]) & counts[tree.merges].all(axis=1)
    return np.where(flips[:, None], tree.merges[:, ::-1], tree.merges)


def by_values(tree: "Tree", by: Any) -> Array:
    """As `by_means`, for what the user named. Text and dates count by their rank."""
    from agglo.prepare.tables import frames

    table, asker = table_of(tree.origin) if tree.origin else None, option("by")
    if isinstance(by, str) and table is not None:
        by = table[frames.find_columns(table, by, asker)[0]].to_numpy()
    column = frames.by_names(by, tree.names, tree.n_rows, asker, table)
    values = frames.in_order(column, asker)[tree.kept_rows]
    if not (known := np.isfinite(values)).any():
        raise InputError(f"{asker} has no value for any row of the tree. Give a number for each.")
    return by_means(tree, tree.leaf_of_point[known], values[known])
