"""Carries out a compiled plan: puts its space, scan and algorithm together, and runs them."""

import functools
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from agglo.core.errors import option
from agglo.core.records import Array, Joins
from agglo.core.runtime.forecast import Forecast
from agglo.core.runtime.machine import require_pairs_fit
from agglo.distances import Source, Tiling
from agglo.distances.pairs import Pairs, as_pairs
from agglo.distances.points import Points, as_points
from agglo.distances.tiles.table import tiles_of
from agglo.engines import duplicates, exactness
from agglo.engines.algorithms import boruvka, connectivity, heap, kruskal, matrix, nn_chain, prim
from agglo.engines.algorithms.graph import adjacency, greedy, spanning
from agglo.engines.algorithms.merge_order import greedy_order, hold_back, sort_joins
from agglo.engines.backends import Backend, PairBackend
from agglo.engines.plan import Algorithm, Route, SpaceKind, can_approximate
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.engines.scans import MemberScan, MomentScan, Scan, condensed
from agglo.engines.scans.cells.scan import CellScan
from agglo.engines.scans.gemm.scan import GemmScan
from agglo.engines.scans.inverted import InvertedScan
from agglo.engines.scans.kdtree import nodes
from agglo.engines.scans.kdtree.scan import KdTreeScan
from agglo.engines.scans.pairs import PairScan
from agglo.engines.shortlists.lists import Shortlists, clear_lists, live_slots, new_shortlists
from agglo.engines.spaces import Space
from agglo.engines.spaces.bounded import new_bounded
from agglo.engines.spaces.members import new_members
from agglo.engines.spaces.moments import Moments, new_moments
from agglo.engines.spaces.sums import Sums, new_sums
from agglo.jit.kernels import kernel
from agglo.rules.linkages import Linkage

_hold_back = kernel(hold_back)


class Parts(NamedTuple):
    lists: Shortlists
    space: Space
    scan: Scan
    among: Callable[[Array], Array] | None = None
    """The matrix of the clusters that are left, where the plan hands over to one."""


def find_joins(problem: Problem, run: Run, backend: Backend | None) -> Joins:
    """The joins between rows, in merge order. There is none between parts that no link connects."""
    source, linkage, masses = problem.source, problem.linkage, problem.masses()
    if problem.links is not None:
        return connectivity.find_joins(source, linkage, masses, problem.links, run)
    if run.plan.pools:
        firsts = duplicates.first_copies(as_points(source))
        distinct = np.flatnonzero(firsts == np.arange(len(firsts))).astype(np.int32)
        if len(distinct) < len(firsts):
            masses = duplicates.pooled_masses(masses, firsts, distinct)
            return duplicates.expand(
                _pooled(source, linkage, masses, distinct, run, backend), firsts
            )
    return _by_route(source, linkage, masses, run, backend)


def _pooled(
    source: Source,
    linkage: Linkage,
    masses: Array,
    distinct: Array,
    run: Run,
    backend: Backend | None,
) -> Joins:
    """The joins among the distinct rows, which have these masses."""
    is_wide = run.plan.route in (Route.GEMM, Route.CELLS)
    if not (
        is_wide and run.plan.algorithm is Algorithm.NN_CHAIN and 2 * len(distinct) > len(source)
    ):
        return _by_route(source.take(distinct), linkage, masses, run, backend).renamed(distinct)
    # Wide rows are not worth copying to leave out a few. Their slots are dead from the start.
    spread_out = masses.take(np.searchsorted(distinct, np.arange(len(source))), 1, mode="clip")
    return _by_chains(source, linkage, spread_out, run, backend, distinct)


def _by_route(
    source: Source, linkage: Linkage, masses: Array, run: Run, backend: Backend | None
) -> Joins:
    n, route = len(source), run.plan.route
    if n == 1:
        return Joins.empty(0)
    if route in (Route.SMALL, Route.MATRIX):
        return _on_matrix(source, linkage, masses, run)
    if route is Route.LISTED:
        return _on_listed(as_pairs(source), linkage, masses[0], run)
    if route is Route.ROWS:
        return prim.on_points(as_points(source), run.job)
    if run.plan.algorithm is Algorithm.NN_CHAIN:
        return _by_chains(source, linkage, masses, run, backend)
    lists, space, scan, _ = new_scan(source, linkage, masses, run, backend)
    if run.plan.algorithm is Algorithm.BORUVKA:
        return sort_joins(boruvka.span(lists, space, scan, run).renamed(lists.first_rows))
    joins = heap.agglomerate(lists, cast(Moments, space), cast(MomentScan, scan), run)
    return joins.renamed(lists.first_rows)


