"""The nearest-neighbour chain algorithm, for reducible linkages. It scans only when stuck.

A round follows chains of certain nearest neighbours. A chain ends in a mutual pair, which merges,
or at a cluster whose list has run out, which goes into the round's batch to be scanned. One chain,
the main one, is kept from round to round: it alone would finish the tree in 3n steps. The other
chains only fill the batch, and get effort in proportion to the merges of the round before. So a
hub or a long line of growing gaps costs what it changes, and not n for every merge.
"""

from typing import NamedTuple, cast

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.forecast import MERGING
from agglo.core.union_find import find
from agglo.engines.algorithms import mutual_pairs
from agglo.engines.algorithms.resuming import start_or_resume
from agglo.engines.plan import LONGEST_LIST
from agglo.engines.run import Run
from agglo.engines.scans import Index, MomentScan, Scan, absorb_each, refill_one
from agglo.engines.shortlists.inheritance import inherit
from agglo.engines.shortlists.lists import (
    DEAD,
    NONE,
    Shortlists,
    certain_nearest,
    live_slots,
    record_merge,
)
from agglo.engines.spaces import Space, effort, join
from agglo.engines.spaces.moments import Moments
from agglo.jit import policy
from agglo.jit.kernels import inline, kernel, signed
from agglo.rules import linkages

MAIN = np.iinfo(np.int64).max
"""The mark of the main chain."""
EFFORT_PER_ROUND = 1 << 26
"""About 100 ms, in the units of `spaces.effort`."""
STEP_EFFORT = 64
WORTH_WAITING, PRODUCTIVE = 256, 16
"""A batch of 256 clusters or more waits for its scan while a round makes a merge for every 16."""
FEW, ROUND_SECONDS = 16, 1e-4
"""A round that makes no more than so many merges is not worth its return to Python: this long."""
MERGED, DEPTH, MARK, FRONT, QUEUED = range(5)


class Chains(NamedTuple):
    stack: Array
    """The main chain, and above it the chain now being followed."""
    marks: Array
    """The last chain that each cluster was on."""
    ring: Array
    """Every live cluster, and some dead ones, waiting their turn to start a chain."""
    urgent: Array
    """Clusters that start chains ahead of the ring."""
    pending: Array
    """The clusters whose lists ran out in this round, and which wait for a scan."""
    tally: Array
    """Counters that outlast a round, at MERGED, DEPTH, MARK, FRONT and QUEUED."""
    lightest: float
    """The least weight of any row."""


