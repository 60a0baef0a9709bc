"""Fills the shortlists from the cells. A floor is then a guess, but a value is still exact."""

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.forecast import FIRST_SCAN, RESCAN
from agglo.distances.points import Points
from agglo.engines.run import Run
from agglo.engines.scans.cells.index import GROUPING, CellIndex
from agglo.engines.scans.cells.panels import NOTHING, Rows
from agglo.engines.shortlists.lists import (
    DEAD,
    NONE,
    Shortlists,
    live_slots,
    offer_bound,
    restart,
)
from agglo.engines.spaces.moments import Moments, coordinate, divisor
from agglo.jit.kernels import kernel, signed
from agglo.rules import linkages, metrics

SHRINKAGE = 4
"""The cells are found afresh once the clusters are this many times fewer."""
LARGEST, LEAST_DIVISOR = 2.0**30, 1e-12
"""Coordinates and divisors are brought within these, so that no estimate overflows float32."""


class CellScan:
    local = False

    def __init__(self, points: Points, lists: Shortlists, moments: Moments, run: Run) -> None:
        self._lists, self._moments, self._run = lists, moments, run
        self._centre, self._scale = points.typical_row(), LARGEST / points.largest
        self._unit = linkages.divisor(moments.rule, (moments.masses[0].min(), 0, 0))
        """The largest divisor."""
        self._build()

    def start(self) -> None:
        self.nearest(1)

    def nearest(self, count: int) -> None:
        self._scan(live_slots(self._lists), None, count, FIRST_SCAN)

    def absorb(self, joins: Joins) -> None:
        self._live -= len(joins.low)
        if self._live * SHRINKAGE > self._built:
            self._index.remove(joins.high)
            self._index.rewrite(np.unique(joins.low[self._lists.versions[joins.low] != DEAD]))

    def refill(self, pending: Array) -> None:
        if self._live * SHRINKAGE <= self._built:
            self._build()
        self._scan(pending, None, 1, RESCAN * (len(pending) > 1 << 14))

    def refill_outside(self, pending: Array, groups: Array, caps: Array) -> None:
        self._index.regroup(groups)
        self._scan(pending, groups, 1, RESCAN)

    def _build(self) -> None:
        live, run = live_slots(self._lists), self._run
        self._live = self._built = len(live)
        vars(self).pop("_index", None)  # Or both would be in memory at once.
        self._index: CellIndex = CellIndex(
            self._read, live, run.sizes.cell, run.sizes, run.job, GROUPING
        )

    def _read(self, slots: Array) -> Rows:
        values = np.empty((len(slots), len(self._centre)), np.float32)
        spreads, divisors = np.empty((2, len(slots)), np.float32)
        rows = Rows(values, spreads, divisors, slots)
        _read(self._moments, self._centre, self._scale, self._unit, rows)
        return rows

    def _scan(self, pending: Array, groups: Array | None, depth: int, stage: str) -> None:
        lists, index, probes = self._lists, self._index, self._run.sizes.probes
        unscale = self._scale**-2 / self._unit

        def work(slots: Array) -> None:
            rows = self._read(slots)
            rows = rows if groups is None else rows._replace(groups=groups[slots])
            found, estimates = index.nearest(rows, lists.others.shape[1], probes, slots)
            _fill(lists, self._moments, slots, found, estimates, unscale, depth)

        self._run.job.each(work, index.tasks(pending), stage)
        if groups is None and len(lost := pending[lists.counts[pending] == 0]):
            # Merges have emptied all the cells around these. Fresh cells are never empty.
            self._build()
            self._scan(lost, None, depth, "")


@kernel
def _read(moments: Moments, centre: Array, scale: float, unit: float, rows: Rows) -> None:
    """The rows' groups say which clusters."""
    for i in range(len(rows.groups)):
        slot, values = signed(rows.groups[i]), rows.values[i]
        row, factor = moments.rows[slot], moments.factors[slot]
        offset = moments.offsets[moments.homes[slot]]
        for k in range(len(values)):
            values[k] = coordinate(row[k], factor, offset[k], centre[k]) * scale
        rows.spreads[i] = moments.spreads[slot] * scale**2
        rows.divisors[i] = max(divisor(moments, slot) / unit, LEAST_DIVISOR)


@kernel
def _fill(
    lists: Shortlists,
    moments: Moments,
    slots: Array,
    found: Array,
    estimates: Array,
    unscale: float,
    depth: int,
) -> None:
    """Estimates are taken for lower bounds, and the first `depth` entries get their values."""
    for i in range(len(slots)):
        slot = signed(slots[i])
        restart(lists, slot, np.inf, NONE)
        for at in range(found.shape[1]):
            if found[i, at] != NOTHING:
                squares = max(estimates[i, at], 0.0) * unscale
                bound = metrics.finish(moments.formula, squares, 0.0, 2.0)
                offer_bound(lists, moments, slot, signed(found[i, at]), bound, depth)
