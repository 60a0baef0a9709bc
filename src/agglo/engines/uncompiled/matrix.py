"""`algorithms.matrix` in NumPy: the same arithmetic in the same order, and so the same bits."""

import math
import struct

import numpy as np

from agglo.core.records import Array, Joins, condensed_starts
from agglo.core.runtime.forecast import MERGING
from agglo.core.runtime.job import Job
from agglo.engines.uncompiled import HandOver
from agglo.rules import linkages, ties
from agglo.rules.linkages import Linkage, mass_of

LOOKS = 40
"""Searching more rows than this for each merge, it would be slower than compiling."""
_AS_FLOAT, _AS_BITS = struct.Struct("d"), struct.Struct("q")


class Condensed:
    """The values among the live clusters. Each has a bound under its values to later ones.

    A cluster's place is its rank among them. Under graph linkage a cell is minus a weight.
    """

    def __init__(self, cells: Array, linkage: Linkage, masses: Array) -> None:
        n = masses.shape[1]
        self._cells, self._linkage, self._masses = cells, linkage, masses
        self._starts = (condensed_starts(n) + np.arange(n) + 1).tolist()
        self._live, self._columns = np.arange(n), condensed_starts(n) + 1
        """Cell (i, j) is `cells[j - 1:][columns[i]]`."""
        self._bounds = np.append(np.minimum.reduceat(cells, self._starts[:-1]), np.inf)
        self.looks = 0

    def closest(self) -> tuple[int, int, float]:
        """The places of the pair that the tie rule names, and its value."""
        bounds = self._bounds
        while (least := bounds[bounds.argmin()]) < math.inf:
            top = self._top(least)
            row = self._live[a := int((bounds <= top).argmax())]
            line = self._row(row)
            bounds[a] = line[line.argmin()]
            self.looks += 1
            if bounds[a] <= top:
                at = int((line <= top).argmax())
                return a, int(self._live.searchsorted(row + 1 + at)), line[at]
        return 0, 1, math.inf

    def slots(self, a: int, b: int) -> tuple[int, int]:
        return self._live[a], self._live[b]

    def is_in_doubt(self, value: float) -> bool:
        """Whether the value is on the edge between two keys, and some other all but equals it."""
        if not _is_at_edge(self._ranked(value)):
            return False
        top = value + abs(value) * 2.0**-30
        rows = self._live[self._bounds <= top]
        return sum(int(np.sum(self._row(row) <= top)) for row in rows) > 1

    def merge(self, a: int, b: int, ab: float) -> None:
        masses, rule = self._masses, (self._linkage.code, self._linkage.beta)
        to_a, to_b = self._line(a), self._line(b)
        three = mass_of(masses, a), mass_of(masses, b), mass_of(masses, slice(None))
        merged = linkages.updated(*rule, to_a, to_b, ab, *three)
        merged[b] = np.inf
        linkages.join_masses(masses, a, b, ab)
        live, bounds, slot = self._live, self._bounds, self._live[a]
        self._cells[live[b] - 1 :][self._columns[:b]] = np.inf
        self._cells[slot - 1 :][self._columns[:a]] = merged[:a]
        self._row(slot)[live[a + 1 :] - (slot + 1)] = later = merged[a + 1 :]
        np.minimum(bounds[:a], merged[:a], out=bounds[:a])
        bounds[a] = later[later.argmin()]
        self._live, self._columns = _without(live, b), _without(self._columns, b)
        self._bounds, self._masses = _without(bounds, b), _without(masses, b)

    def _row(self, row: int) -> Array:
        start = self._starts[row]
        return self._cells[start : start + len(self._starts) - 1 - row]

    def _line(self, place: int) -> Array:
        """From this cluster to each live one."""
        slot, line = self._live[place], np.empty(len(self._live))
        self._cells[slot - 1 :].take(self._columns[:place], out=line[:place], mode="clip")
        later = self._live[place + 1 :] - (slot + 1)
        self._row(slot).take(later, out=line[place + 1 :], mode="clip")
        line[place] = 0
        return line

    def _ranked(self, cell: float) -> float:
        """What the tie rule compares."""
        return (-1 / cell if cell else math.inf) if self._linkage.on_graph else cell

    def _top(self, cell: float) -> float:
        """The highest cell that ties with this one."""
        if (value := self._ranked(cell)) == math.inf:
            return cell
        bits = ((_bits(value) + ties.HALF) | (2 * ties.HALF - 1)) - ties.HALF
        return max(self._ranked(_AS_FLOAT.unpack(_AS_BITS.pack(bits))[0]), cell)


def needs_weighing(linkage: Linkage, masses: Array) -> bool:
    """Weights of 1 change nothing."""
    return linkage.weighed and bool(np.any(masses[0] != 1))


def weigh(cells: Array, linkage: Linkage, masses: Array) -> None:
    """Turn the distances between rows into linkage values."""
    n, starts = masses.shape[1], condensed_starts(masses.shape[1])
    for row in range(n - 1 if needs_weighing(linkage, masses) else 0):
        line = cells[starts[row] + row + 1 : starts[row] + n]
        both = mass_of(masses, row), mass_of(masses, slice(row + 1, None))
        line[:] = linkages.weighed(linkage.code, line, *both)


def agglomerate(cells: Array, linkage: Linkage, masses: Array, job: Job, wary: bool) -> Joins:
    """The joins, in merge order. The cells are overwritten. If `wary`, it may hand over.

    Under graph linkage the cells and values are weights, and it stops where no edge is left.
    """
    n, sign = masses.shape[1], -1 if linkage.on_graph else 1
    matrix = Condensed(
        np.negative(cells, out=cells) if linkage.on_graph else cells, linkage, masses
    )
    joins = Joins.empty(n - 1)
    for step in range(n - 1):
        a, b, value = matrix.closest()
        if linkage.on_graph and not value:
            return joins.take(slice(step))
        if wary and (matrix.is_in_doubt(value) or matrix.looks > LOOKS * n):
            raise HandOver
        (joins.low[step], joins.high[step]), joins.values[step] = matrix.slots(a, b), sign * value
        matrix.merge(a, b, value)
        if not step % 64:
            job.check()
            job.progress.report(MERGING, step, n - 1)
    return joins


def _bits(value: float) -> int:
    """For one value, this is several times as quick as `ties.bits`."""
    return int(_AS_BITS.unpack(_AS_FLOAT.pack(value))[0])


def _is_at_edge(value: float) -> bool:
    return bool(ties.bits_at_edge(_bits(value)))


def _without(items: Array, place: int) -> Array:
    """In place, along the last axis."""
    for line in items if items.ndim == 2 else (items,):
        line[place:-1] = line[place + 1 :]
    return items[..., :-1]