def agglomerate(lists: Shortlists, space: Space, scan: Scan, run: Run, few: int) -> Joins:
    """Merge until one cluster is left, or about `few`, which the caller then finishes.

    The joins name slots, and children precede parents.
    """
    n, live = len(lists.counts), live_slots(lists)
    joins = Joins.empty(len(live) - 1 - few // 2)
    chains = Chains(
        stack=np.empty(len(live), np.uint32),
        marks=np.zeros(n, np.int64),
        ring=live.astype(np.uint32),
        urgent=np.empty(len(live) + LONGEST_LIST, np.uint32),
        pending=np.empty(len(live), np.int32),
        tally=np.array([0, 0, 0, 0, len(live)]),
        lightest=float(space.masses[0].min()),
    )
    state = [*lists, *chains[:-1], *joins]
    stage = MERGING if len(live) == n else f"{MERGING} {len(live)} of {n} slots"

    def done(merged: int) -> None:
        chains.tally[MERGED] = merged
        run.job.progress.report(MERGING, n - len(live) + merged, n - 1)
        run.checkpoint.offer(stage, state, merged)

    merged = start_or_resume(state, joins, space, scan, run, stage)
    if run.sizes.round_clusters and not chains.tally[DEPTH]:
        merged = mutual_pairs.merge_all(lists, space, scan, run, joins, merged, few, done)
    chains.tally[MERGED], scanned_at, recent, streak = merged, merged, n, 0
    while merged < len(joins.low) and len(live) - merged > few:
        credit = max(recent, merged - scanned_at)
        count = _round(lists, space, chains, joins, 256 + 64 * credit, 32 + 4 * credit)
        recent, merged = int(chains.tally[MERGED]) - merged, int(chains.tally[MERGED])
        # A scan costs less with every merge, so it waits while rounds still merge.
        is_due = scan.local or count < WORTH_WAITING or recent * PRODUCTIVE < count
        if count and is_due and merged < len(joins.low) and len(live) - merged > few:
            if count >= WORTH_WAITING and len(live) - merged <= run.sizes.early_handover * few:
                break
            scan.absorb(joins.take(slice(scanned_at, merged)))
            scanned_at = merged
            scan.refill(chains.pending[:count])
            streak = streak + 1 if recent <= FEW else 0
            if streak > run.sizes.small_rounds and scan.local and isinstance(space, Moments):
                _stay_compiled(cast(MomentScan, scan), lists, space, chains, joins, streak)
                merged = scanned_at = int(chains.tally[MERGED])
        done(merged)
    return joins.take(slice(merged))


def _stay_compiled(
    scan: MomentScan, lists: Shortlists, moments: Moments, chains: Chains, joins: Joins, streak: int
) -> None:
    """Where one cluster takes in row after row, scan without returning, if that pays to compile."""
    kind = f"ONE-CHAIN-{moments.rows.dtype.char}-{min(moments.rows.shape[1], 4)}"
    if policy.worth_compiling(kind, streak * ROUND_SECONDS, has_few_kernels=True):
        rounds = scan.tidy() // 4
        _rounds_with_scans(scan.index, lists, moments, chains, joins, rounds)
        scan.tidy()
        policy.count_compiled(kind)


@kernel
def _rounds_with_scans(
    index: Index, lists: Shortlists, moments: Moments, chains: Chains, joins: Joins, rounds: int
) -> None:
    for _ in range(rounds):
        before = chains.tally[MERGED]
        count = _round(lists, moments, chains, joins, signed(1), signed(1))
        absorb_each(index, moments, lists.parents, joins, before, chains.tally[MERGED])
        for i in range(count):
            refill_one(index, lists, moments, signed(chains.pending[i]))


@inline
def _next_in_ring(lists: Shortlists, chains: Chains) -> int:
    """The cluster whose turn it is, which goes to the back; or NONE if it has died."""
    tally, n = chains.tally, len(chains.ring)
    cluster: int = chains.ring[tally[FRONT]]
    back = tally[FRONT] + tally[QUEUED]
    tally[FRONT] = tally[FRONT] + 1 if tally[FRONT] + 1 < n else 0
    if lists.versions[cluster] == DEAD:
        tally[QUEUED] -= 1
        return NONE
    chains.ring[back if back < n else back - n] = cluster
    return cluster


@inline
def _merge(lists: Shortlists, space: Space, chains: Chains, joins: Joins, a: int, b: int) -> int:
    """Merge a with b, which is at the front of its list. Returns the slot that lives on."""
    value = lists.values[a, 0]
    if lists.first_rows[b] < lists.first_rows[a]:
        a, b = b, a
    step = chains.tally[MERGED]
    joins.low[step], joins.high[step], joins.values[step] = a, b, value
    chains.tally[MERGED] += 1
    inherit(lists, space, chains.lightest, a, b, value)
    join(space, a, b, value)
    linkages.join_masses(space.masses, a, b, value)
    record_merge(lists, a, b)
    chains.marks[a] = 0
    return a


@kernel
def _round(
    lists: Shortlists, space: Space, chains: Chains, joins: Joins, starts: int, batch: int
) -> int:
    """Follow up to `starts` chains, until the batch is full. Returns the number to be scanned."""
    stack, marks, tally = chains.stack, chains.marks, chains.tally
    mark, first_mark = MAIN, tally[MARK] + 1
    base, depth, turns = signed(0), tally[DEPTH], tally[QUEUED]
    pending, urgent, spent = signed(0), signed(0), signed(0)
    while pending < batch and spent < EFFORT_PER_ROUND and tally[MERGED] < len(joins.low):
        if depth == base:
            if urgent:
                urgent -= 1
                start = find(lists.parents, chains.urgent[urgent])
            elif turns and starts:
                start = _next_in_ring(lists, chains)
                turns -= 1
                starts -= start != NONE
            else:
                break
            if start == NONE or marks[start] >= first_mark:
                continue
            stack[depth], marks[start] = start, mark
            depth += 1
        tip = signed(stack[depth - 1])
        nearest = certain_nearest(lists, space, tip)
        spent += STEP_EFFORT + (0 if nearest == NONE else effort(space, tip, nearest))
        if nearest != NONE and marks[nearest] == mark:
            # The nearest is the one before the tip, unless rounding has closed a longer loop.
            # Values never rise along a chain, so even then those two are a closest pair.
            depth -= 2
            chains.urgent[urgent] = _merge(lists, space, chains, joins, signed(stack[depth]), tip)
            urgent += 1
        elif nearest != NONE and marks[nearest] < first_mark:
            stack[depth], marks[nearest] = nearest, mark
            depth += 1
        else:
            if nearest == NONE:
                chains.pending[pending] = tip
                pending += 1
            if mark == MAIN:
                base = depth
                # The cluster before the tip may be absorbing its neighbours one by one. Start
                # chains from its list, so that those are scanned in this same batch.
                before = stack[max(depth - 2, 0)]
                for at in range(lists.counts[before]):
                    chains.urgent[urgent] = lists.others[before, at]
                    urgent += 1
            tally[MARK] += 1
            mark, depth = tally[MARK], base
    tally[DEPTH] = depth if mark == MAIN else base
    return int(pending)
