"""The way into the engines: from a problem to merges and heights. Small ones load no Numba."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agglo.core import union_find
from agglo.core.errors import InputError, option
from agglo.core.places import pair_named
from agglo.core.records import Array, Joins
from agglo.core.runtime.job import Job
from agglo.distances import Source, Tiling
from agglo.distances.points import Points, as_points
from agglo.engines.algorithms import textbook
from agglo.engines.neighbours import linkage as graph_linkage
from agglo.engines.plan import plan
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.jit import policy
from agglo.rules import metrics

if TYPE_CHECKING:
    from agglo.engines.backends import Backend

DONE = "done"


class Merges(NamedTuple):
    children: Array
    heights: Array
    sizes: Array
    edges: Array | None
    audited: float | None = None
    """For an approximate tree, the share of a sample that was as in the exact one."""


def build_merges(problem: Problem, run: Run, backend: "Backend | None" = None) -> Merges:
    n, linkage, number_nodes = len(problem.source), problem.linkage, union_find.number_nodes
    source = problem.source.squared_for(linkage)
    audited = None
    if n == 1 or run.checkpoint.stage == DONE:
        joins = Joins.empty(n - 1)
        run.checkpoint.restore(DONE, list(joins))
    elif linkage.on_graph:
        joins, audited = graph_linkage.find_joins(
            problem, run, backend, lambda own: _spanned(own, run.job)
        )
    else:
        joins = _joins(Problem(source, *problem[1:]), run, backend)
    if run.plan.compiled and n > 1:
        from agglo.engines.algorithms.matrix import number_nodes
    run.checkpoint.save(DONE, list(joins), n - 1)
    children, sizes = np.empty((n - 1, 2), np.int64), np.empty(n - 1, np.int64)
    number_nodes(joins.low, joins.high, np.empty(3 * n, np.int32), children, sizes)
    edges = np.column_stack(joins[:2]).astype(np.int64) if linkage.spanning else None
    if linkage.on_graph:
        return Merges(children, np.maximum.accumulate(joins.values), sizes, None, audited)
    if source.width and (source.exponent > 0 or source.traits.takes_p):
        _refuse_underflow(as_points(source), joins)
    if run.plan.approximate:
        from agglo.engines.audit import mutual_share

        audited = mutual_share(as_points(source), linkage, problem.masses()[0], joins, run.job)
    # Under links, a centroid may come nearer to a cluster that its parts had no link to.
    inverts = linkage.inverts or (problem.links is not None and linkage.euclidean)
    values = joins.values if inverts else np.maximum.accumulate(joins.values)
    return Merges(children, _heights(values, source, problem.source), sizes, edges, audited)


def open_matrix(problem: Problem, job: Job) -> tuple[textbook.Matrix, Callable[[Array], Array]]:
    """The textbook algorithm before its first merge, and what turns its values into heights."""
    if problem.linkage.on_graph:
        return graph_linkage.open_matrix(problem, job)
    source = problem.source.squared_for(problem.linkage)
    matrix = textbook.Matrix(source.condensed(job), problem.linkage, problem.masses())
    return matrix, lambda values: _heights(values, source, problem.source)


def _spanned(problem: Problem, job: Job) -> tuple[Array, Array]:
    with job.part(job.threads) as own:
        merges = build_merges(problem, Run(plan(problem), own))
    return np.asarray(merges.edges), merges.heights


def _joins(problem: Problem, run: Run, backend: "Backend | None" = None) -> Joins:
    source, linkage = problem.source, problem.linkage
    if not run.plan.compiled:
        by_columns = run.plan.tiling is Tiling.COLUMNS
        cells = textbook.distances(as_points(source)) if by_columns else source.condensed(run.job)
        began = time.perf_counter()
        joins = textbook.agglomerate(cells, linkage, problem.masses())
        policy.count_uncompiled(time.perf_counter() - began)
        return joins
    from agglo.engines import assembly

    joins = assembly.find_joins(problem, run, backend)
    if len(joins.low) == len(source) - 1:
        return joins
    from agglo.engines.algorithms.connectivity import between_parts

    with run.job.part(run.job.threads) as own:
        rest = between_parts(problem, joins, lambda parts: _joins(parts, Run(plan(parts), own)))
    return joins.followed_by(rest)


def _heights(values: Array, measured: Source, given: Source) -> Array:
    """In the user's units, from values on the source that was measured, which may be squared."""
    values = values if measured is given else np.sqrt(values)
    try:
        with np.errstate(over="raise", under="raise"):
            return np.asarray(np.ldexp(values, given.exponent))
    except FloatingPointError:
        size = "large" if given.exponent > 0 else "small"
        raise InputError(
            f"The heights of this tree are too {size} for 64-bit numbers. "
            "Express the data in other units."
        ) from None


def _refuse_underflow(points: Points, joins: Joins) -> None:
    """Rows that differ must not have merged at a value that fell out of float64's range."""
    lost = joins.take(joins.values < metrics.finish(points.formula, 2.0**-960, 0.0, points.p))
    differing = (points.rows[lost.low] != points.rows[lost.high]).nonzero()[0]
    if len(differing):
        a, b = lost.low[differing[0]], lost.high[differing[0]]
        raise InputError(
            f"The values in {pair_named(a, b)} differ by too little, beside the largest in the "
            "data, for 64-bit numbers to hold both. Take logarithms, or leave out the extreme rows"
            + (f", or lower {option('p')}." if points.traits.takes_p else ".")
        )
