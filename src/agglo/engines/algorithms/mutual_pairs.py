"""Merging all mutual nearest clusters at once, on all threads. It suits reducible linkages.

No two such pairs share a cluster, and each merged list is derived from the state before any of
them. So the result is the same on any number of threads. A round looks at every live cluster,
which pays only while many merge: `nn_chain` finishes the tree.
"""

from collections.abc import Callable

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.job import Job, spans
from agglo.engines.algorithms.resuming import replay
from agglo.engines.run import Run
from agglo.engines.scans import Scan
from agglo.engines.shortlists.inheritance import inherit
from agglo.engines.shortlists.lists import (
    DEAD,
    NONE,
    Shortlists,
    live_slots,
    offer,
    precedes,
    record_merge,
)
from agglo.engines.shortlists.settling import LISTS_PER_TASK, settle
from agglo.engines.spaces import Space, moments
from agglo.jit.kernels import kernel, signed

WORTH_A_ROUND = 1 / 48
"""The share of the live clusters that a round must merge, or else find in need of a scan."""


def merge_all(
    lists: Shortlists,
    space: Space,
    scan: Scan,
    run: Run,
    joins: Joins,
    merged: int,
    few: int,
    done: Callable[[int], None],
) -> int:
    """Go on from so many joins while rounds pay, and over `few` clusters are left.

    `done` is told the number of joins between rounds, and the scan has absorbed them in the end.
    """
    live, scanned_at = live_slots(lists), merged
    lightest, nearest = float(space.masses[0].min()), np.empty(len(lists.counts), np.int32)
    while len(live) > max(few, run.sizes.round_clusters):
        nearest[live] = settle(lists, space, live, run.job)
        if run.plan.approximate:
            _offer_back(lists, live, nearest)
        theirs = nearest[live]
        pending, low = live[theirs == NONE], live[(live < theirs) & (nearest[theirs] == live)]
        made = joins.take(slice(merged, merged + len(low)))
        made.low[:], made.high[:], made.values[:] = low, nearest[low], lists.values[low, 0]
        _merge(lists, space, lightest, made, run.job)
        merged, least = merged + len(low), WORTH_A_ROUND * len(live)
        live = live[lists.versions[live] != DEAD]
        if len(low) < least:
            if len(pending) < least:
                break
            scan.absorb(joins.take(slice(scanned_at, merged)))
            scanned_at = merged
            scan.refill(pending)
        done(merged)
    scan.absorb(joins.take(slice(scanned_at, merged)))
    return merged


def _merge(lists: Shortlists, space: Space, lightest: float, pairs: Joins, job: Job) -> None:
    parts = [pairs.take(part) for part in spans(len(pairs.low), LISTS_PER_TASK // 2)]
    job.each(lambda part: _inherit(lists, space, lightest, part), parts)
    if isinstance(space, moments.Moments):
        moments.join_pairs(space, parts, job)
    else:
        for part in parts:
            replay(space, part)
    _record(lists, pairs)


@kernel
def _offer_back(lists: Shortlists, live: Array, nearest: Array) -> None:
    """An approximate scan may find a pair from one side only. Tell the other side of it."""
    for i in range(len(live)):
        cluster = signed(live[i])
        other, value = signed(nearest[cluster]), lists.values[cluster, 0]
        if other != NONE and precedes(lists, value, cluster, other, 0):
            offer(lists, other, cluster, value, lists.versions[cluster])
            nearest[other] = cluster


@kernel
def _inherit(lists: Shortlists, space: Space, lightest: float, pairs: Joins) -> None:
    for i in range(len(pairs.low)):
        a, b = signed(pairs.low[i]), signed(pairs.high[i])
        inherit(lists, space, lightest, a, b, pairs.values[i])


@kernel
def _record(lists: Shortlists, pairs: Joins) -> None:
    for i in range(len(pairs.low)):
        record_merge(lists, signed(pairs.low[i]), signed(pairs.high[i]))
