"""DIANA (Kaufman and Rousseeuw): each group's diameter, and the splinter group that leaves it."""

from collections.abc import Sequence

import numpy as np

from agglo.core.errors import InputError, option
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.distances import Source
from agglo.distances.pairs import has_infinity
from agglo.rules.ties import key

MOST_ROWS = 5000


class Diana:
    def __init__(self, source: Source, weights: Array | None, job: Job) -> None:
        n = len(source)
        if n > MOST_ROWS or weights is not None or has_infinity(source):
            raise InputError(
                f"DIANA needs the whole matrix. It takes at most {MOST_ROWS:,} rows, and no "
                "weights or infinite distances. Use a linkage or, on features, "
                f"{option('method', 'bisecting')}."
            )
        self._square, self.exponent = np.zeros((n, n)), source.exponent
        self._square[np.triu(np.ones((n, n), bool), 1)] = source.condensed(job)
        self._square += self._square.T
        self._known: dict[int, tuple[Array, Array, Array]] = {}

    def heights(self, groups: Sequence[Array]) -> list[float]:
        return [self._square[own, self._facts(own)[1]].max() for own in groups]

    def splits(self, groups: Sequence[Array]) -> list[Array]:
        return list(map(self._splinter, groups))

    def _facts(self, members: Array) -> tuple[Array, Array]:
        """Each member's total and furthest. From its parent's, where few members have left."""
        first = int(members[0])
        if first not in self._known or len(self._known[first][0]) != len(members):
            block = self._square[np.ix_(members, members)]
            self._known[first] = members, block.sum(axis=1), members[block.argmax(axis=1)]
        return self._known[first][1:]

    def _splinter(self, members: Array) -> Array:
        square, (to_rest, furthest) = self._square, self._facts(members)
        to_splinter = np.zeros(len(members))
        apart, mover = np.zeros(len(members), bool), int(key(to_rest).argmax())
        for moved in range(1, len(members)):
            apart[mover], line = True, square[members[mover], members]
            to_rest, to_splinter = to_rest - line, to_splinter + line
            pull = to_rest / max(len(members) - moved - 1, 1) - to_splinter / moved
            mover = int(np.where(apart, -np.inf, pull).argmax())
            if pull[mover] <= 1e-12 * to_splinter[mover] / moved:
                break
        rest, furthest = members[~apart], furthest[~apart]
        lost = np.flatnonzero(np.isin(furthest, members[apart]))
        furthest[lost] = rest[square[np.ix_(rest[lost], rest)].argmax(axis=1)]
        self._known[int(rest[0])] = rest, np.maximum(to_rest[~apart], 0), furthest
        return apart
