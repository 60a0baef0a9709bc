"""Puts joins that were found in any order into the order of the greedy algorithm."""

from collections.abc import Callable

import numpy as np

from agglo.core.records import Array, Joins, pair_codes
from agglo.rules.ties import key


def sort_joins(joins: Joins) -> Joins:
    """By (key, lower row, higher row), which is all that a spanning tree's edges need."""
    return joins.take(_sorted_order(joins))


def greedy_order(joins: Joins, n: int, holding: Callable[..., None] | None = None) -> Joins:
    """As `sort_joins`, but no merge comes before its children, which must precede it here.

    A plain sort is wrong under ties: a merge can have the key of its child, and lower rows.
    `holding` may be `hold_back`, compiled.
    """
    order = _sorted_order(joins)
    count = len(order)
    latest, parents = np.full(n, -1, np.int32), np.full(count, -1, np.int32)
    (holding or hold_back)(joins.low, joins.high, order, latest, parents, np.ones(count, np.int8))
    return joins.take(order)


def _sorted_order(joins: Joins) -> Array:
    keys = key(joins.values)
    order = np.argsort(keys)
    # Sorting on three keys is slow, so only the runs of ties are sorted on their rows.
    keys = keys[order]
    same = keys[1:] == keys[:-1]
    places = np.flatnonzero(np.append(same, False) | np.append(False, same))
    tied = order[places]
    rows = pair_codes(joins.low[tied], joins.high[tied])
    by_rows = np.argsort(rows)
    order[places] = tied[by_rows[np.argsort(keys[places][by_rows], kind="stable")]]
    return order


def hold_back(
    low: Array, high: Array, order: Array, latest: Array, parents: Array, waits: Array
) -> None:
    """Reorder in place. A merge waits for its turn in the sort, and for each of its children.

    One whose turn has passed goes out right after its last child: all that remain sort later.
    """
    for merge in range(len(low)):
        for child in (latest[low[merge]], latest[high[merge]]):
            if child >= 0:
                parents[child] = merge
                waits[merge] += 1
        latest[low[merge]] = merge
    emitted = 0
    for turn in range(len(order)):
        merge = order[turn]
        while merge >= 0:
            waits[merge] -= 1
            if waits[merge] > 0:
                break
            order[emitted] = merge
            emitted += 1
            merge = parents[merge]
