"""Shortlists: each cluster's nearest candidates, and a floor under everything else.

A cluster lives in the slot of its first row. Its list is sorted by (tie key, first row) and ends
with the floor. An entry may be a mere lower bound, or name a cluster that has since merged; values
are only computed when they reach the front. What always holds is that the value to any live
cluster is no lower than the floor, or than some entry that leads to that cluster.
"""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.core.union_find import find
from agglo.engines.spaces import Space, value_between
from agglo.jit.kernels import inline, prefetch, signed, unsigned
from agglo.rules.ties import ceiling, key

NONE = -1
"""No cluster. In a floor, it stands for a first row after all others."""
BOUND = -1
"""The stamp of an entry that is only a lower bound."""
DEAD = -2
"""The version of a slot whose cluster has merged into another."""


class Shortlists(NamedTuple):
    others: Array
    values: Array
    stamps: Array
    """The version of the other cluster for which the value is exact."""
    counts: Array
    """The number of entries, which is also the place of the floor."""
    first_rows: Array
    parents: Array
    """Leads from a slot to the cluster that holds it now."""
    versions: Array
    """Counts the merges that each slot has taken in."""


def new_shortlists(first_rows: Array, length: int, live: Array | None = None) -> Shortlists:
    """If only some slots are `live`, the rest are dead from the start."""
    n = len(first_rows)
    shape, versions = (n, length + 1), np.full(n, DEAD, np.int32)
    versions[slice(None) if live is None else live] = 0
    return Shortlists(
        others=np.full(shape, NONE, np.int32),
        values=np.full(shape, np.inf),
        stamps=np.empty(shape, np.int32),
        counts=np.zeros(n, np.uint32),
        first_rows=np.append(first_rows, np.iinfo(np.int32).max).astype(np.int32),
        parents=np.arange(n, dtype=np.uint32),
        versions=versions,
    )


def live_slots(lists: Shortlists) -> Array:
    return np.flatnonzero(lists.versions != DEAD).astype(np.int32)


def clear_lists(lists: Shortlists, clusters: Array) -> None:
    """Make these lists ready for a scan."""
    lists.counts[clusters] = 0
    lists.values[clusters, 0], lists.others[clusters, 0] = np.inf, NONE


@inline
def restart(lists: Shortlists, cluster: int, floor: float, floor_slot: int) -> None:
    lists.counts[cluster] = 0
    lists.values[cluster, 0], lists.others[cluster, 0] = floor, floor_slot


@inline
def floor_of(lists: Shortlists, cluster: int) -> float:
    floor: float = lists.values[cluster, lists.counts[cluster]]
    return floor


@inline
def listed(lists: Shortlists, cluster: int, at: int) -> int:
    return signed(unsigned(lists.others[cluster, at]))


@inline
def prefetch_list(lists: Shortlists, cluster: int, room: int) -> None:
    start = cluster * lists.others.shape[1]
    prefetch(lists.counts, cluster)
    for at in range(start, start + room + 8, 8):
        prefetch(lists.values, at)
        prefetch(lists.others, at)
        prefetch(lists.stamps, at)


@inline
def precedes(lists: Shortlists, value: float, other: int, cluster: int, at: int) -> bool:
    """Whether a value to another cluster comes before this place in the cluster's list."""
    new, old = key(value), key(lists.values[cluster, at])
    if new != old:
        return bool(new < old)
    return bool(lists.first_rows[other] < lists.first_rows[lists.others[cluster, at]])


@inline
def _move(lists: Shortlists, cluster: int, source: int, target: int) -> None:
    lists.others[cluster, target] = lists.others[cluster, source]
    lists.values[cluster, target] = lists.values[cluster, source]
    lists.stamps[cluster, target] = lists.stamps[cluster, source]


@inline
def offer(lists: Shortlists, cluster: int, other: int, value: float, stamp: int) -> None:
    offer_within(lists, lists.others.shape[1] - 1, cluster, other, value, stamp)


@inline
def offer_within(
    lists: Shortlists, room: int, cluster: int, other: int, value: float, stamp: int
) -> None:
    """List a candidate that is under the floor. Without room, the last becomes the floor."""
    at = signed(lists.counts[cluster])
    if not precedes(lists, value, other, cluster, at):
        return
    if at < room:
        lists.counts[cluster] += 1
        _move(lists, cluster, at, at + 1)
    clearly = ceiling(value)
    while at > 0 and lists.values[cluster, at - 1] > clearly:
        _move(lists, cluster, at - 1, at)
        at -= 1
    while at > 0 and precedes(lists, value, other, cluster, at - 1):
        _move(lists, cluster, at - 1, at)
        at -= 1
    lists.others[cluster, at], lists.values[cluster, at] = other, value
    lists.stamps[cluster, at] = stamp


@inline
def offer_bound(
    lists: Shortlists, space: Space, cluster: int, other: int, bound: float, depth: int
) -> None:
    """List a lower bound, or the true value where it might be among the first `depth`."""
    stamp = BOUND
    if precedes(lists, bound, other, cluster, min(depth - 1, signed(lists.counts[cluster]))):
        bound, stamp = value_between(space, cluster, other), lists.versions[other]
    offer(lists, cluster, other, bound, stamp)


@inline
def lower_floor(lists: Shortlists, cluster: int, floor: float, floor_slot: int) -> None:
    """The entries above the new floor go."""
    at = signed(lists.counts[cluster])
    while at > 0 and precedes(lists, floor, floor_slot, cluster, at - 1):
        at -= 1
    lists.counts[cluster] = at
    lists.values[cluster, at], lists.others[cluster, at] = floor, floor_slot


@inline
def strike_group(lists: Shortlists, point: int, groups: Array) -> None:
    """Remove the entries of the point's own group."""
    count, kept = signed(lists.counts[point]), 0
    for at in range(count):
        _move(lists, point, at, kept)
        kept += groups[listed(lists, point, kept)] != groups[point]
    _move(lists, point, count, kept)
    lists.counts[point] = kept


@inline
def _strike(lists: Shortlists, cluster: int, other: int) -> None:
    """Remove the entries that lead to the other cluster."""
    count, kept = signed(lists.counts[cluster]), 0
    for at in range(count):
        _move(lists, cluster, at, kept)
        kept += find(lists.parents, listed(lists, cluster, kept)) != other
    _move(lists, cluster, count, kept)
    lists.counts[cluster] = kept


@inline
def certain_nearest(lists: Shortlists, space: Space, cluster: int) -> int:
    """The cluster's nearest neighbour, or NONE if something unlisted could be nearer."""
    while lists.counts[cluster] > 0:
        other = listed(lists, cluster, 0)
        if lists.stamps[cluster, 0] == lists.versions[other]:
            return other
        other = find(lists.parents, other)
        value = np.inf if other == cluster else value_between(space, cluster, other)
        if np.isnan(value):
            lists.counts[cluster] = 0
            break
        _strike(lists, cluster, other)
        if other != cluster:
            offer(lists, cluster, other, value, lists.versions[other])
    return NONE


@inline
def record_merge(lists: Shortlists, a: int, b: int) -> None:
    lists.parents[b] = a
    lists.versions[a] += 1
    lists.versions[b] = DEAD
