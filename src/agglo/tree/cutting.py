"""From a tree and a cut as the user named it, to flat clusters."""

from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from agglo.core.errors import InputError, counted, option
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.distances import Source
from agglo.tree import cuts, strays
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.origin import data_of

if TYPE_CHECKING:
    from agglo.tree.tree import Tree


def cut_as(tree: "Tree", cut: Cut, seed: int, job: Job) -> Clusters:
    """Check a cut as the user named it, fill in what that leaves open, and make it."""
    cut = cut.checked(tree.n, tree.origin, tree.linkage)
    k, min_size = cut.k, cut.min_size
    if cut.max_size is not None:
        return _cut_to_size(tree, cut, cut.max_size)
    if cut.k == "auto":
        from agglo.tree.auto.chosen import auto_cut

        return auto_cut(tree, cut, seed, job)
    if cut.counts_substantial:
        count = int(cut.k or 1)
        cut = cut._replace(min_size=min_size or strays.size_for(tree, count))
        strays.check_count(tree, count, cut.size)
    elif isinstance(k, Integral) and k < tree.least_k:
        raise strays.too_few(int(k), tree.least_k)
    elif cut.strays is not None:
        cut = cut._replace(min_size=min_size or strays.usual_size(len(tree.kept_rows)))
    clusters = apply(tree, cut)
    # Once twigs have joined them, no height bounds the clusters.
    if cut.threshold is None or cut.strays == "nearest":
        return clusters
    linked = tree.origin is not None and tree.origin.links is not None
    return replace(clusters, remarks=(cut.bound(tree.linkage, linked),))


def _cut_to_size(tree: "Tree", cut: Cut, most: int) -> Clusters:
    if (largest := tree.row_counts[: tree.n].max()) > most:
        raise InputError(
            f"This tree stops at groups of up to {largest:,} rows. Raise {option('max_size')}, "
            f"or build it without {option('k')}."
        )
    level = np.inf if cut.threshold is None else cut.threshold
    kept = cuts.kept_under(level, tree.merges, tree.heights) & (tree.row_counts[tree.n :] <= most)
    groups = tree.by_row(cuts.groups_of(tree.layout, kept), -1)
    said = f"Each branch was split until it had at most {counted(most, 'row')}."
    return Clusters(*cuts.label(groups, cut.size), tree, remarks=(said,))


def kept(tree: "Tree", cut: Cut) -> Array:
    """Whether each merge survives a cut that has been checked."""
    if cut.threshold is not None:
        return cuts.kept_under(cut.threshold, tree.merges, tree.heights)
    if cut.counts_substantial:
        return strays.trunk_of(tree, cut.size).kept(int(cut.k or 1))
    count = cuts.largest_gap(tree.heights) if cut.k in (None, "gap") else int(cut.k or 1)
    return cuts.kept_for(count, tree.n)


def level(tree: "Tree", cut: Cut) -> int:
    """The number of merges under such a cut."""
    if cut.counts_substantial:
        return strays.trunk_of(tree, cut.size).level(int(cut.k or 1))
    return int(kept(tree, cut).sum())


def by_count(tree: "Tree", cut: Cut) -> Cut:
    """The cut by k that keeps as many merges as this one does."""
    if cut.counts_substantial:
        return cut
    return Cut(tree.n - level(tree, cut), min_size=cut.min_size)


def apply(tree: "Tree", cut: Cut, source: Source | None = None) -> Clusters:
    """Make a cut that has been checked. A bare tree is given the source that strays need."""
    groups = cuts.groups_of(tree.layout, kept(tree, cut))
    if cut.strays == "nearest" and np.bincount(groups[tree.leaf_of_point]).min() < cut.size:
        source = source or data_of(tree.origin, option("strays", "nearest"))
        with Job() as job:
            groups = strays.with_nearest(tree, groups, cut.size, source, job)
    return Clusters(*cuts.label(tree.by_row(groups, -1), cut.size), tree, cut)
