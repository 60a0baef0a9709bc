"""The pairs scan on Dask. Any cluster may have points anywhere, so each worker gets all points.

After that only the clusters' membership goes out, and shortlists or the last small matrix return.
"""

import functools
import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from agglo.core.records import Array, Joins, condensed_starts
from agglo.core.runtime.forecast import FIRST_SCAN, RESCAN
from agglo.core.runtime.job import Job, spans
from agglo.distances import MEASURING
from agglo.distances.points import Points
from agglo.distances.tiles import Tiles
from agglo.distances.tiles.table import tiles_of
from agglo.engines.backends import candidates
from agglo.engines.backends.candidates import Candidates, floors_of, offer_all
from agglo.engines.backends.dask.workers import WHERE, Call, Held, Workers
from agglo.engines.plan import Plan
from agglo.engines.run import Run
from agglo.engines.scans import MemberScan, condensed
from agglo.engines.scans.pairs import PairScan, select_exact
from agglo.engines.scans.select import BlockPairs, first_scan_batches
from agglo.engines.shortlists.lists import Shortlists, clear_lists
from agglo.engines.spaces.members import Members, new_members
from agglo.rules.linkages import Linkage

MEMBERSHIP = ("masses", "heads", "following", "counts", "parts", "units", "spreads")
TASKS_PER_THREAD = 4


@dataclass
class Shared:
    """What stays on a worker. Whatever it caches there does not travel on with it."""

    arrays: dict[str, Array]
    plan: Plan
    linkage: Linkage
    points: Points | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, tuple(getattr(self, field.name) for field in fields(self))

    def __sizeof__(self) -> int:
        rows = np.empty(0) if self.points is None else self.points.rows
        size = rows.nbytes if isinstance(rows, np.ndarray) else 12 * rows.nnz
        return int(size + sum(array.nbytes for array in self.arrays.values()))

    @functools.cached_property
    def tiles(self) -> Tiles:
        assert self.points is not None
        with Job(1) as job:
            return tiles_of(self.points, self.plan.tiling, job)


class DaskPairScan:
    local = False

    def __init__(
        self,
        workers: Workers,
        here: MemberScan,
        points: Points,
        linkage: Linkage,
        lists: Shortlists,
        members: Members,
        run: Run,
    ) -> None:
        self._workers, self._here, self._run = workers, here, run
        self._lists = lists
        self._members = members
        self._points = np.arange(len(points), dtype="i4")
        self._about, masses = (run.plan, linkage), {"masses": members.masses.copy()}
        self._shared = Held(lambda: Shared(masses, run.plan, linkage, points))

    def nearest(self, count: int) -> None:
        self.start()

    def absorb(self, joins: Joins) -> None:
        self._here.absorb(joins)

    def start(self) -> None:
        run, n = self._run, len(self._points)
        blocks = spans(n, side := self._workers.block_side(n, run))
        pairs = BlockPairs(len(blocks))

        def call(turn: int) -> Call:
            down, across = (blocks[i] for i in pairs[turn])
            listing = np.union1d(self._points[down], self._points[across])
            return _between, self._shared, down, across, floors_of(self._lists, listing)

        for turns in first_scan_batches(run, self._lists, side, len(pairs), WHERE):
            self._workers.run(run.job, turns, call, self._take, FIRST_SCAN, len(pairs))

    def refill(self, pending: Array) -> None:
        if self._is_small(int(self._members.unseen_counts[pending].sum())):
            self._here.refill(pending)
            return
        arrays = {name: getattr(self._members, name) for name in MEMBERSHIP}
        self._rescan(
            pending, {**arrays, "versions": self._lists.versions, "parents": self._lists.parents}
        )

    def refill_outside(self, pending: Array, groups: Array, caps: Array) -> None:
        if self._is_small(len(pending)):
            self._here.refill_outside(pending, groups, caps)
        else:
            self._rescan(pending, {"groups": groups})

    def matrix(self, clusters: Array) -> Array:
        members = self._members
        order, owners = condensed.grouped(members, clusters)
        grouping = Held(
            lambda: Shared(
                {"order": order, "owners": owners, "parts": members.parts[order]}, *self._about
            )
        )
        size = len(order) // (4 * TASKS_PER_THREAD * self._workers.threads()) + 1
        runs, cells = condensed.whole_clusters(owners, size), np.empty(math.comb(len(clusters), 2))

        def take(_turn: int, result: tuple[int, Array]) -> None:
            cells[result[0] : result[0] + len(result[1])] = result[1]

        def call(turn: int) -> Call:
            return _totals, self._shared, grouping, runs[turn]

        self._workers.run(self._run.job, range(len(runs)), call, take, MEASURING)
        condensed.finish(members, clusters, cells)
        return cells

    def _rescan(self, pending: Array, arrays: dict[str, Array]) -> None:
        state = Held(lambda: Shared(arrays, *self._about))
        clear_lists(self._lists, pending)
        parts = spans(
            len(pending), len(pending) // (TASKS_PER_THREAD * self._workers.threads()) + 1
        )

        def call(turn: int) -> Call:
            return _refilled, self._shared, state, pending[parts[turn]].copy()

        self._workers.run(self._run.job, range(len(parts)), call, self._take, RESCAN)

    def _is_small(self, rows: int) -> bool:
        return rows * len(self._points) < self._run.sizes.remote_pairs

    def _take(self, _turn: int, found: Candidates) -> None:
        offer_all(self._lists, found, True)


