"""The GEMM scan without a tree. Its sieve of bytes is some times as quick as NumPy's products."""

from typing import TYPE_CHECKING

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.distances import Source, Tiling
from agglo.distances.points import Points, as_points
from agglo.engines.plan import Route, plan
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.engines.uncompiled.choice import gemm_kind
from agglo.jit import policy
from agglo.rules.linkages import LINKAGES

if TYPE_CHECKING:
    from agglo.engines.scans.gemm.scan import GemmScan
    from agglo.engines.shortlists.lists import Shortlists

FEWEST_PAIRS = 1 << 22
SAVED = 1e-11
"""Seconds, for each pair and column."""


def pays(source: Source, rows: int, others: int) -> bool:
    is_dense = source.tiling is Tiling.DENSE and source.traits.squares
    if not is_dense or rows < 256 or rows * others < FEWEST_PAIRS:
        return False
    saved = rows * others * source.width * SAVED
    return policy.worth_compiling(gemm_kind(as_points(source)), saved)


def nearest(points: Points, rows: Array, among: Array, job: Job) -> tuple[Array, Array]:
    lists, scan = _opened(points, np.union1d(rows, among), 2, np.inf, job)
    scan.find_among_rest(rows.astype(np.int32))
    policy.count_compiled(gemm_kind(points))
    return lists.others[rows, 0].astype(np.int64), lists.values[rows, 0]


def within(points: Points, cap: float, job: Job) -> tuple["Shortlists", "GemmScan"]:
    """Lists of the rows that may be within this distance, and the scan that refills them."""
    lists, scan = _opened(points, np.arange(len(points)), 8, cap, job)
    scan.find_under_cap()
    policy.count_compiled(gemm_kind(points))
    return lists, scan


def _opened(
    points: Points, live: Array, length: int, cap: float, job: Job
) -> tuple["Shortlists", "GemmScan"]:
    from agglo.engines.scans.gemm.scan import GemmScan
    from agglo.engines.shortlists.lists import new_shortlists
    from agglo.engines.spaces.moments import new_moments

    problem = Problem(points, LINKAGES["single"])
    chosen = plan(problem, Route.GEMM)
    run = Run(chosen._replace(sizes=chosen.sizes._replace(list_length=length)), job)
    lists = new_shortlists(np.arange(len(points)), length, live)
    moments = new_moments(points, problem.linkage, problem.masses())
    return lists, GemmScan(points, lists, moments, run, None, cap)
