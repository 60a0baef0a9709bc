"""Distances that the user gave, as a `Source`."""

import math
from dataclasses import dataclass, replace

import numpy as np

from agglo.core.records import Array, condensed_starts
from agglo.core.runtime.job import Job, spans
from agglo.core.runtime.machine import require_pairs_fit
from agglo.distances import Tiling
from agglo.rules import metrics
from agglo.rules.linkages import Linkage


@dataclass(frozen=True)
class Distances:
    """A checked square or condensed matrix, which stays where the user has it."""

    cells: Array
    """Flat float32 or float64: for i < j, cell (i, j) is `cells[starts[i] + j]`."""
    starts: Array
    mirrored: bool = False
    """The matrix is square and not quite symmetric: a distance is the mean of its two cells."""
    exponent: int = 0
    """Engines work on the cells times 2 ** -exponent."""
    squared: bool = False
    """Engines work on the squares of those."""

    metric, traits, tiling, width = None, metrics.FORMULAS[metrics.GIVEN], Tiling.GIVEN, 0

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, which: Array) -> "Distances":
        n = len(which)
        require_pairs_fit(n, "Reordering the distances", "Pass the rows of features instead.")
        cells, starts = np.empty(n * (n - 1) // 2), condensed_starts(n)
        for row in range(n - 1):
            line = self.pairs(which[row], which[row + 1 :])
            cells[starts[row] + row + 1 : starts[row] + n] = np.ldexp(line, self.exponent)
        return Distances(cells, starts, exponent=self.exponent)

    def squared_for(self, linkage: Linkage) -> "Distances":
        return replace(self, squared=True) if linkage.euclidean and not self.squared else self

    def block(self, rows: Array, columns: Array) -> Array:
        return self.pairs(rows[:, None], columns)

    def pairs(self, low: Array, high: Array) -> Array:
        """Here the two may come in any order, and broadcast against each other."""
        low, high = np.minimum(low, high), np.maximum(low, high)
        cells = self.cells[self.starts[low] + high].astype(np.float64)
        if self.mirrored:
            cells = cells / 2 + self.cells[self.starts[high] + low] / 2
        cells[low == high] = 0
        return np.asarray(metrics.given(cells, math.ldexp(1.0, -self.exponent), self.squared))

    def condensed(self, job: Job) -> Array:
        n, rows = len(self), np.arange(len(self))
        cells, starts = np.empty(n * (n - 1) // 2), condensed_starts(n)
        for part in spans(n - 1, (1 << 16) // n + 1):
            tile = self.block(rows[part], later := rows[part.start + 1 :])
            upper = tile[later > rows[part, None]]
            cells[starts[part.start] + part.start + 1 :][: len(upper)] = upper
        return cells