def _lone_members(shared: Shared) -> Members:
    return new_members(shared.tiles, shared.linkage, np.array(shared.arrays["masses"]), 0)


def _between(shared: Shared, down: slice, across: slice, floors: Array) -> Candidates:
    """On a worker: every pair of two runs of points, for the lists of both."""
    tiles, members, sizes = shared.tiles, _lone_members(shared), shared.plan.sizes
    points = np.arange(len(members.parts), dtype=np.int32)
    listing = np.union1d(points[down], points[across])
    lists = candidates.scratch_lists(points, sizes.list_length, listing, floors)
    with Job(1) as job:
        job.use_blas()
        for rows in spans(down.stop, sizes.tile_side, down.start):
            for span in spans(across.stop, sizes.tile_side, max(across.start, rows.start)):
                tile = tiles.tile(points[rows], span)
                sides = points[rows], points[span]
                select_exact(lists, members, points, *sides, tile, rows != span, True)
    return candidates.listed_by(lists, listing)


def _refilled(shared: Shared, state: Shared, pending: Array) -> Candidates:
    """On a worker: the local scan, on a copy of the clusters."""
    arrays: dict[str, Any] = {name: np.array(array) for name, array in state.arrays.items()}
    pending = np.array(pending)
    members, length = _lone_members(shared), shared.plan.sizes.list_length
    lists = candidates.scratch_lists(np.arange(len(members.parts)), length, pending, np.inf)
    with Job(1) as job:
        job.use_blas()
        run = Run(shared.plan, job)
        if "groups" in arrays:
            scan = PairScan(shared.tiles, lists, members, run)
            scan.refill_outside(pending, arrays["groups"], np.empty(0))
        else:
            lists = lists._replace(versions=arrays.pop("versions"), parents=arrays.pop("parents"))
            arrays |= {"unseen": arrays["heads"].copy(), "unseen_counts": arrays["counts"].copy()}
            PairScan(shared.tiles, lists, members._replace(**arrays), run).rescan(pending)
    return candidates.listed_by(lists, pending)


def _totals(shared: Shared, grouping: Shared, part: slice) -> tuple[int, Array]:
    """On a worker: the condensed rows of a run of clusters, and where they start."""
    order, owners, parts = (np.array(grouping.arrays[key]) for key in ("order", "owners", "parts"))
    if grouping.points is None and shared.points is not None:
        grouping.points = shared.points.take(order)
    starts = condensed_starts(owners[-1] + 1)
    first = owners[part.start]
    last = owners[part.stop - 1]
    begin = int(starts[first] + first + 1)
    cells = np.zeros(starts[last] + len(starts) - begin)
    with Job(1) as job:
        job.use_blas()
        fixed = grouping.tiles, shared.linkage.largest, parts, owners, starts - begin, cells
        condensed.fold_runs(*fixed, Run(shared.plan, job), part, slice(part.start, len(order)))
    return begin, cells
