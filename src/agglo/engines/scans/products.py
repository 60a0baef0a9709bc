"""The scan for moments in many dimensions: float32 matrix products propose, float64 decides.

Each product is lowered by its worst rounding error, so lists receive true lower bounds. Where
those hide a cluster's nearest, it is scanned again with float64 values for all that could win.
"""

import math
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
from agglo.engines.scans.select import each_pair_of_blocks
from agglo.engines.spaces.moments import Moments
from agglo.engines.tiles.gram import typical_row

SIDE = 1024


class ProductScan:
    local = False

    def __init__(
        self, points: Points, lists: Shortlists, moments: Moments, job: Job, layout: Any = "C"
    ) -> None:
        """With layout "F", single clusters can be scanned as well."""
        job.use_blas()
        n, width = len(points), points.width
        self._lists, self._moments, self._job = lists, moments, job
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
        index, lists, moments, job = self.index, self._lists, self._moments, self._job
        places = self._ungrouped

        def select(dots: Array, down: slice, across: slice) -> None:
            both_ways = down != across
            select_bounds(
                index, lists, moments, None, places, places[down], across.start, dots, both_ways
            )

        side = min(SIDE, len(places) // 4 + 64)
        each_pair_of_blocks(
            job, lists, side, lambda i, j: index.rounded[i] @ index.rounded[j].T, select
        )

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
        self._scan(needy, groups, None)
        self._settle(needy, groups)

    def tidy(self) -> int:
        return 1 + (1 << 28) // int(self.index.filled[0] * (8 + self.index.rounded.shape[1]))

    def _settle(self, clusters: Array, groups: Array) -> None:
        lists, moments = self._lists, self._moments
        self._job.each(
            lambda part: _settle(lists, moments, clusters[part]), spans(len(clusters), 1024)
        )
        unsure = clusters[lists.counts[clusters] == 0]
        if len(unsure):
            self._scan(unsure, groups, moments)

    def _scan(self, needy: Array, groups: Array, space: Moments | None) -> None:
        index, job = self.index, self._job
        count = int(index.filled[0])
        clear_lists(self._lists, needy)

        def work(part: slice) -> None:
            places = index.places[needy[part]]
            rows = index.rounded[places]
            for span in spans(count, SIDE * SIDE // max(len(places), 64)):
                job.check()
                dots = rows @ index.rounded[span].T
                select_bounds(
                    index,
                    self._lists,
                    self._moments,
                    space,
                    groups,
                    places,
                    span.start,
                    dots,
                    False,
                )

        shared = len(needy) * count * (16 + index.rounded.shape[1]) > 1 << 23
        stage = "Checking neighbours" if len(needy) * count > 1 << 28 else ""
        job.each(work, job.shares(len(needy), SIDE if space is None else 64, shared), stage)


@kernel
def _settle(lists: Shortlists, moments: Moments, clusters: Array) -> None:
    for i in range(len(clusters)):
        certain_nearest(lists, moments, signed(clusters[i]))