def _by_chains(
    source: Source,
    linkage: Linkage,
    masses: Array,
    run: Run,
    backend: Backend | None,
    live: Array | None = None,
) -> Joins:
    lists, space, scan, among = new_scan(source, linkage, masses, run, backend, live)
    rows, n = lists.first_rows, len(source if live is None else live)
    joins = nn_chain.agglomerate(lists, space, scan, run, min(run.sizes.handover, n // 2))
    del scan
    if run.plan.approximate and len(joins.low) < n - 1:
        joins = joins.followed_by(_finish_exactly(as_points(source), lists, space, run))
    elif among is not None and len(joins.low) < n - 1:
        left = live_slots(lists)
        left = left[np.argsort(rows[left])]
        rest = matrix.agglomerate(among(left), linkage, space.masses.take(left, axis=1), run)
        joins = joins.followed_by(rest.renamed(left))
    return greedy_order(joins.renamed(rows), len(source), _hold_back)


def _finish_exactly(points: Points, lists: Shortlists, space: Space, run: Run) -> Joins:
    """The floors of an approximate scan are guesses, so the lists start afresh."""
    clear_lists(lists, live_slots(lists))
    with run.job.part(run.job.threads) as quiet:
        run = Run(run.plan._replace(approximate=False), quiet)
        if isinstance(space, Sums):
            scan: Scan = InvertedScan(lists, space, points.width, run)
        else:
            scan = GemmScan(points, lists, cast(Moments, space), run, None)
        return nn_chain.agglomerate(lists, space, scan, run, 0)


def new_scan(
    source: Source,
    linkage: Linkage,
    masses: Array,
    run: Run,
    backend: Backend | None,
    live: Array | None = None,
) -> Parts:
    """The plan's space and scan, with empty shortlists. Scans of wide rows take `live` slots."""
    if run.plan.route is Route.KDTREE:
        return _on_kdtree(as_points(source), linkage, masses, run)
    hints = not run.plan.approximate and can_approximate(source, linkage)
    run.job.progress.forecast = Forecast(run.plan.after_scan, exactness.hint() * hints)
    lists = new_shortlists(np.arange(len(source)), run.sizes.list_length, live)
    if run.plan.space is SpaceKind.SUMS:
        sums = new_sums(as_points(source), linkage, masses)
        return Parts(lists, sums, InvertedScan(lists, sums, source.width, run))
    if run.plan.route in (Route.GEMM, Route.CELLS):
        moments = new_moments(points := as_points(source), linkage, masses)
        if run.plan.approximate:
            return Parts(lists, moments, CellScan(points, lists, moments, run))
        return Parts(
            lists, moments, GemmScan(points, lists, moments, run, backend.gemm if backend else None)
        )
    tiles = tiles_of(source, run.plan.tiling, run.job)
    members = new_members(tiles, linkage, masses, run.sizes.memos)
    scan: MemberScan = PairScan(tiles, lists, members, run)
    if isinstance(backend, PairBackend):
        scan = backend.pairs(scan, as_points(source), linkage, lists, members, run)
    return Parts(lists, members, scan, scan.matrix)


def _on_matrix(source: Source, linkage: Linkage, masses: Array, run: Run) -> Joins:
    n, tiling = len(source), run.plan.tiling
    if run.plan.route is Route.MATRIX:
        way_out = f"Use a sample, or {option('linkage', 'average')}, which needs no matrix."
        require_pairs_fit(n, f"With this input, {linkage.name} linkage", way_out)
    if tiling is Tiling.NUMPY:
        cells = source.condensed(run.job)
    elif tiling is Tiling.COLUMNS:
        cells = matrix.distances(as_points(source))
    else:
        cells = condensed.between_points(tiles_of(source, tiling, run.job), n, run)
    if run.plan.algorithm is Algorithm.PRIM:
        return prim.on_matrix(cells, n, run.job)
    if linkage.weighed:
        matrix.weigh(cells, linkage.code, masses)
    return matrix.agglomerate(cells, linkage, masses, run)


def _on_listed(pairs: Pairs, linkage: Linkage, weights: Array, run: Run) -> Joins:
    n = len(pairs)
    if run.plan.algorithm is Algorithm.KRUSKAL:
        joins = spanning.span(pairs.listed, n, pairs.unlisted)
    else:
        graph = adjacency.new_graph(pairs.listed, pairs.unlisted, linkage, weights)
        joins = greedy.agglomerate(graph, run.sizes, run.job)
    # All that is left ties at infinity, so row 0 takes in the other clusters' first rows.
    kruskal.spanning(joins, roots := np.arange(n, dtype=np.int32))
    firsts = np.flatnonzero(roots == np.arange(n))[1:].astype(np.int32)
    return joins.followed_by(Joins(0 * firsts, firsts, np.full(len(firsts), np.inf)))


def _on_kdtree(points: Points, linkage: Linkage, masses: Array, run: Run) -> Parts:
    n = len(points)
    tree = nodes.build(points.values(), np.arange(n, dtype=np.int32), n, run)
    # Slots follow the tree's order, so that neighbours in space are neighbours in memory.
    order = tree.slots.copy()
    tree.slots[:] = np.arange(n)
    points = points.take(order)
    if masses[0].min() < masses[0].max() or masses[1].any():
        masses = masses.take(order, axis=1)
    lists = new_shortlists(order, run.sizes.list_length)
    moments = new_moments(points, linkage, masses)
    if run.plan.space is SpaceKind.MOMENTS:
        return Parts(lists, moments, KdTreeScan(tree, lists, moments, moments, run))
    tiles = tiles_of(points, run.plan.tiling, run.job)
    members = new_members(tiles, linkage, masses, memos=0)
    space = new_bounded(points, members, moments)
    among = functools.partial(condensed.between_clusters, tiles, members, run=run)
    return Parts(lists, space, KdTreeScan(tree, lists, space, moments, run), among)
