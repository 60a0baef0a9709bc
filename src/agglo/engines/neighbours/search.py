"""Each row's k nearest, by the tie rule, among rows that differ."""

import contextlib
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.checkpoints import NO_CHECKPOINT
from agglo.core.runtime.forecast import FIRST_SCAN
from agglo.core.runtime.job import spans
from agglo.distances import Source
from agglo.distances.pairs import Pairs, as_pairs
from agglo.distances.points import as_points
from agglo.engines.plan import Route
from agglo.engines.run import Run
from agglo.engines.uncompiled import HandOver, has_doubtful_ties
from agglo.rules import linkages, neighbours
from agglo.rules.ties import ceiling, key

if TYPE_CHECKING:
    from agglo.engines.backends import Backend

SINGLE = linkages.LINKAGES["single"]
NONE = -1
SPARE = 8
"""Scans that list bounds take this many more than are needed, as the last may be out of order."""


class Neighbours(NamedTuple):
    others: Array
    """Each slot's nearest slots, the nearest first. NONE fills up a line that has too few."""
    rows: Array
    """Each slot's row. Slots may come in an order that keeps neighbours together in memory."""
    touching: Array
    """Whether each slot is at distance 0 from its nearest."""
    audited: float | None = None
    """After an approximate search, the share of a sample's neighbours that were right."""


def distinct_neighbours(
    source: Source, count: int | None, run: Run, backend: "Backend | None"
) -> tuple[Neighbours, Array]:
    """Among the first of each set of rows at distance 0; and that first row for every row."""
    source, firsts = source.squared_for(SINGLE), np.arange(len(source), dtype=np.int32)
    # With gaps, two rows that differ can both be at distance 0 from a third.
    has_gaps = source.traits.skips and np.isnan(as_points(source).rows).any()
    if has_gaps:
        cells = np.nan_to_num(as_points(source).rows + 0.0, nan=np.inf)
        _, first, copies = np.unique(cells, return_index=True, return_inverse=True, axis=0)
        firsts = first[copies.ravel()].astype(np.int32)
    elif run.plan.pools and run.plan.compiled:
        from agglo.engines.duplicates import first_copies

        firsts = first_copies(as_points(source))
    while True:
        distinct = np.flatnonzero(firsts == np.arange(len(firsts))).astype(np.int32)
        own = source if len(distinct) == len(firsts) else source.take(distinct)
        k = min(count or neighbours.usual_count(len(own)), len(own) - 1)
        found = _search(own, k, run, backend)
        found = found._replace(rows=distinct[found.rows])
        if has_gaps or not found.touching.any():
            return found, firsts
        # Under the tie rule, the nearest of a row at distance 0 is the first such row.
        rows, nearest = found.rows[found.touching], found.rows[found.others[found.touching, 0]]
        np.minimum.at(firsts, np.maximum(rows, nearest), np.minimum(rows, nearest))
        firsts, run = flattened(firsts), run._replace(checkpoint=NO_CHECKPOINT)


def flattened(parents: Array) -> Array:
    """Each item's root, where an item's parent never comes after it."""
    while not np.array_equal(parents, above := parents[parents]):
        parents = above
    return parents


def _search(source: Source, k: int, run: Run, backend: "Backend | None") -> Neighbours:
    n = len(source)
    if not k:
        return Neighbours(np.empty((1, 0), np.int32), np.zeros(1, int), np.zeros(1, bool))
    if source.traits.listed:
        others, nearest = _among_listed(as_pairs(source), k)
    elif run.plan.route is Route.SMALL or not run.plan.compiled or callable(source.metric):
        others, nearest = _by_blocks(source, k, run)
    else:
        from agglo.engines.assembly import new_scan

        length = k + SPARE * (run.plan.route in (Route.GEMM, Route.CELLS))
        sizes = run.sizes._replace(list_length=length, list_growth=1.3, memos=0)
        run = run._replace(plan=run.plan._replace(sizes=sizes))
        lists, _, scan, _ = new_scan(source, SINGLE, linkages.lone_masses(n, None), run, backend)
        scan.nearest(k)
        found = Neighbours(
            lists.others[:, :k].copy(), lists.first_rows[:n], lists.values[:, 0] == 0
        )
        if not run.plan.approximate:
            return found
        from agglo.engines.audit import neighbour_share

        return found._replace(audited=neighbour_share(as_points(source), found.others, run.job))
    return Neighbours(others, np.arange(n), nearest == 0)


def _by_blocks(source: Source, k: int, run: Run) -> tuple[Array, Array]:
    n = len(source)
    rows, others, nearest = np.arange(n), np.empty((n, k), np.int32), np.empty(n)

    def work(part: slice) -> None:
        tile = source.block(rows[part], rows)
        tile[np.arange(len(tile)), rows[part]] = np.nan  # It sorts last, and is under no limit.
        limits = ceiling(np.partition(tile, k - 1)[:, k - 1 : k])
        line, column = np.divmod(np.flatnonzero(tile <= limits), n)
        order = np.lexsort((key(tile[line, column]), line))
        column, firsts = column[order], np.searchsorted(line, np.arange(len(tile)))
        values = tile[line, column]
        others[part], nearest[part] = column[firsts[:, None] + np.arange(k)], values[firsts]
        within = line[1:] == line[:-1]
        doubts.append(has_doubtful_ties(values[1:][within], values[:-1][within]))

    doubts: list[bool] = []
    run.job.use_blas()
    # A user's function may expect one thread.
    with run.job.part(1) if callable(source.metric) else contextlib.nullcontext(run.job) as job:
        job.each(work, spans(n, max((1 << 19) // n, 1)), FIRST_SCAN)
    if any(doubts) and run.plan.route is not Route.SMALL and not run.plan.compiled:
        raise HandOver
    return others, nearest


def _among_listed(pairs: Pairs, k: int) -> tuple[Array, Array]:
    """Only a pair that is nearer than an unlisted one makes neighbours."""
    low, high, values = pairs.listed.take(key(pairs.listed.values) < key(pairs.unlisted))
    # Sorted pairs, and the later item's side first: each item then meets its others in order.
    items, theirs, keys = np.append(high, low), np.append(low, high), np.tile(key(values), 2)
    order = np.lexsort((keys, items))
    items, theirs, keys = items[order], theirs[order], keys[order]
    ranks = np.arange(len(items)) - np.searchsorted(items, np.arange(len(pairs)))[items]
    others, nearest = np.full((len(pairs), k), NONE, np.int32), np.ones(len(pairs))
    others[items[ranks < k], ranks[ranks < k]] = theirs[ranks < k]
    nearest[items[ranks == 0]] = keys[ranks == 0]
    return others, nearest
