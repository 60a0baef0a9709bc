"""The scan for members: tiles of point pairs, folded by cluster. Its values are exact."""

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.forecast import FIRST_SCAN, RESCAN
from agglo.core.runtime.job import spans
from agglo.core.union_find import find
from agglo.distances import Tiling
from agglo.distances.tiles import Tiles
from agglo.engines.run import Run
from agglo.engines.scans import condensed
from agglo.engines.scans.select import (
    RUN,
    BlockPairs,
    each_tile,
    first_scan_batches,
    look_across,
    offer_line,
)
from agglo.engines.shortlists.lists import Shortlists, clear_lists, live_slots
from agglo.engines.spaces.members import END, NO_MEMO, Members, fold_by_owner, fold_line, from_total
from agglo.jit.kernels import kernel, on_stack, signed
from agglo.rules import linkages

TOTALS_PER_TASK = 1 << 20


class PairScan:
    local = False

    def __init__(self, tiles: Tiles, lists: Shortlists, members: Members, run: Run) -> None:
        self._tiles, self._lists, self._members = tiles, lists, members
        self._run, self._job, self._sizes = run, run.job, run.sizes
        self._points = np.arange(len(lists.counts), dtype=np.int32)

    def start(self) -> None:
        points, side = self._points, self._sizes.tile_side
        blocks = spans(len(points), side)
        pairs = BlockPairs(len(blocks))

        def measure(i: int, j: int) -> Array:
            return self._tiles.tile(points[blocks[i]], blocks[j])

        def select(tile: Array, i: int, j: int) -> None:
            down, across = points[blocks[i]], points[blocks[j]]
            select_exact(self._lists, self._members, points, down, across, tile, i != j, True)

        batches = first_scan_batches(self._run, self._lists, side, len(pairs), "here")
        each_tile(self._job, pairs, batches, measure, select, FIRST_SCAN)

    def nearest(self, count: int) -> None:
        self.start()

    def absorb(self, joins: Joins) -> None:
        """The members already know."""

    def refill(self, pending: Array) -> None:
        self._hand_out_memos(pending)
        # A cluster with a memo is left out of the count: its scan makes the next ones cheap.
        plain = pending[self._members.memo_rows[pending] == NO_MEMO]
        share = self._members.counts[plain].sum() / len(self._points)
        if share > self._sizes.full_rescan_share and self._run.plan.tiling is not Tiling.GIVEN:
            self._rescan_all()
        else:
            self.rescan(pending)

    def rescan(self, pending: Array) -> None:
        """Measure these clusters' points against all others. No other list is touched."""
        members, job = self._members, self._job
        live = live_slots(self._lists)
        owners = np.empty(len(self._points), np.int32)
        _number_owners(self._lists.parents, live, owners)
        clear_lists(self._lists, pending)
        pending = np.sort(pending)
        most = min(max(8, TOTALS_PER_TASK // len(live)), 128)
        rows = int(members.unseen_counts[pending].sum())
        # The shares are the same on any number of threads, and with them the rounding of tiles.
        tasks = spans(len(pending), min(most, max(4, (len(pending) + 1) // 2)))
        stage = RESCAN if rows * len(owners) > 1 << 28 else ""
        job.each(lambda part: self._scan_clusters(pending[part], live, owners), tasks, stage)

    def refill_outside(self, pending: Array, groups: Array, caps: Array) -> None:
        clear_lists(self._lists, pending)
        side = self._sizes.tile_side

        def work(part: slice) -> None:
            for span in spans(len(self._points), 2 * side):
                self._job.check()
                tile = self._tiles.tile(pending[part], span)
                down, across = pending[part], self._points[span]
                select_exact(self._lists, self._members, groups, down, across, tile, False, True)

        self._job.each(work, spans(len(pending), side // 2), RESCAN)

    def matrix(self, clusters: Array) -> Array:
        return condensed.between_clusters(self._tiles, self._members, clusters, self._run)

    def _rescan_all(self) -> None:
        """Renew every list. Each pair is measured once, for both of its clusters."""
        members, live = self._members, live_slots(self._lists)
        order, owners = condensed.grouped(members, live)
        grouping = self._tiles.reordered(order), members.largest, members.parts[order], owners
        runs = condensed.whole_clusters(owners, self._sizes.tile_side)
        blocks = [slice(owners[run.start], owners[run.stop - 1] + 1) for run in runs]

        def measure(i: int, j: int) -> Array:
            down, across = live[blocks[i]], live[blocks[j]]
            totals, starts = np.zeros((len(down), len(across))), np.empty(len(live), np.int64)
            starts[blocks[i]] = np.arange(len(down)) * len(across) - blocks[j].start
            condensed.fold_runs(*grouping, starts, totals.reshape(-1), self._run, runs[i], runs[j])
            return totals + totals.T if i == j else totals

        def select(totals: Array, i: int, j: int) -> None:
            down, across = live[blocks[i]], live[blocks[j]]
            select_exact(self._lists, members, self._points, down, across, totals, i != j, False)

        clear_lists(self._lists, live)
        pairs = BlockPairs(len(runs))
        each_tile(self._job, pairs, [range(len(pairs))], measure, select, RESCAN)

    def _hand_out_memos(self, pending: Array) -> None:
        """Let the largest clusters that have been scanned hold the memos."""
        members, least = self._members, self._sizes.memo_members
        asking = pending[
            (members.counts[pending] >= least) & (members.memo_rows[pending] == NO_MEMO)
        ]
        if not len(asking):
            return
        rivals = np.concatenate([np.flatnonzero(members.memo_rows != NO_MEMO), asking])
        rivals = rivals[np.argsort(-members.counts[rivals], kind="stable")]
        winners, losers = np.split(rivals, [len(members.memos)])
        members.memo_rows[losers] = NO_MEMO
        members.unseen[losers] = members.heads[losers]
        members.unseen_counts[losers] = members.counts[losers]
        newcomers = winners[members.memo_rows[winners] == NO_MEMO]
        free = np.setdiff1d(np.arange(len(members.memos)), members.memo_rows[winners])
        members.memo_rows[newcomers] = free[: len(newcomers)]
        members.memos[free[: len(newcomers)]] = 0

    def _scan_clusters(self, clusters: Array, live: Array, owners: Array) -> None:
        members, side = self._members, self._sizes.tile_side
        count = int(members.unseen_counts[clusters].sum())
        rows, places = np.empty(count, np.int32), np.empty(count, np.int32)
        _take_unseen(members, clusters, rows, places)
        totals = np.zeros((len(clusters), len(live)))
        height = max(min(count, side // 2), len(clusters))
        for span in spans(len(owners), self._sizes.rescan_cells // height):
            folded = np.zeros((len(clusters), span.stop - span.start))
            for part in spans(count, side // 2):
                self._job.check()
                _fold_rows(
                    members, rows[part], places[part], self._tiles.tile(rows[part], span), folded
                )
            _fold_columns(members, clusters, span.start, folded, owners, totals)
        select_exact(self._lists, members, self._points, clusters, live, totals, False, False)


@kernel
def _number_owners(parents: Array, live: Array, owners: Array) -> None:
    for number in range(len(live)):
        owners[live[number]] = number
    for point in range(len(owners)):
        owners[point] = owners[find(parents, point)]


@kernel
def _take_unseen(members: Members, clusters: Array, rows: Array, places: Array) -> None:
    """List the members that no memo covers. Where there is one, it is about to cover them."""
    at = 0
    for place in range(len(clusters)):
        cluster = clusters[place]
        point = members.unseen[cluster]
        while point != END:
            rows[at], places[at] = point, place
            point = members.following[point]
            at += 1
        if members.memo_rows[cluster] != NO_MEMO:
            members.unseen[cluster], members.unseen_counts[cluster] = END, 0


@kernel
def _fold_rows(members: Members, rows: Array, places: Array, tile: Array, folded: Array) -> None:
    for i in range(len(rows)):
        fold_line(members.largest, folded[places[i]], members.parts[rows[i]], tile[i])


@kernel
def _fold_columns(
    members: Members, clusters: Array, start: int, folded: Array, owners: Array, totals: Array
) -> None:
    for place in range(len(clusters)):
        line, memo_row = folded[place], members.memo_rows[clusters[place]]
        if memo_row != NO_MEMO:
            memo = members.memos[memo_row][start : start + len(line)]
            fold_line(members.largest, memo, 1.0, line)
            line = memo
        fold_by_owner(
            members.largest, totals[place], 0, owners[start:], members.parts[start:], line
        )


@kernel
def select_exact(
    lists: Shortlists,
    members: Members,
    groups: Array,
    clusters: Array,
    others: Array,
    totals: Array,
    both_ways: bool,
    are_points: bool,
) -> None:
    scratch = on_stack(RUN, np.int32), on_stack(RUN, np.float64)
    as_they_are = members.largest or (are_points and not linkages.is_weighed(members.rule))
    for at in range(0, len(others), RUN):
        across = look_across(lists, groups, others[at : at + RUN], both_ways, scratch)
        for i in range(len(clusters)):
            cluster, line = signed(clusters[i]), totals[i, at : at + RUN]
            if not as_they_are:
                for j in range(len(line)):
                    line[j] = from_total(members, cluster, signed(across.slots[j]), line[j])
            offer_line(lists, cluster, groups[cluster], line, across)
