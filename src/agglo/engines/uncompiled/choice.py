"""Whether NumPy is to build a tree, and its doing so."""

import functools
from enum import Enum

import numpy as np

from agglo.core.records import Joins
from agglo.core.runtime.machine import SURELY_FITS, usable_memory
from agglo.distances import Source, Tiling
from agglo.distances.pairs import has_infinity
from agglo.distances.points import Points, as_points, has_means
from agglo.engines.algorithms import textbook
from agglo.engines.plan import Plan, Route
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.engines.uncompiled import HandOver, matrix, mutual_pairs, prim
from agglo.jit import policy
from agglo.rules import metrics

MATRIX_ROWS = 14_500
"""With the matrix of so many clusters, the process stays under 1 GB."""
PAIRED_ROWS, PAIRING = 21_000, 2e-8
"""Up to here, merging mutual pairs first leaves few enough; and its seconds for each pair."""
FEW_KERNELS = (Route.SMALL, Route.MATRIX, Route.ROWS)
STEP, MERGING_PAIR, SPANNING_PAIR = 5e-5, 2.5e-8, 1e-9
"""Seconds: the calls of one merge; and for each pair, the work on the matrix, or with none."""


def kind_of(problem: Problem, plan: Plan) -> str:
    """Work of one kind runs the same kernels."""
    kind = _named(plan.route, plan.algorithm, plan.tiling, plan.space)
    if not problem.source.width:
        return kind
    points = as_points(problem.source)
    kind += f"-{points.rows.dtype.char}-{'squares' if points.traits.squares else points.formula}"
    return f"{kind}-{min(points.width, 4)}" if plan.route is Route.KDTREE else kind


@functools.cache
def _named(*parts: Enum | None) -> str:
    return "-".join(part.name for part in parts if part)


def gemm_kind(points: Points) -> str:
    """The GEMM scan's own kernels, which several kinds of work share."""
    return f"{Route.GEMM.name}-{points.rows.dtype.char}"


def takes_numpy(problem: Problem, run: Run, kind: str) -> bool:
    source, plan, n = problem.source, run.plan, len(problem.source)
    if plan.compiled is not None:
        return not plan.compiled
    if plan.route is Route.SMALL and has_infinity(source):
        return True  # The compiled matrix algorithm uses infinity for cells that are struck out.
    pairs, on_matrix = n * (n - 1) / 2, not _spans_points(problem, plan)
    seconds, size = n * STEP + pairs * _measuring(source), 24.0 * n * source.width
    if on_matrix and n > MATRIX_ROWS:
        if n > PAIRED_ROWS or not (problem.linkage.reducible and source.tiling is Tiling.DENSE):
            return False
        seconds, pairs = seconds + pairs * (2 * _measuring(source) + PAIRING), MATRIX_ROWS**2 / 2
    seconds += pairs * (MERGING_PAIR if on_matrix else SPANNING_PAIR)
    if policy.worth_compiling(kind, seconds, plan.route in FEW_KERNELS):
        return False
    size = 8 * pairs if on_matrix else size
    return size <= SURELY_FITS or size <= min(4 * MATRIX_ROWS**2, usable_memory() / 2)


def find_joins(problem: Problem, run: Run) -> Joins:
    """A small tree has the bits of its compiled form, and so is never handed over."""
    source, linkage, n = problem.source, problem.linkage, len(problem.source)
    wary, masses = run.plan.route is not Route.SMALL, problem.masses()
    if _spans_points(problem, run.plan):
        run.job.use_blas()
        return prim.span(prim.FromPoints(as_points(source)), n, run.job, wary)
    if n > MATRIX_ROWS:
        joins = mutual_pairs.agglomerate(source, linkage, masses, MATRIX_ROWS, run.job)
    else:
        by_columns = run.plan.tiling is Tiling.COLUMNS and not wary
        cells = textbook.distances(as_points(source)) if by_columns else source.condensed(run.job)
        if linkage.spanning:
            return prim.span(prim.FromMatrix(cells, n), n, run.job, wary)
        matrix.weigh(cells, linkage, masses)
        joins = matrix.agglomerate(cells, linkage, masses, run.job, wary)
    is_cosine = source.width and as_points(source).formula == metrics.COSINE
    # So near to where a cosine counts as zero, a mean of pairs and a mean of moments differ.
    if (
        wary
        and is_cosine
        and np.any((joins.values > 0) & (joins.values < 1e4 * metrics.COSINE_ZERO))
    ):
        raise HandOver
    return joins


def _spans_points(problem: Problem, plan: Plan) -> bool:
    source = problem.source
    is_dense = source.tiling is Tiling.DENSE and source.traits.squares
    return problem.linkage.spanning and is_dense and plan.route is not Route.SMALL


def _measuring(source: Source) -> float:
    """The seconds that a pair's distance takes in NumPy, beyond what it does in compiled code."""
    if source.tiling in (Tiling.NUMPY, Tiling.GIVEN):
        return 0.0
    if source.tiling is Tiling.SPARSE and has_means(source):
        return 1e-8 * (1 + as_points(source).shared_columns())
    by_products = source.traits.squares or source.tiling is Tiling.BITS
    if source.traits.correlates:
        return 2e-8
    return source.width * (5e-11 if by_products else 5e-9 if source.traits.skips else 4e-10)
