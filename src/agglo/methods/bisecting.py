"""Bisecting k-means: each group's sum of squares, and its best split by 2-means.

Most groups are tiny, so those of about one size are padded to that size and handled as one array.
A group's result does not depend on the others in its batch.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.core.seeds import seeded
from agglo.distances.points import Points
from agglo.methods.kmeans import ROUNDS, SETTLED
from agglo.rules import metrics
from agglo.rules.ties import key

TRIALS = 5
"""The best of so many splits is kept."""
BATCH_CELLS, DRAWS = 1 << 18, 4099


class Bisecting:
    def __init__(self, points: Points, weights: Array, seed: int, job: Job) -> None:
        self._points, self._weights, self._job, rng = points, weights, job, seeded(seed)
        self.exponent = points.exponent * (1 if points.traits.linear else 2)
        self._spherical = points.formula == metrics.COSINE
        self._draws = rng.random((DRAWS, 2, TRIALS, 1))
        self._lots = np.asarray((points.rows * rng.random(points.width, np.float32)).sum(axis=1))
        """They settle ties at random, but alike for identical rows."""

    def heights(self, groups: Sequence[Array]) -> list[float]:
        def work(members: Array, weights: Array) -> Array:
            return _batch(self._points, members, centred=True).sums_of_squares(weights)

        return self._in_batches(groups, work)

    def splits(self, groups: Sequence[Array]) -> list[Array]:
        found = self._in_batches(groups, self._split)
        return [apart[: len(group)] for apart, group in zip(found, groups, strict=True)]

    def _in_batches(
        self, groups: Sequence[Array], work: Callable[[Array, Array], Array]
    ) -> list[Any]:
        """`work` gets a line for each group. Copies of its first row pad it, and weigh nothing."""
        by_length, results = defaultdict(list), dict[int, Any]()
        for number, group in enumerate(groups):
            step = 1 << max(len(group).bit_length() - 3, 0)
            by_length[len(group) + -len(group) % step].append(number)
        cells = self._points.rows.size // len(self._points) + 2 * TRIALS
        tasks = [
            (length, numbers[part])
            for length, numbers in sorted(by_length.items(), reverse=True)
            for part in spans(len(numbers), BATCH_CELLS // (length * cells) + 1)
        ]

        def run(task: tuple[int, list[int]]) -> None:
            own = [groups[number] for number in task[1]]
            is_real = np.arange(task[0]) < np.array(list(map(len, own)))[:, None]
            members = np.repeat([[group[0]] for group in own], task[0], axis=1)
            members[is_real] = np.concatenate(own)
            found = work(members, self._weights[members] * is_real)
            results.update(zip(task[1], found, strict=True))

        self._job.each(run, tasks)
        return [results[number] for number in range(len(groups))]

    def _split(self, members: Array, weights: Array) -> Array:
        """Arrays run over groups, trials and members. A side is -1 or 1, or 0 where they tie."""
        batch, weights = _batch(self._points, members, not self._spherical), weights[:, None]
        places, sizes = np.arange(members.shape[1]), np.count_nonzero(weights, axis=2)
        draws = self._draws[(31 * members[:, 0] + sizes[:, 0]) % DRAWS]
        # The second centre is drawn by its squared distance from the first, as in k-means++.
        is_first = places == (draws[:, 0] * sizes[:, None]).astype(int)
        norms = batch.norms()[:, None]
        gaps = norms - 2 * batch.products(1.0 * is_first) + np.vecdot(norms, is_first)[..., None]
        odds = np.cumsum(weights * np.maximum(gaps, 0), axis=2)
        is_second = places == (odds > draws[:, 1] * odds[..., -1:]).argmax(axis=2, keepdims=True)
        sides, is_moving = 1.0 * is_second - is_first, np.ones(is_first.shape[:2], bool)
        for _ in range(ROUNDS):
            self._job.check()
            shares, dots, _ = _centres(batch, weights, sides)
            lengths = np.vecdot(shares, dots)[..., None]
            if self._spherical:
                fits = dots / np.sqrt(np.where(lengths > 0, lengths, 1))
            else:
                fits = dots - lengths / 2
            nearer = np.sign(fits[:, 1] - fits[:, 0]) * (weights > 0)
            is_moving &= nearer.max(axis=2) > 0
            is_moving &= nearer.min(axis=2) < 0
            moved = np.count_nonzero(nearer != sides, axis=2)
            sides[is_moving] = nearer[is_moving]
            is_moving &= moved > SETTLED * sizes
            if not is_moving.any():
                break
        # Documents that share no term with either centre would otherwise all stay together.
        lots = self._lots[members][:, None]
        is_over = lots > np.take_along_axis(lots, is_first.argmax(axis=2, keepdims=True), 2)
        sides = np.where(sides, sides, 2 * is_over - 1)
        shares, dots, totals = _centres(batch, weights, sides)
        squared_gaps = np.vecdot(shares[:, 1] - shares[:, 0], dots[:, 1] - dots[:, 0])
        gains = np.maximum(squared_gaps, 0) * (totals / totals.sum(axis=1, keepdims=True)).prod(1)
        return np.asarray(sides[np.arange(len(sides)), key(gains).argmax(axis=1)] > 0)


def _centres(batch: "Batch", weights: Array, sides: Array) -> tuple[Array, Array, Array]:
    """For the two sides: each member's share in the centre, its product with it, and the weight."""
    shares: Array = np.stack([sides < 0, sides > 0], axis=1) * weights[:, None]
    totals = shares.sum(axis=3)
    shares /= np.where(totals, totals, 1)[..., None]
    dots = batch.products(shares.reshape(len(shares), -1, shares.shape[3]))
    return shares, dots.reshape(shares.shape), totals


