"""Several cuts of one tree, such that each group lies wholly in one group of the level above."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from agglo.analysis.describe.digests import members_of
from agglo.core.errors import InputError, option, whole_number
from agglo.core.runtime.job import Job
from agglo.tree import cuts, cutting, strays
from agglo.tree.arguments import origin_with_data, source_of
from agglo.tree.auto.chosen import choice_for, substantial_clusters
from agglo.tree.auto.topics import has_topics
from agglo.tree.branches import restricted
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import Tree

MOST_TWIGS = 0.1
MOST_LEVELS, MOST_AT_TOP, FEWEST_ROWS = 3, 15, 5
"""Levels that are picked: how many; the groups that can be taken in at a glance; and the least
mean size of a group."""


def nested_levels(tree: Tree, k: Any, min_size: int | None, seed: int, job: Job) -> list[Clusters]:
    """The coarsest comes first."""
    if k is None:
        counts = _picked(tree, min_size and whole_number(min_size, "min_size", 1), seed, job)
    else:
        counts = checked_counts(k, tree.n, min_size)
    if counts[0] < tree.least_k:
        raise strays.too_few(counts[0], tree.least_k)
    plain = [cutting.apply(tree, Cut(count)) for count in counts]
    if min_size == 1 or not (min_size or any(map(_is_twiggy, plain))):
        return plain
    size = min_size or strays.size_for(tree, counts[0], _usual_size(tree, counts[0]))
    levels = [substantial_clusters(tree, Cut(counts[0], strays="nearest"), size)]
    for count in counts[1:]:
        levels.append(_below(tree, levels[-1], count, min_size))
    return levels


def checked_counts(k: Any, n: int, min_size: int | None) -> list[int]:
    if min_size is not None:
        whole_number(min_size, "min_size", 1)
    several = isinstance(k, Iterable) and not isinstance(k, str)
    counts = sorted({whole_number(count, "k", 1, n) for count in (k if several else [k])})
    if not counts:
        raise InputError(f"{option('k')} names no level. Give some numbers, or leave it out.")
    return counts


def _is_twiggy(plain: Clusters) -> bool:
    least = strays.default_size(int(plain.sizes.sum()), plain.k)
    return bool(np.mean(plain.sizes < least) > MOST_TWIGS)


def _usual_size(tree: Tree, k: int) -> int:
    """Topics come at every size, and small ones would crowd out the parts of the large."""
    rows, origin = len(tree.kept_rows), origin_with_data(tree, "taxonomy")
    if has_topics(source_of(tree, "taxonomy"), origin.recipe):
        return max(rows // (4 * k), 1)
    return strays.default_size(rows, k)


def _below(tree: Tree, above: Clusters, k: int, min_size: int | None) -> Clusters:
    """Make the highest substantial splits within the groups. Strays stay within their own."""
    members = members_of(above.labels, above.k)
    parts, size = [restricted(tree, rows) for rows in members], min_size or _usual_size(tree, k)
    while True:
        heights = [part.heights[strays.trunk_of(part, size).splits] for part in parts]
        if (most := above.k + sum(map(len, heights))) >= k:
            break
        if min_size or size == 1:
            raise strays.too_many(most, size)
        size = size * 3 // 4
    owners = np.repeat(np.arange(above.k), [*map(len, heights)])
    chosen = owners[np.argsort(-np.concatenate(heights), kind="stable")[: k - above.k]]
    groups, source, first = above.labels.copy(), source_of(tree, "taxonomy"), above.k
    for label, more in zip(*np.unique(chosen, return_counts=True), strict=True):
        own = source.take(np.searchsorted(tree.kept_rows, members[label]))
        cut = Cut(int(more) + 1, min_size=size, strays="nearest")
        groups[members[label]] = first + cutting.apply(parts[label], cut, own).labels
        first += more + 1
    said = f"Each group above was cut into branches of {size:,} rows or more, which strays joined."
    return Clusters(*cuts.label(groups), tree, remarks=(said,))


def _picked(tree: Tree, min_size: int | None, seed: int, job: Job) -> list[int]:
    """The cut "auto"; a coarser one if that has many groups; and finer ones while rows last."""
    choice = choice_for(tree, min_size, seed, job, "taxonomy")
    counts, rows = [max(choice.k, tree.least_k)], len(tree.kept_rows)
    if counts[0] > MOST_AT_TOP:
        clear = [k for k in choice.clear_ks if 2 * k <= counts[0] and k <= MOST_AT_TOP]
        root = math.isqrt(counts[0])
        coarser = max(clear) if clear else _steepest(tree, root, 2 * root, min_size)
        counts = [coarser] * (coarser >= max(tree.least_k, 2)) + counts
    while len(counts) < MOST_LEVELS:
        most = min(5 * counts[-1], max(rows // FEWEST_ROWS, 2 * counts[-1] * (len(counts) == 1)))
        finer = _steepest(tree, max(2 * counts[-1], most * 2 // 3), min(most, rows // 2), min_size)
        if not finer:
            break
        counts.append(finer)
    return counts


def _steepest(tree: Tree, least: int, most: int, min_size: int | None) -> int:
    """The k in this range under which the heights fall furthest; or 0 if the tree has none."""
    if most < least:
        return 0
    trunk = strays.trunk_of(tree, min_size or strays.size_for(tree, most))
    heights = np.append(tree.heights[trunk.splits], 0)
    ks = np.arange(max(least, trunk.least + 1), min(most, trunk.most) + 1)
    falls = heights[ks - trunk.least - 1] - heights[ks - trunk.least]
    return int(ks[falls.argmax()]) if falls.any() else 0
