"""Turning the bounds on many lists into values, on all threads. Each list changes by itself."""

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.engines.shortlists.lists import NONE, Shortlists, certain_nearest, listed, offer, restart
from agglo.engines.spaces import Space, value_between
from agglo.jit.kernels import inline, kernel, on_stack, signed

LISTS_PER_TASK = 512


def settle(lists: Shortlists, space: Space, clusters: Array, job: Job) -> Array:
    """Each cluster's certain nearest neighbour, or NONE where its list has run out."""
    nearest = np.empty(len(clusters), np.int32)
    parts = spans(len(clusters), max(LISTS_PER_TASK, len(clusters) >> 8))
    job.each(lambda part: _settle(lists, space, clusters[part], nearest[part]), parts)
    return nearest


@inline
def revalue(lists: Shortlists, space: Space, cluster: int, is_guess: bool) -> None:
    """Give every entry its value. Those still under the floor stay, and are certain.

    A floor that is only a guess goes, and the cluster on it counts as an entry.
    """
    others, count = on_stack(256, np.int64), signed(lists.counts[cluster])
    floor, floor_slot = lists.values[cluster, count], signed(lists.others[cluster, count])
    if is_guess:
        count, floor, floor_slot = count + (floor_slot != NONE), np.inf, signed(NONE)
    for at in range(count):
        others[at] = listed(lists, cluster, at)
    restart(lists, cluster, floor, floor_slot)
    for at in range(count):
        other = others[at]
        offer(lists, cluster, other, value_between(space, cluster, other), lists.versions[other])


@kernel
def _settle(lists: Shortlists, space: Space, clusters: Array, nearest: Array) -> None:
    for i in range(len(clusters)):
        nearest[i] = certain_nearest(lists, space, signed(clusters[i]))
