"""Rows of features, as a `Source`. These distances need no compiled code."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agglo.core.errors import InputError, option
from agglo.core.places import pair_named
from agglo.core.records import Array, condensed_starts, store_strip
from agglo.core.runtime.job import Job, spans
from agglo.distances import MEASURING, Source, Tiling, products
from agglo.distances.gapped import Gapped
from agglo.distances.ranks import Reranked
from agglo.rules import metrics, missing
from agglo.rules.linkages import Linkage
from agglo.rules.metrics import MetricArgument

LARGEST_UNSCALED = 1e100
"""A function's values cannot be rescaled, and weighted sums of larger ones could overflow."""
CELLS_PER_STEP = 1 << 20
FEW_COLUMNS = 8
"""Past this, products beat differences."""


@dataclass(frozen=True)
class Points:
    """Checked rows, arranged so that one formula gives their distances."""

    rows: Any
    """A C-ordered float32 or float64 array, or a float64 CSR matrix. Under Jaccard, bytes."""
    factors: Array
    """Row i stands for `rows[i] * factors[i]`, so that float32 input is never copied."""
    extras: Array
    """What the formula needs to know of each row; see `rules.metrics.finish`."""
    formula: int
    """A formula code from `rules.metrics`."""
    metric: MetricArgument
    """What to hand to SciPy where the formula is not one of ours."""
    p: float = 2.0
    exponent: int = 0
    """A distance in the user's units is the formula's result times 2 ** exponent."""
    largest: float = 1.0
    """No value, times its factor, is larger than this."""
    means: Array | None = None
    """Sparse rows under correlation cannot be centred in place; this is taken off them first."""
    degrees: Array | None = None
    """Latitude and longitude under haversine, whose rows are unit vectors."""

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    @property
    def sparse(self) -> bool:
        return not isinstance(self.rows, np.ndarray)

    @property
    def traits(self) -> metrics.Formula:
        return metrics.FORMULAS[self.formula]

    @property
    def tiling(self) -> Tiling:
        if self.sparse:
            return Tiling.SPARSE if self.traits.sparse and self.means is None else Tiling.NUMPY
        if not self.traits.compiled:
            return Tiling.NUMPY
        if self.formula == metrics.JACCARD:
            return Tiling.BITS
        if self.traits.skips:
            return Tiling.CORRELATION if self.traits.correlates else Tiling.GOWER
        return Tiling.DENSE

    def values(self, which: Array | slice = slice(None)) -> Array:
        """These rows, dense and in float64."""
        rows = self.rows[which].toarray() if self.sparse else self.rows[which]
        if self.means is not None:
            rows = rows - self.means[which, None]
        values: Array = rows * self.factors[which, None]
        return values

    def columns(self) -> Array:
        """The dense rows in float64, as a new array with a row for each column."""
        columns: Array = self.rows.T.astype(np.float64, order="C")
        columns *= self.factors
        return columns

    @functools.cached_property
    def gapped(self) -> Gapped:
        return Gapped(self.rows, self.traits.signless)

    @functools.cached_property
    def _correlations(self) -> Gapped | Reranked:
        return Reranked(self.gapped) if self.traits.reranks else self.gapped

    def typical_row(self) -> Array:
        """An origin among the rows, which no outlier can drag away."""
        return np.asarray(np.median(self.values(slice(None, None, len(self) // 128 + 1)), axis=0))

    def shared_columns(self) -> float:
        """How many columns two sparse rows share, on average."""
        uses = np.bincount(self.rows.indices) / len(self)
        return float(uses @ uses)

    def sparse_norms(self) -> Array:
        """Squared. Under cosine exactly 1, so that rows with no common column are 1 apart."""
        unit = self.formula == metrics.COSINE
        return np.asarray(1 - self.extras if unit else self.rows.power(2).sum(axis=1))

    def take(self, which: Array) -> "Points":
        return replace(
            self,
            rows=self.rows[which] if self.sparse else self.rows.take(which, axis=0),
            factors=self.factors[which],
            extras=self.extras[which],
            means=None if self.means is None else self.means[which],
            degrees=None if self.degrees is None else self.degrees[which],
        )

    def squared_for(self, linkage: Linkage) -> "Points":
        gains = self.formula == metrics.EUCLIDEAN and (linkage.euclidean or linkage.ordinal)
        return replace(self, formula=metrics.SQUARED) if gains else self

    def condensed(self, job: Job) -> Array:
        n = len(self)
        cells, starts, rows = np.empty(n * (n - 1) // 2), condensed_starts(n), np.arange(n)

        strip = self._strips(job)

        def fill(part: slice) -> None:
            tile = strip(part) if strip else self.block(rows[part], rows[part.start + 1 :])
            store_strip(cells, starts, part.start, tile)

        if callable(self.metric):
            # One row at a time, so no pair is computed twice; one thread, as it may expect that.
            for part in spans(n - 1, 1):
                fill(part)
                job.progress.report(MEASURING, starts[part.start] + n, len(cells))
        else:
            height = max(1, CELLS_PER_STEP // 2 // n // max(1, self.width // 64))
            if self._suits_products or self.traits.correlates:
                job.use_blas()
                height = 128 if self.sparse else min(32 + self.width // 4, 128)
            job.each(fill, spans(n - 1, min(height, 128)), MEASURING)
        return cells

    def _strips(self, job: Job) -> Callable[[slice], Array] | None:
        """From a few rows to all after the first, for dense squares. Each row is prepared once."""
        if self.sparse or not self.traits.squares:
            return None
        if self._suits_products:
            squares = products.Gram(self.rows, self.factors, job).strip
        else:
            columns = self.columns()

            def squares(part: slice) -> Array:
                return products.squares_by_columns(columns[:, part], columns[:, part.start + 1 :])

        def strip(part: slice) -> Array:
            extras = self.extras[part, None] + self.extras[part.start + 1 :] if blank else 0.0
            return np.asarray(metrics.finish(self.formula, squares(part), extras, 2.0))

        blank = self.extras.any()
        return strip

    def pairs(self, low: Array, high: Array) -> Array:
        values, edges = np.empty(len(low)), np.flatnonzero(np.diff(low, prepend=-1, append=-1))
        for start, stop in itertools.pairwise(edges):
            values[start:stop] = self.block(low[start : start + 1], high[start:stop])[0]
        return values

    def block(self, rows: Array, columns: Array) -> Array:
        tile = np.empty((len(rows), len(columns)))
        # Sparse rows that have to be made dense are taken a few at a time.
        stay_sparse = self.sparse and has_means(self)
        most = CELLS_PER_STEP if stay_sparse else max(16, CELLS_PER_STEP // self.width)
        for across in spans(len(columns), most):
            for down in spans(len(rows), most):
                tile[down, across] = self.measure(rows[down], columns[across])
        tile[rows[:, None] == columns] = 0
        top = np.inf if self.traits.compiled else LARGEST_UNSCALED
        if not (tile.min() >= 0 and tile.max() < top):
            i, j = np.argwhere(~((tile >= 0) & (tile < top)))[0]
            raise InputError(
                f"The metric gives {tile[i, j]} for {pair_named(rows[i], columns[j])}, and a "
                f"distance must be 0 or more, and under {top:g}. Correct those rows, or choose "
                f"another {option('metric')}."
            )
        tile += 0.0
        return tile

    @property
    def _suits_products(self) -> bool:
        return self.traits.squares and (self.sparse or self.width > FEW_COLUMNS)

    def measure(self, rows: Array, columns: Array) -> Any:
        """As `block`, for a part that is small enough, and unchecked."""
        if self.traits.correlates:
            return self._correlations.between(rows, columns)
        if self.formula == metrics.JACCARD and not self.sparse:
            x, y = packed(self.rows[rows]), packed(self.rows[columns])
            squares: Any = np.zeros((len(x), len(y)), np.int32)
            for here, there in zip(x.T, y.T, strict=True):
                squares += np.bitwise_count(here[:, None] ^ there)
            return metrics.finish(
                self.formula, squares, self.extras[rows, None] + self.extras[columns], 2.0
            )
        if self.degrees is not None:
            return metrics.great_circle(*self.degrees[rows].T[:, :, None], *self.degrees[columns].T)
        stay_sparse = self.sparse and has_means(self)
        x, y = (self.rows[own] if stay_sparse else self.values(own) for own in (rows, columns))
        if self._suits_products:
            squares = products.squares_between(x, y)
        elif self.traits.skips:
            x, y = x.T[:, :, None], np.ascontiguousarray(y.T)[:, None]
            steps = spans(self.width, 1 + (1 << 15) // (len(rows) * len(columns)))
            return missing.gower([x[step] for step in steps], [y[step] for step in steps])
        elif self.traits.squares:
            squares = products.squares_by_columns(x.T, np.ascontiguousarray(y.T))
        else:
            return self._by_scipy(x, y)
        extras = self.extras[rows, None] + self.extras[columns]
        return metrics.finish(self.formula, squares, extras, 2.0)

    def _by_scipy(self, x: Array, y: Array) -> Array:
        from scipy.spatial.distance import cdist

        tile: Array = cdist(x, y, self.metric, **{"p": self.p} if self.traits.takes_p else {})
        if metrics.traits_of(self.metric).of_shares:
            # The rows are checked, so NaN is SciPy's root of a rounding error below zero.
            tile[np.isnan(tile)] = 0
        return tile


def packed(rows: Array) -> Array:
    """Rows of 0 and 1, as bits in 64-bit words."""
    words = np.zeros((len(rows), -(-rows.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : -(-rows.shape[1] // 8)] = np.packbits(rows, axis=1)
    return words


def as_points(source: Source) -> Points:
    """For a source whose traits or width have shown it to be points."""
    assert isinstance(source, Points)
    return source


def has_means(source: Source) -> bool:
    """Whether the distances are Euclidean ones of the stored rows, so that centroids apply."""
    return source.traits.squares and source.tiling is not Tiling.NUMPY
