"""The scan for moments in many dimensions: float32 matrix products propose, float64 decides.

Each product is lowered by its worst rounding error, so lists receive true lower bounds. Where
those hide a cluster's nearest, it is scanned again with float64 values for all that could win.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from agglo.core.job import Job, spans
from agglo.core.records import Array, Joins, Points
from agglo.engines.compiled import add_unordered, implements, inline, kernel, on_stack, signed
from agglo.engines.lists import DEAD, NONE, Shortlists, certain_nearest, clear_lists, restart
from agglo.engines.scans import absorb_one, refill_one
from agglo.engines.scans.select import RUN, Across, each_pair_of_blocks, look_across, offer_line
from agglo.engines.spaces.moments import Moments, from_moments
from agglo.engines.tiles.gram import typical_row
from agglo.rules import linkages, metrics
from agglo.rules.linkages import mass_of

SIDE = 1024
SPREAD, NORM = 3, 4
"""Rows of `Centroids.facts`, after the three of the masses."""


class Centroids(NamedTuple):
    """The live clusters, packed into the first `filled[0]` places."""

    rounded: Array
    """(centroid - centre) * scale, in float32."""
    facts: Array
    slots: Array
    places: Array
    filled: Array
    centre: Array
    scale: float
    trust: float
    """The part of a squared norm that is left after allowing for rounding."""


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
            np.empty((5, n)),
            slots,
            np.argsort(slots).astype(np.int32),
            np.array([n]),
            typical_row(points),
            scale=2.0**40 / points.reach,
            # Rounding the coordinates costs up to 4 units in the last place, and the sum one for
            # each column; the rest is to spare.
            trust=1 - math.expm1((width + 8) * 2.0**-24),
        )
        job.each(lambda part: _write(self.index, moments, slots[part]), spans(n, 4096))

    def start(self) -> None:
        index, lists, moments = self.index, self._lists, self._moments

        def select(dots: Array, down: slice, across: slice) -> None:
            places = self._ungrouped[down]
            both_ways = down != across
            _select(
                index, lists, moments, None, self._ungrouped, places, across.start, dots, both_ways
            )

        n = len(index.slots)
        each_pair_of_blocks(
            self._job,
            n,
            min(SIDE, n // 4 + 64),
            lambda i, j: index.rounded[i] @ index.rounded[j].T,
            select,
        )
        self._settle(self._ungrouped, self._ungrouped)

    def absorb(self, joins: Joins) -> None:
        _remove(self.index, joins.high)
        changed = np.unique(joins.low[self._lists.versions[joins.low] != DEAD])
        self._job.each(
            lambda part: _write(self.index, self._moments, changed[part]), spans(len(changed), 1024)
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
                _select(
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


@inline
def _write_one(index: Centroids, moments: Moments, slot: int) -> None:
    place = index.places[slot]
    row, factor, offset = (
        moments.rows[slot],
        moments.factors[slot],
        moments.offsets[moments.homes[slot]],
    )
    rounded, norm, reach = index.rounded[place], 0.0, 0.0
    for k in range(len(row)):
        value = ((row[k] * factor - index.centre[k]) + offset[k]) * index.scale
        rounded[k] = value
        norm = add_unordered(norm, value * value)
        reach = add_unordered(reach, (offset[k] * index.scale) ** 2)
    # The last two terms allow for cancellation in adding the offset, and for underflow.
    index.facts[NORM, place] = norm * index.trust - reach * 2.0**-78 - len(row) * 2.0**-100
    index.facts[SPREAD, place] = moments.spreads[slot]
    for k in range(SPREAD):
        index.facts[k, place] = moments.masses[k, slot]


@inline
def _remove_one(index: Centroids, slot: int) -> None:
    index.filled[0] -= 1
    place, last = index.places[slot], index.filled[0]
    target, source = index.rounded[place], index.rounded[last]
    for k in range(len(target)):
        target[k] = source[k]
    for k in range(len(index.facts)):
        index.facts[k, place] = index.facts[k, last]
    index.slots[place] = index.slots[last]
    index.places[index.slots[last]] = place


@kernel
def _write(index: Centroids, moments: Moments, slots: Array) -> None:
    for i in range(len(slots)):
        _write_one(index, moments, signed(slots[i]))


@kernel
def _remove(index: Centroids, slots: Array) -> None:
    for i in range(len(slots)):
        _remove_one(index, signed(slots[i]))


@kernel
def _settle(lists: Shortlists, moments: Moments, clusters: Array) -> None:
    for i in range(len(clusters)):
        certain_nearest(lists, moments, signed(clusters[i]))


@inline
def _bounds_under(
    rule: int, formula: int, index: Centroids, place: int, start: int, dots: Array, line: Array
) -> None:
    facts, unscale = index.facts, index.scale**-2
    own, spread, norm = mass_of(facts, place), facts[SPREAD, place], facts[NORM, place]
    weights, pairs, inner = facts[0, start:], facts[1, start:], facts[2, start:]
    spreads, norms = facts[SPREAD, start:], facts[NORM, start:]
    for j in range(len(line)):
        gap = max(norm + norms[j] - 2.0 * dots[j], 0.0) * unscale
        other = (weights[j], pairs[j], inner[j])
        line[j] = from_moments(rule, formula, gap + (spread + spreads[j]), own, other)


@inline
def _bounds(
    index: Centroids, moments: Moments, place: int, start: int, dots: Array, line: Array
) -> None:
    """Lower bounds from dot products. Each branch has constant codes, and so a vector loop."""
    cosine = moments.formula == metrics.COSINE
    ward, group, plain = (
        signed(linkages.WARD),
        signed(linkages.GROUP_AVERAGE),
        signed(linkages.AVERAGE),
    )
    squared, halved = signed(metrics.SQUARED), signed(metrics.COSINE)
    if moments.rule == ward:
        _bounds_under(ward, squared, index, place, start, dots, line)
    elif moments.rule == group and cosine:
        _bounds_under(group, halved, index, place, start, dots, line)
    elif moments.rule == group:
        _bounds_under(group, squared, index, place, start, dots, line)
    elif cosine:
        _bounds_under(plain, halved, index, place, start, dots, line)
    else:
        _bounds_under(plain, squared, index, place, start, dots, line)


@kernel
def _select(
    index: Centroids,
    lists: Shortlists,
    moments: Moments,
    space: Moments | None,
    groups: Array,
    places: Array,
    start: int,
    dots: Array,
    both_ways: bool,
) -> None:
    scratch, values = (
        (on_stack(RUN, np.int32), on_stack(RUN, np.float64)),
        on_stack(RUN, np.float64),
    )
    for at in range(0, dots.shape[1], RUN):
        line = values[: min(RUN, dots.shape[1] - at)]
        slots = index.slots[start + at : start + at + len(line)]
        across = look_across(lists, groups, slots, both_ways, scratch)
        for i in range(len(places)):
            place = signed(places[i])
            cluster = signed(index.slots[place])
            _bounds(index, moments, place, start + at, dots[i, at:], line)
            offer_line(lists, space, cluster, groups[cluster], line, across, False)


@implements(absorb_one, Centroids)
def _absorb_one(index: Centroids, moments: Moments, a: int, b: int) -> None:
    _remove_one(index, b)
    _write_one(index, moments, a)


@implements(refill_one, Centroids)
def _refill_one(index: Centroids, lists: Shortlists, moments: Moments, cluster: int) -> None:
    columns, place, count = index.rounded.T, signed(index.places[cluster]), index.filled[0]
    sums, values, limits = (
        on_stack(RUN, np.float32),
        on_stack(RUN, np.float64),
        on_stack(RUN, np.float64),
    )
    for j in range(RUN):
        limits[j] = -1.0
    restart(lists, cluster, np.inf, NONE)
    for start in range(0, count, RUN):
        slots = index.slots[start : min(start + RUN, count)]
        dots, line = sums[: len(slots)], values[: len(slots)]
        for j in range(len(dots)):
            dots[j] = 0
        for k in range(len(columns)):
            x, y = columns[k, place], columns[k, start:]
            for j in range(len(dots)):
                dots[j] += x * y[j]
        _bounds(index, moments, place, start, dots, line)
        offer_line(lists, moments, cluster, cluster, line, Across(slots, slots, limits), False)
