"""What comes back from elsewhere: candidates for the shortlists."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.engines.compiled import kernel, signed
from agglo.engines.lists import BOUND, NONE, Shortlists, new_shortlists, offer

AT_HOME = 1 << 26
"""A scan of fewer pairs than this is done before it would have arrived anywhere."""


class Candidates(NamedTuple):
    clusters: Array
    others: Array
    values: Array


def floors_of(lists: Shortlists, clusters: Array) -> Array:
    return np.asarray(lists.values[clusters, lists.counts[clusters]])


def scratch_lists(
    first_rows: Array, length: int, clusters: Array, floors: Array | float
) -> Shortlists:
    """Lists in which only these clusters' rows are ever touched, and take nothing over a floor."""
    n = len(first_rows)
    others, values, stamps = (np.empty((n, length + 1), kind) for kind in ("i4", "f8", "i4"))
    lists = new_shortlists(first_rows, 0)._replace(others=others, values=values, stamps=stamps)
    lists.values[clusters, 0], lists.others[clusters, 0] = floors, NONE
    return lists


def listed_by(lists: Shortlists, clusters: Array) -> Candidates:
    """By first rows. A floor that is a candidate comes too, and so sets the floor where it goes."""
    others = lists.others[clusters]
    real = (np.arange(others.shape[1]) <= lists.counts[clusters, None]) & (others != NONE)
    rows = lists.first_rows
    return Candidates(
        rows[clusters].repeat(real.sum(axis=1)), rows[others[real]], lists.values[clusters][real]
    )


@kernel
def offer_all(lists: Shortlists, found: Candidates, exact: bool) -> None:
    for i in range(len(found.values)):
        other = signed(found.others[i])
        stamp = lists.versions[other] if exact else BOUND
        offer(lists, signed(found.clusters[i]), other, found.values[i], stamp)
