"""Clusters of sparse rows as sparse centroids, in one hash table of (cluster, column).

A value costs the shorter centroid's columns, and so does a merge: its entries move to the longer.
As in `moments`, a coordinate is some row's own, the anchor, plus an offset.
"""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.engines.spaces import effort, join, value_between
from agglo.engines.spaces.moments import from_moments
from agglo.jit.kernels import implements, inline, kernel, signed, subroutine
from agglo.rules import linkages, metrics
from agglo.rules.linkages import Linkage, mass_of

END = -1
LOOKUP_EFFORT = 40
ENTRY = np.dtype(
    [
        ("anchor", "f8"),
        ("drift", "f8"),
        ("weight", "f8"),
        ("column", "i4"),
        ("home", "i4"),
        ("following", "i4"),
        ("colliding", "i4"),
    ]
)
"""The rows of a cluster that have this column weigh `weight`, and sum to anchor x weight + drift.
`following` leads to the cluster's next entry, and `colliding` to the next in the same bucket. Each
stored cell of the input starts as one entry."""


class Sums(NamedTuple):
    rule: int
    masses: Array
    costly: bool
    formula: int
    bases: Array
    """Each centroid's squared norm plus its spread."""
    spreads: Array
    spreading: bool
    entries: Array
    buckets: Array
    homes: Array
    """The table knows a cluster by one of its rows, and so do the next two."""
    heads: Array
    counts: Array


def new_sums(points: Points, linkage: Linkage, masses: Array) -> Sums:
    rows, n = points.rows, len(points)
    starts, entries = rows.indptr.astype(np.int64), np.zeros(rows.nnz, ENTRY)
    counts = np.diff(starts)
    entries["anchor"], entries["column"] = rows.data, rows.indices
    entries["home"], entries["following"] = np.repeat(np.arange(n), counts), np.arange(rows.nnz) + 1
    entries["weight"] = np.repeat(masses[0], counts)
    entries["following"][starts[1:][counts > 0] - 1] = END
    sums = Sums(
        linkage.code,
        masses,
        False,
        points.formula,
        points.sparse_norms() + points.extras,
        points.extras.copy(),
        not linkage.euclidean,
        entries,
        np.full(1 << (2 * rows.nnz).bit_length(), END, np.int32),
        np.arange(n, dtype=np.int32),
        np.where(counts > 0, starts[:-1], END).astype(np.int32),
        counts,
    )
    _insert_all(sums)
    return sums


@inline
def _bucket(sums: Sums, home: int, column: int) -> int:
    mixed = (np.uint64(home) << np.uint64(32) | np.uint64(column)) * np.uint64(0x9E3779B97F4A7C15)
    return signed((mixed ^ mixed >> np.uint64(32)) & np.uint64(len(sums.buckets) - 1))


@inline
def _insert(sums: Sums, at: int) -> None:
    entry = sums.entries[at]
    bucket = _bucket(sums, signed(entry.home), signed(entry.column))
    entry.colliding, sums.buckets[bucket] = sums.buckets[bucket], at


@inline
def _delete(sums: Sums, at: int) -> None:
    entry = sums.entries[at]
    bucket = _bucket(sums, signed(entry.home), signed(entry.column))
    before = sums.buckets[bucket]
    if before == at:
        sums.buckets[bucket] = entry.colliding
        return
    while sums.entries[before].colliding != at:
        before = sums.entries[before].colliding
    sums.entries[before].colliding = entry.colliding


@inline
def _lookup(sums: Sums, home: int, column: int) -> int:
    at = signed(sums.buckets[_bucket(sums, home, column)])
    while at != END and (sums.entries[at].home != home or sums.entries[at].column != column):
        at = signed(sums.entries[at].colliding)
    return at


@kernel
def _insert_all(sums: Sums) -> None:
    for at in range(len(sums.entries)):
        _insert(sums, at)


@inline
def first_entry(sums: Sums, cluster: int) -> int:
    return signed(sums.heads[sums.homes[cluster]])


@inline
def _parts(sums: Sums, cluster: int, at: int) -> tuple[float, float]:
    """The coordinate is their sum. The first is the anchor itself, if all rows have the column."""
    entry, weight = sums.entries[at], sums.masses[0, cluster]
    return entry.anchor * (entry.weight / weight), entry.drift / weight


