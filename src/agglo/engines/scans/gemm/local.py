"""The GEMM scan's products, on this machine's threads."""

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.forecast import FIRST_SCAN, RESCAN
from agglo.core.runtime.job import even_spans, spans
from agglo.engines.run import Run
from agglo.engines.scans.gemm import bounds, centroids, sweep
from agglo.engines.scans.gemm.centroids import LIMIT, Centroids
from agglo.engines.scans.gemm.scratch import Scratch
from agglo.engines.scans.select import BlockPairs, each_tile, first_scan_batches
from agglo.engines.shortlists.lists import Shortlists, clear_lists
from agglo.engines.spaces.moments import Moments


class LocalProducts:
    def __init__(self, index: Centroids, lists: Shortlists, moments: Moments, run: Run) -> None:
        self.index, self._lists, self._moments, self._run = index, lists, moments, run
        self._sweep = sweep.Sweep(index, lists, moments, Scratch(), run.sizes)

    def first_scan(self, groups: Array, limit: Array | float = np.inf) -> None:
        """The limit may be one for each place."""
        self.index.terms[LIMIT] = limit
        self._scan_front(len(self.index.slots), groups, first=True)

    def rescan(self, pending: Array, groups: Array) -> None:
        self._bring_forward(pending)
        self._scan_front(len(pending), groups, first=False)

    def scan_across(self, pending: Array, groups: Array) -> None:
        """As `rescan`, for clusters that are all of one group."""
        self._bring_forward(pending)
        self._scan_front(len(pending), groups, first=False, inward=False)

    def rescan_exactly(self, pending: Array, groups: Array, depth: int = 1) -> None:
        """With float64 values for all that could be among the `depth` nearest."""
        index, lists, moments, job = self.index, self._lists, self._moments, self._run.job
        count = int(index.filled[0])
        self._bring_forward(pending)

        def work(down: slice) -> None:
            for across in spans(count, self._run.sizes.gemm_side**2 // 64):
                job.check()
                corner, dots = (down.start, across.start), self._sweep.products(down, across)
                bounds.offer_tile(index, lists, moments, moments, groups, corner, dots, (depth, 0))

        job.each(work, spans(len(pending), 64), RESCAN * (len(pending) * count > 1 << 26))

    def _bring_forward(self, pending: Array) -> None:
        """Into the first places, with empty lists."""
        index = self.index
        clear_lists(self._lists, pending)
        centroids.move(index, index.slots[np.sort(index.places[pending])], 0, 1)
        index.terms[LIMIT, : len(pending)] = np.inf

    def _scan_front(self, front: int, groups: Array, first: bool, inward: bool = True) -> None:
        """Scan the clusters in the first places. If `inward`, each pair of them too, once."""
        lists, run = self._lists, self._run
        count = int(self.index.filled[0])
        side = min(run.sizes.gemm_side, count // 4 + 64)
        blocks = even_spans(front, side)
        # Until a list has a floor, everything passes the sieve. So its first tile is narrow.
        opening = spans(min(front + side // 4, count), side, front) * (not inward)
        length = side * side // max(min(front, side), side // 16, 1)
        further = opening + spans(count, length, opening[0].stop if opening else front)
        pairs, blocks = BlockPairs(len(blocks), len(further)), blocks + further
        edges = [0, *(block.stop for block in blocks)]

        def measure(i: int, j: int) -> sweep.Found:
            return self._sweep.measure(groups, blocks[i], blocks[j], i < j < pairs.count)

        def select(found: sweep.Found, i: int, j: int) -> None:
            theirs = (
                sweep.room_after(pairs.met(edges, j, i), run.sizes) if i < j < pairs.count else 0
            )
            rooms = sweep.room_after(pairs.met(edges, i, j), run.sizes), theirs
            self._sweep.offer(found, groups, blocks[i], blocks[j], rooms)

        batches = first_scan_batches(run, lists, side, len(pairs), "here") if first else None
        stage = FIRST_SCAN if first else RESCAN * (front * count > 1 << 28)
        turns = range(0 if inward else pairs.inner, len(pairs))
        each_tile(run.job, pairs, batches or [turns], measure, select, stage)
