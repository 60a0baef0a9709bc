"""The scan for moments in many dimensions: float32 matrix products propose, float64 decides.

Each product is lowered by its worst rounding error, so lists receive true lower bounds. Where
those hide a cluster's nearest, it is scanned again with float64 values for all that could win.
"""

import math
import threading
from typing import Any

import numpy as np

from agglo.core.job import Job, spans
from agglo.core.records import Array, Joins, Points
from agglo.engines.compiled import (
    kernel,
    signed,
)
from agglo.engines.lists import (
    DEAD,
    Shortlists,
    certain_nearest,
    clear_lists,
)
from agglo.engines.scans import centroids
from agglo.engines.scans.centroids import Centroids, select_bounds
from agglo.engines.scans.select import FIRST_SCAN, BlockPairs, each_tile, first_scan_batches
from agglo.engines.spaces.moments import Moments
from agglo.engines.tiles.gram import typical_row

SIDE = 1024
FIRST_ROOM, ROOM_GROWTH = 4, 1.3


def room_after(share: float, length: int) -> int:
    """In a list that has met this share of the clusters. Early candidates mostly lose."""
    return min(length, FIRST_ROOM + int(ROOM_GROWTH * length * share))


class ProductScan:
    local = False

    def __init__(
        self, points: Points, lists: Shortlists, moments: Moments, job: Job, layout: Any = "C"
    ) -> None:
        """With layout "F", single clusters can be scanned as well."""
        job.use_blas()
        n, width = len(points), points.width
        self._lists, self._moments, self._job = lists, moments, job
        self._tiles = threading.local()
        self._ungrouped = np.arange(n, dtype=np.int32)
        # In sorted input, every value would be the best so far and enter the list.
        slots = np.random.default_rng(0).permutation(self._ungrouped)
        self.index = Centroids(
            np.empty((n, width), np.float32, order=layout),
            np.empty(n),
            np.empty((2, n), np.float32),
            slots,
            np.argsort(slots).astype(np.int32),
            np.array([n]),
            typical_row(points),
            scale=2.0**40 / points.reach,
            unscale=(points.reach / 2.0**40) ** 2,
            # Rounding the coordinates costs up to 4 units in the last place, and the sum one for
            # each column; the rest is to spare.
            trust=1 - math.expm1((width + 8) * 2.0**-24),
        )
        job.each(lambda part: centroids.write(self.index, moments, slots[part]), spans(n, 4096))

    def start(self) -> None:
        self._first_scan()
        self._settle(self._ungrouped, self._ungrouped)

    def _first_scan(self) -> None:
        self._scan_front(len(self._ungrouped), self._ungrouped, first=True)

    def absorb(self, joins: Joins) -> None:
        centroids.remove(self.index, joins.high)
        changed = np.unique(joins.low[self._lists.versions[joins.low] != DEAD])
        self._job.each(
            lambda part: centroids.write(self.index, self._moments, changed[part]),
            spans(len(changed), 1024),
        )

    def refill(self, needy: Array) -> None:
        self.refill_outside(needy, self._ungrouped, None)

    def refill_outside(self, needy: Array, groups: Array, caps: Array | None) -> None:
        if len(needy):
            self._scan(needy, groups)
            self._settle(needy, groups)

    def tidy(self) -> int:
        return 1 + (1 << 28) // int(self.index.filled[0] * (8 + self.index.rounded.shape[1]))

    def _settle(self, clusters: Array, groups: Array) -> None:
        """Compute values until each cluster's nearest is certain."""
        lists, moments = self._lists, self._moments
        parts = spans(len(clusters), 256)
        self._job.each(lambda part: _settle(lists, moments, clusters[part]), parts)
        if len(unsure := clusters[lists.counts[clusters] == 0]):
            self._scan_carefully(unsure, groups)

    def _scan(self, needy: Array, groups: Array) -> None:
        clear_lists(self._lists, needy)
        centroids.bring_forward(self.index, np.sort(self.index.places[needy]))
        self._scan_front(len(needy), groups, first=False)

    def _scan_front(self, front: int, groups: Array, first: bool) -> None:
        """Scan the clusters in the first places. Among themselves, each pair is computed once."""
        index, lists, job = self.index, self._lists, self._job
        count, length = int(index.filled[0]), lists.others.shape[1] - 1
        side = min(SIDE, count // 4 + 64)
        blocks = spans(front, -(-front // math.ceil(front / side)))
        further = spans(count, side * side // max(min(front, side), side // 16, 1), front)
        pairs, blocks = BlockPairs(len(blocks), len(further)), blocks + further

        def room(i: int, j: int) -> int:
            """Once block i has met block j."""
            reach = abs(i - j)
            seen = blocks[min(i + reach, pairs.count - 1)].stop - blocks[max(i - reach, 0)].start
            seen = seen if j < pairs.count else blocks[j].stop
            return room_after(seen / count, length)

        def measure(i: int, j: int) -> Array:
            return self._products(index.rounded[blocks[i]], index.rounded[blocks[j]])

        def select(dots: Array, i: int, j: int) -> None:
            rooms = room(i, j), room(j, i) if i < j < pairs.count else 0
            places, start = self._ungrouped[blocks[i]], blocks[j].start
            select_bounds(index, lists, self._moments, None, groups, places, start, dots, *rooms)

        batches = first_scan_batches(job, lists, side, len(pairs)) if first else [range(len(pairs))]
        stage = FIRST_SCAN if first else "Checking neighbours" * (front * count > 1 << 28)
        each_tile(job, pairs, batches, measure, select, stage)

    def _products(self, rows: Array, columns: Array) -> Array:
        """In memory that this thread uses again: fresh pages for every tile are slow to come by."""
        size, own = len(rows) * len(columns), self._tiles.__dict__
        if len(own.get("cells", ())) < size:
            own["cells"] = np.empty(size, np.float32)
        return np.asarray(
            np.matmul(rows, columns.T, out=own["cells"][:size].reshape(len(rows), -1))
        )

    def _scan_carefully(self, needy: Array, groups: Array) -> None:
        """With float64 values for all that could be the nearest."""
        index, lists, moments, job = self.index, self._lists, self._moments, self._job
        count, length = int(index.filled[0]), lists.others.shape[1] - 1
        clear_lists(lists, needy)

        def work(part: slice) -> None:
            places = index.places[needy[part]]
            for span in spans(count, SIDE * SIDE // 64):
                job.check()
                dots = index.rounded[places] @ index.rounded[span].T
                select_bounds(
                    index, lists, moments, moments, groups, places, span.start, dots, length, 0
                )

        stage = "Checking neighbours" * (len(needy) * count > 1 << 26)
        job.each(work, spans(len(needy), 64), stage)


@kernel
def _settle(lists: Shortlists, moments: Moments, clusters: Array) -> None:
    for i in range(len(clusters)):
        certain_nearest(lists, moments, signed(clusters[i]))
