"""Building a tree again, on the same rows in another order, on some of them, or on altered ones."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from agglo.core.errors import InputError
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.distances import Source
from agglo.distances.pairs import finite
from agglo.engines import plan
from agglo.engines.problem import Problem
from agglo.jit import policy
from agglo.rules.linkages import LINKAGES, Linkage
from agglo.tree.arguments import origin_with_data
from agglo.tree.cuts import Cut
from agglo.tree.origin import linkage_in
from agglo.tree.strays import size_for
from agglo.tree.tree import Tree

Result = TypeVar("Result")


def problem_of(tree: Tree, work: str) -> Problem:
    origin = origin_with_data(tree, work)
    assert origin.source is not None
    return Problem(origin.source, linkage_of(tree, work), origin.weights, origin.links)


def linkage_of(tree: Tree, work: str) -> Linkage:
    if tree.origin is None or tree.linkage not in LINKAGES:
        raise InputError(f"{work} needs a tree that was built by a linkage, with agglo.cluster.")
    return linkage_in(tree.origin, tree.linkage)._replace(approximate=not tree.exact)


def fitted(tree: Tree, cut: Cut) -> Cut:
    """For a tree that was built again, which may have too few clusters of the cut's least size."""
    if not cut.counts_substantial:
        return cut
    return cut._replace(min_size=size_for(tree, int(cut.k or 1), cut.size))


def measured(source: Source, rows: Array, columns: Array) -> Array:
    """Distances between leaves, in the units of the tree's heights."""
    return np.asarray(np.ldexp(finite(source).block(rows, columns), source.exponent))


def each_run(
    job: Job, source: Source, run: Callable[[int, Job], Result], count: int, stage: str
) -> list[Result]:
    """Runs share out the threads, unless they are few and large, or call a user's function."""
    results: dict[int, Result] = {}

    def work(number: int) -> None:
        with job.part(1 if apart else job.threads) as own, policy.repeated(count):
            results[number] = run(number, own)

    if apart := not callable(source.metric) and (
        count > 16 or len(source) <= plan.USUAL.matrix_rows
    ):
        job.each(work, range(count), stage)
    else:
        for number in range(count):
            work(number)
            job.progress.report(stage, number + 1, count)
    return [results[number] for number in range(count)]
