"""Scans fill shortlists. They are the only part of an engine that touches all the data."""

from typing import NamedTuple, Protocol, TypeAlias

from agglo.core.records import Array, Joins
from agglo.core.union_find import find
from agglo.engines.shortlists.lists import Shortlists
from agglo.engines.spaces.moments import Moments
from agglo.jit.kernels import generic, inline, signed

Index: TypeAlias = NamedTuple
"""A scan's arrays, in a tuple class for which `absorb_one` and `refill_one` have bodies."""


class Scan(Protocol):
    local: bool
    """Whether scanning one cluster costs far less than a pass over all the others."""

    def start(self) -> None:
        """Fill the empty list of every live cluster, so that its nearest is certain."""

    def nearest(self, count: int) -> None:
        """As `start`, so that this many are certain."""

    def absorb(self, joins: Joins) -> None:
        """Catch up with these merges."""

    def refill(self, pending: Array) -> None:
        """Fill these clusters' lists afresh, so that the nearest of each is certain."""

    def refill_outside(self, pending: Array, groups: Array, caps: Array) -> None:
        """As `refill`, with points of other groups only.

        What lies beyond the cap of a point's group may be left out, and a cap may be lowered to
        a value that has been found.
        """


class MemberScan(Scan, Protocol):
    def matrix(self, clusters: Array) -> Array:
        """The linkage values among these clusters, for the matrix algorithm to finish."""


class MomentScan(Scan, Protocol):
    """A scan that compiled code can also run, for one cluster at a time."""

    @property
    def index(self) -> Index: ...

    def tidy(self) -> int:
        """Rebuild the index if it needs it. Returns how many scans take about 100 ms."""


@generic
def absorb_one(index: Index, moments: Moments, a: int, b: int) -> None:
    """Catch up with the merge of b into a."""
    raise NotImplementedError


@inline
def absorb_each(
    index: Index, moments: Moments, parents: Array, joins: Joins, start: int, stop: int
) -> None:
    for step in range(start, stop):
        # If the union has merged again since, its moments are with the cluster that holds it.
        heir = find(parents, joins.low[step])
        absorb_one(index, moments, signed(heir), signed(joins.high[step]))


@generic
def refill_one(index: Index, lists: Shortlists, moments: Moments, cluster: int) -> None:
    """Fill one cluster's list afresh, so that its nearest is certain."""
    raise NotImplementedError
