"""The plain records that cross layers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def condensed_starts(n: int) -> Array:
    """For i < j, pair (i, j) of n rows is at `starts[i] + j` in SciPy's condensed order."""
    rows = np.arange(n)
    return (rows * (2 * n - 3 - rows) >> 1) - 1


def store_strip(cells: Array, starts: Array, first: int, strip: Array) -> None:
    """Put in condensed order the values from a run of rows to all the rows after its first."""
    for i, start in enumerate(starts[first : first + len(strip)].tolist()):
        cells[start + first + i + 1 : start + len(starts)] = strip[i, i:]


def pair_codes(low: Array, high: Array) -> Array:
    """One number for each pair, which sorts as the pairs do."""
    return np.asarray(low.astype(np.int64) << 32 | high)


class Joins(NamedTuple):
    """Merges as engines make them: a row from each of the two clusters, and the linkage value.

    The rows are the clusters' first rows or, under single linkage, the closest point pair.
    """

    low: Array
    high: Array
    values: Array

    @classmethod
    def empty(cls, count: int) -> "Joins":
        return cls(np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count))

    @classmethod
    def of_copies(cls, firsts: Array) -> "Joins":
        """The merges at zero, given each row's first copy: that takes in the others, in order."""
        rows = np.flatnonzero(firsts != np.arange(len(firsts))).astype(np.int32)
        rows = rows[np.argsort(firsts[rows], kind="stable")]
        return cls(firsts[rows], rows, np.zeros(len(rows)))

    def take(self, which: Array | slice) -> "Joins":
        return Joins(self.low[which], self.high[which], self.values[which])

    def renamed(self, names: Array) -> "Joins":
        return Joins(names[self.low], names[self.high], self.values)

    def followed_by(self, *later: "Joins") -> "Joins":
        return Joins(*(np.concatenate(parts) for parts in zip(self, *later, strict=True)))


class Links(NamedTuple):
    """The pairs of leaves that may merge, each once and with the lower first."""

    low: Array
    high: Array
