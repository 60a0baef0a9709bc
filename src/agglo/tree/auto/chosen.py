"""From a tree and the choice of k, to clusters that say how they were made."""

from dataclasses import replace

import numpy as np

from agglo.core.errors import InputError, counted, option
from agglo.core.runtime.job import Job
from agglo.tree import cuts, cutting, strays
from agglo.tree.arguments import origin_with_data
from agglo.tree.auto.choice import Choice, can_sample, choose, levels_of
from agglo.tree.auto.sample import Sample
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import Tree


def choice_for(
    tree: Tree, size: int | None, seed: int, job: Job, work: str, most: int | None = None
) -> Choice:
    origin = origin_with_data(tree, work)
    source, recipe = origin.source, origin.recipe
    assert source is not None
    levels = (
        levels_of(tree, Sample(source, seed, job), size) if can_sample(source, recipe) else None
    )
    return choose(tree, source, recipe, levels, most)


def auto_cut(tree: Tree, asked: Cut, seed: int, job: Job) -> Clusters:
    choice = choice_for(tree, asked.min_size, seed, job, 'The cut "auto"')
    return chosen_clusters(tree, choice, asked)


def chosen_clusters(tree: Tree, choice: Choice, asked: Cut) -> Clusters:
    k, size = choice.k, asked.min_size or choice.size
    if choice.counts_all and not (asked.min_size or asked.strays):
        return replace(cutting.apply(tree, Cut(k)), verdict=choice.verdict)
    if choice.counts_all:
        size = asked.min_size or 2  # Only lone rows are strays, beside groups as small as these.
        apart = cutting.apply(tree, Cut(k, min_size=size))
        if not apart.k:
            largest = cutting.apply(tree, Cut(k)).sizes[0]
            raise InputError(
                f"No cluster here has {size:,} rows: the largest has {largest:,}. Lower "
                f"{option('min_size')}, or name {option('k')}."
            )
        clusters = apart
        if asked.strays == "nearest":
            clusters = substantial_clusters(tree, asked._replace(k=apart.k), size)
        return replace(clusters, verdict=choice._replace(k=apart.k).verdict)
    clusters = substantial_clusters(tree, asked._replace(k=k), size)
    return replace(clusters, verdict=choice.verdict)


def substantial_clusters(tree: Tree, asked: Cut, size: int) -> Clusters:
    """By the plainest cut that gives them. Strays join their nearest, unless a size was named."""
    k = int(asked.k or 1)
    size = asked.min_size or size
    strays.check_count(tree, k, size)
    fate = asked.strays or ("nearest" if asked.min_size is None else "apart")
    cut = Cut(k, min_size=size, strays=fate)
    sizes = np.bincount(cuts.groups_of(tree.layout, cutting.kept(tree, cut))[tree.leaf_of_point])
    if len(sizes) == k:
        return cutting.apply(tree, Cut(k))
    if fate == "apart":
        return cutting.apply(tree, cut)
    said = (
        f"Strays, in twigs of under {size:,} rows, joined their nearest cluster: "
        f"{counted(int(sizes[sizes < size].sum()), 'row')}. {option('strays', 'apart')} labels "
        f"them -1, and {option('min_size')} says what is a twig."
    )
    return replace(cutting.apply(tree, cut), remarks=(said,))
