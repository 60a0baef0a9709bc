"""Turning the bounds on many lists into values, on all threads. Each list changes by itself."""

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.engines.shortlists.lists import Shortlists, certain_nearest
from agglo.engines.spaces import Space
from agglo.jit.kernels import kernel, signed

LISTS_PER_TASK = 512


def settle(lists: Shortlists, space: Space, clusters: Array, job: Job) -> Array:
    """Each cluster's certain nearest neighbour, or NONE where its list has run out."""
    nearest = np.empty(len(clusters), np.int32)
    parts = spans(len(clusters), max(LISTS_PER_TASK, len(clusters) >> 8))
    job.each(lambda part: _settle(lists, space, clusters[part], nearest[part]), parts)
    return nearest


@kernel
def _settle(lists: Shortlists, space: Space, clusters: Array, nearest: Array) -> None:
    for i in range(len(clusters)):
        nearest[i] = certain_nearest(lists, space, signed(clusters[i]))
