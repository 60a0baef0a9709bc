"""The scan for sparse centroids: an inverted index finds the clusters that share a column.

The value to a stranger, which shares none, follows from the two norms and weights alone. The
approximate scan reads only the heaviest postings of each column, as a search engine does.
"""

import threading
from typing import NamedTuple

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.forecast import FIRST_SCAN, RESCAN
from agglo.core.runtime.job import spans
from agglo.core.union_find import find
from agglo.engines.run import Run
from agglo.engines.shortlists.lists import (
    DEAD,
    NONE,
    Shortlists,
    floor_of,
    live_slots,
    lower_floor,
    offer,
    precedes,
    restart,
)
from agglo.engines.shortlists.settling import revalue
from agglo.engines.spaces.moments import from_moments
from agglo.engines.spaces.sums import END, Sums, entry_value, first_entry, from_dot
from agglo.jit.kernels import inline, kernel, signed
from agglo.rules import linkages, metrics
from agglo.rules.linkages import mass_of
from agglo.rules.ties import ceiling, key

STALE = 0.75
"""The index is built again once only this share of its clusters are left."""
FEW_STRANGERS = 256
LEAST_POSTINGS = 4
SLIGHTEST = 32
"""So many clusters of least bulk, such as an empty row, are measured like those that were met."""


class Postings(NamedTuple):
    """The clusters that were live when it was built, by place. Some have merged since."""

    starts: Array
    places: Array
    values: Array
    """For each column, the places of the centroids that have it, and their values there."""
    slots: Array
    owners: Array
    """The place of the cluster that holds each one now."""
    weights: Array
    """As they were then."""


class Tally(NamedTuple):
    """One thread's dot products with the cluster in hand, by place."""

    dots: Array
    is_met: Array
    met: Array


