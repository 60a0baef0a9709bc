"""The way into the engines: from a problem to merges and heights. Numba loads only if it pays."""

import contextlib
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agglo.core import union_find
from agglo.core.errors import InputError, option
from agglo.core.places import pair_named
from agglo.core.records import Array, Joins
from agglo.core.runtime.job import Job
from agglo.distances import Source
from agglo.distances.points import Points, as_points
from agglo.engines.algorithms import textbook
from agglo.engines.neighbours import linkage as graph_linkage
from agglo.engines.plan import Route, plan
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.engines.uncompiled import HandOver, choice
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
    source, audited, is_compiled = problem.source.squared_for(linkage), None, False
    if n == 1 or run.checkpoint.stage == DONE:
        joins = Joins.empty(n - 1)
        run.checkpoint.restore(DONE, list(joins))
    else:
        joins, audited, is_compiled = _found(Problem(source, *problem[1:]), run, backend)
    if is_compiled:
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


def _found(
    problem: Problem, run: Run, backend: "Backend | None" = None
) -> tuple[Joins, float | None, bool]:
    """The joins; the audit of an approximate graph; and whether compiled code found them."""

    def attempt(compiled: bool) -> tuple[Joins, float | None]:
        own = run._replace(plan=run.plan._replace(compiled=compiled))
        if problem.linkage.on_graph:
            return graph_linkage.find_joins(problem, own, backend, lambda x: _spanned(x, run.job))
        return _joins(problem, own, backend) if compiled else choice.find_joins(problem, own), None

    kind = choice.kind_of(problem, run.plan)
    if choice.takes_numpy(problem, run, kind):
        began = time.perf_counter()
        with contextlib.suppress(HandOver):
            found = attempt(False)
            policy.count_uncompiled(kind, time.perf_counter() - began)
            return *found, False
    found = attempt(True)
    policy.count_compiled(kind)
    if run.plan.route is Route.GEMM and run.plan.sizes.sieve_share:
        policy.count_compiled(choice.gemm_kind(as_points(problem.source)))
    return *found, True


def _joins(problem: Problem, run: Run, backend: "Backend | None") -> Joins:
    from agglo.engines import assembly

    joins = assembly.find_joins(problem, run, backend)
    if len(joins.low) == len(problem.source) - 1:
        return joins
    from agglo.engines.algorithms.connectivity import between_parts

    with run.job.part(run.job.threads) as own:
        rest = between_parts(problem, joins, lambda parts: _found(parts, Run(plan(parts), own))[0])
    return joins.followed_by(rest)


def _heights(values: Array, measured: Source, given: Source) -> Array:
    """In the user's units, from values on the source that was measured, which may be squared."""
    return in_users_units(values if measured is given else np.sqrt(values), given.exponent)


def in_users_units(heights: Array, exponent: int) -> Array:
    try:
        with np.errstate(over="raise", under="raise"):
            return np.asarray(np.ldexp(heights, exponent))
    except FloatingPointError:
        size = "large" if exponent > 0 else "small"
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