@inline
def entry_value(sums: Sums, cluster: int, at: int) -> float:
    anchor, offset = _parts(sums, cluster, at)
    return anchor + offset


@inline
def _longer_first(sums: Sums, a: int, b: int) -> tuple[int, int]:
    more = sums.counts[sums.homes[a]] - sums.counts[sums.homes[b]]
    return (a, b) if more > 0 or (more == 0 and a < b) else (b, a)


@subroutine
def _dot(sums: Sums, a: int, b: int) -> float:
    a, b = _longer_first(sums, a, b)
    total, at, home = 0.0, first_entry(sums, b), signed(sums.homes[a])
    while at != END:
        theirs = _lookup(sums, home, signed(sums.entries[at].column))
        if theirs != END:
            total += entry_value(sums, a, theirs) * entry_value(sums, b, at)
        at = signed(sums.entries[at].following)
    return total


@subroutine
def _squared_gap(sums: Sums, a: int, b: int) -> float:
    """By differences, which takes the columns of both."""
    total, entries = 0.0, sums.entries
    for own, other in ((min(a, b), max(a, b)), (max(a, b), min(a, b))):
        at = first_entry(sums, own)
        while at != END:
            theirs = _lookup(sums, signed(sums.homes[other]), signed(entries[at].column))
            if theirs == END:
                total += entry_value(sums, own, at) ** 2
            elif own < other:
                x, y = _parts(sums, own, at), _parts(sums, other, theirs)
                total += ((x[0] - y[0]) + (x[1] - y[1])) ** 2
            at = signed(entries[at].following)
    return total


@inline
def _squares(sums: Sums, a: int, b: int, dot: float) -> float:
    """The centroids' squared distance plus both spreads, given their dot product."""
    both: float = sums.bases[a] + sums.bases[b]
    if both - 2 * dot >= metrics.CANCELLED * both:
        return both - 2 * dot
    return float(_squared_gap(sums, a, b) + (sums.spreads[a] + sums.spreads[b]))


@inline
def from_dot(sums: Sums, a: int, b: int, dot: float) -> float:
    masses = mass_of(sums.masses, a), mass_of(sums.masses, b)
    return from_moments(sums.rule, sums.formula, _squares(sums, a, b, dot), *masses)


@implements(value_between, Sums)
def _value(sums: Sums, a: int, b: int) -> float:
    return from_dot(sums, a, b, _dot(sums, a, b))


@subroutine
def _add(sums: Sums, home: int, other: int) -> None:
    entries, at = sums.entries, signed(sums.heads[other])
    while at != END:
        entry = entries[at]
        following, ours = signed(entry.following), _lookup(sums, home, signed(entry.column))
        _delete(sums, at)
        if ours != END:
            own = entries[ours]
            own.drift += entry.drift + entry.weight * (entry.anchor - own.anchor)
            own.weight += entry.weight
        else:
            entry.home, entry.following, sums.heads[home] = home, sums.heads[home], at
            sums.counts[home] += 1
            _insert(sums, at)
        at = following


@implements(join, Sums)
def _join(sums: Sums, a: int, b: int, value: float) -> None:
    of_a, of_b = linkages.shares(sums.rule, sums.masses[0, a], sums.masses[0, b])
    bases, spreads, dot = sums.bases, sums.spreads, _dot(sums, a, b)
    if sums.spreading:
        gap = max(_squares(sums, a, b, dot) - (spreads[a] + spreads[b]), 0.0)
        spreads[a] = linkages.joint_spread(of_a, of_b, spreads[a], spreads[b], gap)
        # Under cosine all bases are 1, and stay exactly that.
        bases[a] = bases[a] if bases[a] == bases[b] else of_a * bases[a] + of_b * bases[b]
    else:
        bases[a] = max(of_a**2 * bases[a] + of_b**2 * bases[b] + 2 * of_a * of_b * dot, 0.0)
    longer, shorter = _longer_first(sums, a, b)
    _add(sums, signed(sums.homes[longer]), signed(sums.homes[shorter]))
    sums.homes[a] = sums.homes[longer]


@implements(effort, Sums)
def _effort(sums: Sums, a: int, b: int) -> int:
    return int(LOOKUP_EFFORT * min(sums.counts[sums.homes[a]], sums.counts[sums.homes[b]]))
