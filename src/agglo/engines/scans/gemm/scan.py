"""The scan for moments in many dimensions: float32 matrix products propose, float64 decides.

Each product is lowered by its worst rounding error, so lists receive true lower bounds. Where
those hide a cluster's nearest, it is scanned again with float64 values for all that could win.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.job import spans
from agglo.distances.points import Points
from agglo.engines.plan import Algorithm
from agglo.engines.run import Run
from agglo.engines.scans.gemm import centroids, sieve
from agglo.engines.scans.gemm.axes import leading_axes
from agglo.engines.scans.gemm.centroids import Centroids
from agglo.engines.scans.gemm.local import LocalProducts
from agglo.engines.shortlists.lists import (
    DEAD,
    NONE,
    Shortlists,
    live_slots,
)
from agglo.engines.shortlists.settling import revalue, settle
from agglo.engines.spaces.moments import Moments
from agglo.jit.kernels import kernel, signed
from agglo.rules import linkages


class Products(Protocol):
    """Where the products are computed: here, or on a back end."""

    least_pairs: int
    """A rescan of fewer pairs is not worth sending there."""

    def first_scan(self, groups: Array) -> None:
        """Offer every point's list its lowest bounds."""

    def rescan(self, pending: Array, groups: Array) -> None:
        """Empty these clusters' lists, and offer them their lowest bounds to other groups."""


class GemmScan:
    local = False

    def __init__(
        self,
        points: Points,
        lists: Shortlists,
        moments: Moments,
        run: Run,
        remote: Callable[[Centroids, Shortlists, Moments, Run], Products] | None,
        cap: float = np.inf,
    ) -> None:
        """The cap is for `find_under_cap`."""
        run.job.use_blas()
        self._points, self._lists, self._moments = points, lists, moments
        self._run, self._job, self._cap = run, run.job, cap
        self._ungrouped = np.arange(len(points), dtype=np.int32)
        self._is_zero = (points.extras > 0) & (not linkages.is_weighed(moments.rule))
        """Under cosine such a row is 1 from every cluster, unless masses scale the value."""
        self._axes: Array | None = None
        self._here: LocalProducts | None = None
        here = self._indexed()
        self._there = remote(here.index, lists, moments, run) if remote else None

    @property
    def index(self) -> Centroids:
        return self._indexed().index

    def start(self) -> None:
        if self._there is None:
            limits = np.where(self._is_zero[self.index.slots], 0, np.inf)
            self._indexed().first_scan(self._ungrouped, limits)
        else:
            self._there.first_scan(self._ungrouped)
        scanned = self._without_zero_rows(live_slots(self._lists), self._ungrouped)
        self._settle(scanned, self._ungrouped)
        if self._there is None and self._run.sizes.round_clusters:
            # Over half the merges now follow without a scan, and they need the memory.
            self._here = None

    def nearest(self, count: int) -> None:
        lists, points = self._lists, self._ungrouped
        (self._there or self._indexed()).first_scan(points)
        self._job.each(
            lambda part: _evaluate(lists, self._moments, points[part]), spans(len(points), 256)
        )
        if len(unsure := points[lists.counts < count]):
            self._indexed().rescan_exactly(unsure, points, count)

    def find_among_rest(self, points: Array) -> None:
        """In place of `start`: make each of these points' nearest among the others certain."""
        groups = np.zeros_like(self._ungrouped)
        groups[points] = 1
        self._indexed().scan_across(points, groups)
        self._settle(points, groups)

    def find_under_cap(self) -> None:
        """In place of `start`: list only bounds that are under the cap."""
        self._lists.values[:, 0] = self._cap
        self._indexed().first_scan(self._ungrouped, self._limit(self.index))

    def absorb(self, joins: Joins) -> None:
        if self._here is not None:
            centroids.remove(self.index, joins.high)
            changed = np.unique(joins.low[self._lists.versions[joins.low] != DEAD])
            self._each(changed, self._write, self.index)
            self._each(changed, sieve.encode, self.index)

    def refill(self, pending: Array) -> None:
        self.refill_outside(pending, self._ungrouped, None)

    def refill_outside(self, pending: Array, groups: Array, caps: Array | None) -> None:
        if len(pending := self._without_zero_rows(pending, groups)):
            there, pairs = self._there, len(pending) * int(self.index.filled[0])
            (there if there and pairs >= there.least_pairs else self._indexed()).rescan(
                pending, groups
            )
            self._settle(pending, groups)

    def tidy(self) -> int:
        return 1 + (1 << 28) // int(self.index.filled[0] * (8 + self.index.rounded.shape[1]))

    def _indexed(self) -> LocalProducts:
        """The live clusters are indexed if they are not yet."""
        if self._here is None:
            run, live = self._run, live_slots(self._lists)
            # The heap scans one cluster at a time, which reads the index by columns.
            by_columns = run.plan.algorithm is Algorithm.HEAP
            index = centroids.new_centroids(self._points, live, "F" if by_columns else "C")
            self._each(index.slots, self._write, index)
            if sieve.line_for(self._points.width, run.sizes):
                if self._axes is None:
                    self._axes = leading_axes(index.rounded, run.sizes, self._limit(index))
                index = sieve.with_codes(index, self._axes, run.sizes)
                self._each(index.slots, sieve.encode, index)
            self._here = LocalProducts(index, self._lists, self._moments, run)
        return self._here

    def _without_zero_rows(self, pending: Array, groups: Array) -> Array:
        """Those tie with all clusters, so they list the first one without a scan."""
        lists = self._lists
        is_zero = self._is_zero[pending] & (lists.versions[pending] == 0)
        if len(zero := pending[is_zero]):
            live = live_slots(lists)
            second = live[np.argmax(groups[live] != groups[live[0]])]
            nearest = np.where(groups[zero] == groups[live[0]], second, live[0])
            lists.others[zero, 0], lists.others[zero, 1] = nearest, nearest + 1
            lists.values[zero, :2], lists.counts[zero] = 1, 1
            lists.stamps[zero, 0] = lists.versions[nearest]
        return np.asarray(pending[~is_zero])

    def _limit(self, index: Centroids) -> float:
        return float(centroids.limit_of(self._moments.formula, index.scale, self._cap))

    def _write(self, index: Centroids, slots: Array) -> None:
        centroids.write(index, self._moments, slots)

    def _each(
        self, slots: Array, work: Callable[[Centroids, Array], None], index: Centroids
    ) -> None:
        self._job.each(lambda part: work(index, slots[part]), spans(len(slots), 512))

    def _settle(self, clusters: Array, groups: Array) -> None:
        """Compute values until each cluster's nearest is certain."""
        nearest = settle(self._lists, self._moments, clusters, self._job)
        if len(unsure := clusters[nearest == NONE]):
            self._indexed().rescan_exactly(unsure, groups)


@kernel
def _evaluate(lists: Shortlists, moments: Moments, points: Array) -> None:
    for i in range(len(points)):
        revalue(lists, moments, signed(points[i]), False)
