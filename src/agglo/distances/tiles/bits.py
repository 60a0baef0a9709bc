"""Jaccard distances between dense rows, by counting bits."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points, packed
from agglo.distances.tiles import distance
from agglo.distances.tiles.columns import finish_line
from agglo.jit.kernels import count_bits, implements, inline, kernel, signed
from agglo.rules import metrics

RUN = 64
"""Points to a line, so that they stay in the first-level cache while the rows pass."""


class BitRows(NamedTuple):
    words: Array
    ones: Array


class BitTiles:
    def __init__(self, words: Array, ones: Array) -> None:
        self.cells = BitRows(words, ones)
        self.pair_effort = 8 + words.shape[1]

    @classmethod
    def of(cls, points: Points) -> "BitTiles":
        return cls(packed(points.rows), points.extras)

    def tile(self, rows: Array, span: slice) -> Array:
        tile = np.empty((len(rows), span.stop - span.start))
        _fill(self.cells, rows, span.start, tile)
        return tile

    def reordered(self, order: Array) -> "BitTiles":
        return BitTiles(self.cells.words[order], self.cells.ones[order])


@inline
def _differing(x: Array, y: Array) -> float:
    total = 0
    for k in range(len(x)):
        total += count_bits(x[k] ^ y[k])
    return float(total)


@implements(distance, BitRows)
def _distance(cells: BitRows, i: int, j: int) -> float:
    total = _differing(cells.words[i], cells.words[j])
    return float(metrics.finish(metrics.JACCARD, total, cells.ones[i] + cells.ones[j], 2.0))


@kernel
def _fill(cells: BitRows, rows: Array, start: int, tile: Array) -> None:
    for at in range(0, tile.shape[1], RUN):
        theirs, ones = cells.words[start + at :], cells.ones[start + at :]
        for i in range(len(rows)):
            row, line = signed(rows[i]), tile[i, at : at + RUN]
            for j in range(len(line)):
                line[j] = _differing(cells.words[row], theirs[j])
            finish_line(metrics.JACCARD, cells.ones[row], ones, line)