class Dense:
    def __init__(self, points: Points, members: Array, centred: bool) -> None:
        self._rows = points.values(members.ravel()).reshape(*members.shape, -1)
        if centred:
            self._rows -= self._rows[:, :1].copy()

    def norms(self) -> Array:
        return np.asarray(np.vecdot(self._rows, self._rows))

    def products(self, shares: Array) -> Array:
        """Of each member, with each of these weighted sums of its group's rows."""
        return np.asarray(shares @ self._rows @ self._rows.mT)

    def sums_of_squares(self, weights: Array) -> Array:
        gaps = self._rows - (weights / weights.sum(axis=1, keepdims=True))[:, None] @ self._rows
        return np.asarray(np.vecdot(weights, np.vecdot(gaps, gaps)))


class Sparse:
    """Each group gets columns of its own, so that one product serves all."""

    def __init__(self, points: Points, members: Array, centred: bool) -> None:
        from scipy.sparse import csr_array

        rows, self._shape = points.rows[members.ravel()], members.shape
        self._lines = np.repeat(np.arange(members.size), np.diff(rows.indptr))
        codes = self._lines // members.shape[1] * points.width + rows.indices
        codes, firsts, columns, counts = np.unique(codes, True, True, True)
        self._owners, self._is_full = codes // points.width, counts == members.shape[1]
        if centred:  # Only a column without zeros can lie far from zero beside its spread.
            rows.data -= (rows.data[firsts] * self._is_full)[columns]
        self._rows = csr_array((rows.data, columns, rows.indptr), (members.size, len(codes)))

    def norms(self) -> Array:
        squares = np.bincount(self._lines, self._rows.data**2, self._rows.shape[0])
        return squares.reshape(self._shape)

    def products(self, shares: Array) -> Array:
        dots = self._rows @ (self._rows.T @ shares.mT.reshape(self._rows.shape[0], -1))
        return np.ascontiguousarray(dots.reshape(*self._shape, -1).mT)

    def sums_of_squares(self, weights: Array) -> Array:
        values, columns, own = self._rows.data, self._rows.indices, weights.ravel()[self._lines]
        totals = weights.sum(axis=1)[self._owners]
        means = np.bincount(columns, own * values) / totals
        of_zeros = np.maximum(totals - np.bincount(columns, own), 0) * ~self._is_full
        squares = np.bincount(columns, own * (values - means[columns]) ** 2) + of_zeros * means**2
        return np.bincount(self._owners, squares, len(weights)).astype(np.float64)


Batch = Dense | Sparse


def _batch(points: Points, members: Array, centred: bool) -> Batch:
    return (Sparse if points.sparse else Dense)(points, members, centred)
