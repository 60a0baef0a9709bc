"""Cuts that count only substantial clusters, and what becomes of the stray twigs beside them."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agglo.core.errors import InputError, counted, option
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.distances import Source
from agglo.distances.pairs import finite
from agglo.engines.nearest.search import nearest
from agglo.rules.ties import key
from agglo.tree.cuts import groups_of, kept_for

if TYPE_CHECKING:
    from agglo.tree.tree import Tree

MEASURED_PAIRS = 1 << 27
"""Past so many pairs of a stray and a clustered row, an even sample of the latter is measured."""


def usual_size(rows: int) -> int:
    """The least rows of a substantial cluster. It grows with the rows, as their twigs do."""
    return max(math.isqrt(rows) // 2, 1)


def default_size(rows: int, k: int) -> int:
    return min(usual_size(rows), max(rows // (4 * k), 1))


class Trunk(NamedTuple):
    """A tree as seen by a cut for which clusters have a least size."""

    splits: Array
    """The merges of two substantial branches, from the top down. Each gives one more cluster."""
    least: int
    """The clusters that there are with none of those undone: 1, unless some are never to merge."""
    ceiling: int
    """The first merge that no cut keeps."""
    holds_none: Array
    """Whether neither child of each merge is substantial. To undo it would lose a cluster."""

    @property
    def most(self) -> int:
        return self.least + len(self.splits)

    def level(self, k: int) -> int:
        """The number of merges under the cut that gives k clusters."""
        return int(self.splits[k - self.least - 1]) if k > self.least else self.ceiling

    def kept(self, k: int) -> Array:
        merges = np.arange(len(self.holds_none))
        return np.asarray((merges < self.level(k)) | (self.holds_none & (merges < self.ceiling)))


def trunk_of(tree: "Tree", size: int) -> Trunk:
    children, ceiling = tree.row_counts[tree.merges], tree.n - tree.least_k
    substantial = children >= size
    splits = np.flatnonzero(substantial[:ceiling].all(axis=1))[::-1]
    parts = substantial[ceiling:] & (tree.merges[ceiling:] < tree.n + ceiling)
    least = int(parts.sum()) if tree.least_k > 1 else 1
    return Trunk(splits, least, ceiling, ~(substantial[:, 0] | substantial[:, 1]))


def size_for(tree: "Tree", k: int, most: int | None = None) -> int:
    """The default, or `most`; but less where the tree would not have k clusters of that size."""
    size = most or default_size(len(tree.kept_rows), k)
    while size > 1 and trunk_of(tree, size).most < k:
        size = size * 3 // 4
    return size


def check_count(tree: "Tree", k: int, size: int) -> None:
    trunk = trunk_of(tree, size)
    most = trunk.most * (len(tree.kept_rows) >= size)
    if k > most:
        raise too_many(most, size)
    if k < trunk.least:
        raise too_few(k, trunk.least)


def too_many(most: int, size: int) -> InputError:
    return InputError(
        f"This tree has only {counted(most, 'cluster')} of {size:,} rows or more. Lower "
        f"{option('k')} or {option('min_size')}."
    )


def too_few(k: int, least: int) -> InputError:
    return InputError(
        f"{option('k', k)} would put together two rows whose distance is infinite, or is not "
        f"listed. The least there can be is {option('k', least)}."
    )


def with_nearest(tree: "Tree", groups: Array, size: int, source: Source, job: Job) -> Array:
    """Each leaf's group, once each stray twig has joined the cluster of its closest row.

    A twig that is infinitely far from every cluster stays as it is.
    """
    leaves = tree.leaf_of_point
    own = groups[leaves]
    is_stray, joined = np.bincount(own)[own] < size, np.arange(groups.max() + 1)
    parts = groups_of(tree.layout, kept_for(tree.least_k, tree.n))[leaves]
    for part in np.intersect1d(parts[is_stray], parts[~is_stray]):
        strays, among = (np.flatnonzero((parts == part) & side) for side in (is_stray, ~is_stray))
        if (stride := len(strays) * len(among) // MEASURED_PAIRS + 1) > 1:
            among = among[np.argsort(own[among], kind="stable")]
            among = np.union1d(among[::stride], among[np.diff(own[among], prepend=-1) > 0])
        found, distances = nearest(finite(source), strays, among, job)
        order = np.argsort(key(distances), kind="stable")
        twigs, closest = np.unique(own[strays[order]], return_index=True)
        joined[twigs] = own[found[order[closest]]]
    return np.asarray(joined[groups])