class InvertedScan:
    local = False

    def __init__(self, lists: Shortlists, sums: Sums, width: int, run: Run) -> None:
        self._lists, self._sums, self._width, self._run = lists, sums, width, run
        self._places = np.empty(len(lists.counts), np.uint32)
        self._least = np.inf
        """No live cluster's bulk is less, but for the slightest."""
        self._slightest = np.empty(0, np.int32)
        self._build()

    def start(self) -> None:
        self.nearest(1)

    def nearest(self, count: int) -> None:
        self._scan(live_slots(self._lists), self._lists.parents.view(np.int32), count, FIRST_SCAN)

    def absorb(self, joins: Joins) -> None:
        self._index.owners[self._places[joins.high]] = self._places[joins.low]
        self._live -= len(joins.low)
        self._note_bulks(np.union1d(self._slightest, joins.low))

    def refill(self, pending: Array) -> None:
        if self._live < STALE * len(self._index.slots):
            self._build()
        # A live cluster is its own parent, so the parents serve as groups of one.
        self._scan(pending, self._lists.parents.view(np.int32), 1, RESCAN * (len(pending) > 4096))

    def refill_outside(self, pending: Array, groups: Array, caps: Array) -> None:
        self._scan(pending, groups, 1, RESCAN)

    def _bulks(self, slots: Array) -> Array:
        """What makes a cluster far from strangers: its base, under Ward times its weight."""
        sums = self._sums
        return np.asarray(sums.bases[slots] * (1 if sums.spreading else sums.masses[0, slots]))

    def _note_bulks(self, slots: Array) -> None:
        slots = slots[self._lists.versions[slots] != DEAD]
        bulks = self._bulks(slots)
        if len(slots) > SLIGHTEST:
            self._least = min(self._least, np.partition(bulks, SLIGHTEST)[SLIGHTEST])
        self._slightest = slots[bulks < self._least]

    def _build(self) -> None:
        from scipy.sparse import csr_array

        sums, live, guesses = self._sums, live_slots(self._lists), self._run.plan.approximate
        if guesses:  # It looks at few strangers, so the nearest must come first.
            live = live[np.argsort(key(self._bulks(live)), kind="stable")]
        starts = np.append(0, np.cumsum(sums.counts[sums.homes[live]]))
        columns, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
        self._run.job.each(
            lambda part: _copy_out(sums, live[part], starts[part], columns, values),
            spans(len(live), 1 << 12),
        )
        found = csr_array((values, columns, starts), (len(live), self._width)).tocsc()
        if guesses:
            sizes = np.abs(found.data / np.abs(found.data).max(initial=1e-300)).astype(np.float32)
            codes = np.repeat(np.arange(self._width) << 32, np.diff(found.indptr))
            order = np.argsort(codes - sizes.view(np.int32), kind="stable")
            found.indices, found.data = found.indices[order], found.data[order]
        own = np.arange(len(live), dtype=np.uint32)
        postings = found.indptr.astype(np.int64), found.indices.astype(np.uint32), found.data
        self._index = Postings(*postings, live, own, sums.masses[0, live])
        self._places[live], self._live, self._least = own, len(live), np.inf
        self._note_bulks(live)
        self._tallies = threading.local()

    def _scan(self, pending: Array, groups: Array, depth: int, stage: str) -> None:
        index, own, run = self._index, self._tallies, self._run
        budget = run.sizes.postings if run.plan.approximate else 0
        fixed = (
            groups,
            depth,
            budget,
            self._places[self._slightest],
            self._least,
            index.weights.min(),
        )

        def work(part: slice) -> None:
            if not hasattr(own, "tally"):
                n = len(index.slots)
                own.tally = Tally(np.zeros(n), np.zeros(n, np.uint8), np.empty(n + 1, np.uint32))
            _scan(self._lists, self._sums, index, own.tally, pending[part], *fixed)

        run.job.each(work, spans(len(pending), min(len(pending) // 16 + 8, 256)), stage)


@kernel
def _copy_out(sums: Sums, clusters: Array, starts: Array, columns: Array, values: Array) -> None:
    for i in range(len(clusters)):
        cluster, done = signed(clusters[i]), starts[i]
        at = first_entry(sums, cluster)
        while at != END:
            columns[done], values[done] = sums.entries[at].column, entry_value(sums, cluster, at)
            at = signed(sums.entries[at].following)
            done += 1


@inline
def _add(tally: Tally, count: int, place: int, term: float) -> int:
    tally.met[count] = place
    count += 1 - signed(tally.is_met[place])
    tally.is_met[place] = 1
    tally.dots[place] += term
    return count


@inline
def _multiply(sums: Sums, index: Postings, tally: Tally, cluster: int, budget: int) -> int:
    """Returns how many places were met. A budget is shared out as the cluster's squares are."""
    at, count, norm = first_entry(sums, cluster), 0, sums.bases[cluster] - sums.spreads[cluster]
    while at != END:
        column, value = sums.entries[at].column, entry_value(sums, cluster, at)
        start, stop = index.starts[column], index.starts[column + 1]
        if budget and value * value < norm:
            stop = min(stop, start + LEAST_POSTINGS + int(budget * (value * value / norm)))
        elif budget:
            stop = min(stop, start + budget)
        places, values = index.places[start:stop], index.values[start:stop]
        for k in range(len(places)):
            count = _add(tally, count, places[k], value * values[k])
        at = signed(sums.entries[at].following)
    return count


@inline
def _hand_on(sums: Sums, index: Postings, tally: Tally, count: int) -> int:
    """Turn products with the indexed centroids into those with the clusters that hold them now."""
    for k in range(count):
        place = tally.met[k]
        tally.dots[place] *= index.weights[place]
    for k in range(count):
        place = tally.met[k]
        if index.owners[place] != place:
            count = _add(tally, count, find(index.owners, place), tally.dots[place])
    return count


@inline
def _offer_strangers(
    lists: Shortlists,
    sums: Sums,
    index: Postings,
    tally: Tally,
    groups: Array,
    cluster: int,
    bound: float,
    patience: int,
    depth: int,
) -> None:
    """In the order of their first rows, until the bound on all the rest reaches the floor.

    Once patience is spent and `depth` entries lie under the bound, that becomes the floor. At a
    depth of 0, any entry will do.
    """
    for place in range(len(index.slots)):
        other = signed(index.slots[place])
        if lists.versions[other] == DEAD or tally.is_met[place] or groups[other] == groups[cluster]:
            continue
        count = signed(lists.counts[cluster])
        if not precedes(lists, bound, other, cluster, count):
            return
        if patience <= 0 and not depth:
            return
        if (
            patience <= 0
            and count >= depth
            and not precedes(lists, bound, other, cluster, depth - 1)
        ):
            lower_floor(lists, cluster, bound, other)
            return
        offer(lists, cluster, other, from_dot(sums, cluster, other, 0.0), lists.versions[other])
        patience -= 1


@inline
def _least_to_strangers(sums: Sums, cluster: int, least: float, lightest: float) -> float:
    """From the least bulk. Ward's value is monotone in the other's weight, so an end is least."""
    base, mass = sums.bases[cluster], mass_of(sums.masses, cluster)
    if sums.spreading:
        return from_moments(sums.rule, sums.formula, base + least, mass, mass)
    value = linkages.weighed(sums.rule, base + least / lightest, mass, (lightest, 0.0, 0.0))
    return float(min(value, 2 * mass[0] * base))


@kernel
def _scan(
    lists: Shortlists,
    sums: Sums,
    index: Postings,
    tally: Tally,
    clusters: Array,
    groups: Array,
    depth: int,
    budget: int,
    slightest: Array,
    least: float,
    lightest: float,
) -> None:
    for i in range(len(clusters)):
        cluster = signed(clusters[i])
        count = _multiply(sums, index, tally, cluster, budget)
        for place in slightest:
            count = _add(tally, count, place, 0.0)
        count = _hand_on(sums, index, tally, count)
        restart(lists, cluster, np.inf, NONE)
        base, limit, mass = sums.bases[cluster], np.inf, mass_of(sums.masses, cluster)
        for k in range(count):
            place = tally.met[k]
            if index.owners[place] != place:
                continue
            other = signed(index.slots[place])
            dot, both = tally.dots[place] / sums.masses[0, other], base + sums.bases[other]
            squares = (both - 2 * dot) - 2.0**-40 * both
            if linkages.weighed(sums.rule, squares, mass, mass_of(sums.masses, other)) > limit:
                continue
            if groups[other] != groups[cluster]:
                value = from_dot(sums, cluster, other, dot)
                offer(lists, cluster, other, value, lists.versions[other])
                limit = metrics.squares_within(sums.formula, ceiling(floor_of(lists, cluster)))
        bound = _least_to_strangers(sums, cluster, least, lightest)
        patience, sure = (FEW_STRANGERS, signed(0)) if budget else (FEW_STRANGERS + count, depth)
        _offer_strangers(lists, sums, index, tally, groups, cluster, bound, patience, sure)
        if budget:
            revalue(lists, sums, cluster, budget > 0)
        for k in range(count):
            tally.dots[tally.met[k]], tally.is_met[tally.met[k]] = 0.0, 0
