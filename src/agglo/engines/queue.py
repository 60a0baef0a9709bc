"""The engine for centroid, median and group-average, which must merge strictly in order.

A merged cluster can be nearer to a third than either parent was, so it is scanned when it is born.
That makes the younger cluster of each pair answer for the pair, and leaves older lists true as
they stand. A heap holds the front of every list.
"""

from typing import Any

import numpy as np

from agglo.core.job import Job
from agglo.core.records import Array, Joins
from agglo.engines.compiled import inline, kernel, signed
from agglo.engines.lists import NONE, Shortlists, certain_nearest, record_merge
from agglo.engines.scans import MomentScan, absorb_one, refill_one
from agglo.engines.spaces import join
from agglo.engines.spaces.moments import Moments
from agglo.rules import linkages
from agglo.rules.ties import key

Entry = tuple[int, int, int]
"""A tie key; the pair's two first rows; the slot and its version. Two to an integer."""
LOW_HALF = (1 << 32) - 1


def agglomerate(lists: Shortlists, moments: Moments, scan: MomentScan, job: Job) -> Joins:
    """The joins between slots, in merge order."""
    n = len(lists.counts)
    joins, heap = Joins.empty(n - 1), np.empty((n, 3), np.int64)
    scan.start()
    merged, size = 0, 0
    while merged < n - 1:
        scans = scan.tidy()
        merged, size = _merge(lists, moments, scan.index, heap, size, joins, merged, scans)
        job.progress.report("Merging", merged, n - 1)
    return joins


@inline
def _entry(lists: Shortlists, cluster: int) -> Entry:
    a = signed(lists.first_rows[cluster])
    b = signed(lists.first_rows[lists.others[cluster, 0]])
    rows = int(min(a, b) << 32 | max(a, b))
    return key(lists.values[cluster, 0]), rows, cluster << 32 | lists.versions[cluster]


@inline
def _get(heap: Array, at: int) -> Entry:
    return heap[at, 0], heap[at, 1], heap[at, 2]


@inline
def _put(heap: Array, at: int, entry: Entry) -> None:
    heap[at, 0], heap[at, 1], heap[at, 2] = entry


@inline
def _sink(heap: Array, size: int, at: int, entry: Entry) -> None:
    """Put the entry in this place of the heap, or as far below as it belongs."""
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and _get(heap, child + 1) < _get(heap, child):
            child += 1
        if not _get(heap, child) < entry:
            break
        _put(heap, at, _get(heap, child))
        at = child
    _put(heap, at, entry)


@kernel
def _merge(
    lists: Shortlists,
    moments: Moments,
    index: Any,
    heap: Array,
    size: int,
    joins: Joins,
    merged: int,
    scans: int,
) -> tuple[int, int]:
    """Merge until so many scans are spent. Returns the number merged, and the heap's size."""
    top = signed(0)
    if size == 0:
        size = len(lists.counts)
        for cluster in range(size - 1, -1, -1):
            _sink(heap, size, cluster, _entry(lists, cluster))
    while scans and merged < len(joins.low):
        entry = _get(heap, top)
        a = entry[2] >> 32
        if entry[2] & LOW_HALF != lists.versions[a]:
            size -= 1
            _sink(heap, size, top, _get(heap, size))
            continue
        b = certain_nearest(lists, moments, a)
        if not entry < _entry(lists, a):
            if b != NONE:
                value = lists.values[a, 0]
                if lists.first_rows[b] < lists.first_rows[a]:
                    a, b = b, a
                joins.low[merged], joins.high[merged], joins.values[merged] = a, b, value
                merged += 1
                join(moments, a, b, value)
                linkages.join_masses(moments.masses, a, b, value)
                record_merge(lists, a, b)
                absorb_one(index, moments, a, b)
            refill_one(index, lists, moments, a)
            scans -= 1
        _sink(heap, size, top, _entry(lists, a))
    return merged, size
