"""The live clusters' centroids in float32, packed side by side for the GEMM scan."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.distances.points import Points
from agglo.engines.scans import absorb_one
from agglo.engines.spaces.moments import Moments, coordinate, divisor
from agglo.jit.kernels import add_unordered, implements, inline, inline_too, kernel, signed
from agglo.rules import metrics

BASE, DIVISOR, LIMIT, COARSE, STEP, REST, FINE, FINE_STEP = TERMS = range(8)
"""Rows of `Centroids.terms`. BASE is the squared norm plus the spread, DIVISOR is as in
`linkages.divisor`, and LIMIT is the cluster's floor or more. The last five are the sieve's."""
SLACK, SMALLEST = 2.0**-20, 1e-30
"""These cover the filter's own rounding and underflow."""


class Centroids(NamedTuple):
    """The live clusters, packed into the first `filled[0]` places."""

    rounded: Array
    """(centroid - centre) * scale, in float32."""
    codes: Array
    """For the sieve: the same in bytes, four to a word, or its part along a few axes."""
    fine: Array
    """Where those are only along axes, all its columns in bytes."""
    axes: Array
    norms: Array
    """Their squared norms, less the allowance for rounding."""
    terms: Array
    """What the filter needs of each cluster, in float32 and in the units of `rounded`."""
    slots: Array
    places: Array
    filled: Array
    centre: Array
    scale: float
    unscale: float
    trust: float
    """1 less the relative error of a product. A squared norm is lowered by this factor."""


def new_centroids(points: Points, live: Array, layout: Literal["C", "F"]) -> Centroids:
    """They are yet to be written, and have no codes."""
    n, width, places = len(live), points.width, np.empty(len(points), np.int32)
    # In sorted input, every value would be the best so far and enter the list.
    slots = np.random.default_rng(0).permutation(live)
    places[slots] = np.arange(n)
    return Centroids(
        np.empty((n, width), np.float32, order=layout),
        np.zeros((n, 0), np.int32),
        np.zeros((n, 0), np.int8),
        np.empty((0, width), np.float32),
        np.empty(n),
        np.zeros((len(TERMS), n), np.float32),
        slots,
        places,
        np.array([n]),
        points.typical_row(),
        scale=2.0**40 / points.largest,
        unscale=(points.largest / 2.0**40) ** 2,
        # The worst relative error of a float32 product; docs/architecture.md derives it.
        trust=1 - math.expm1((width + 8) * 2.0**-24),
    )


@inline_too
def limit_of(formula: int, scale: float, floor: Any) -> Any:
    """A floor in the filter's terms, rounded up."""
    return np.maximum(metrics.squares_within(formula, floor) * scale**2 * (1 + SLACK), SMALLEST)


@inline
def _write_one(index: Centroids, moments: Moments, slot: int) -> None:
    place, factor = index.places[slot], moments.factors[slot]
    row, offset = moments.rows[slot], moments.offsets[moments.homes[slot]]
    rounded, norm, moved = index.rounded[place], 0.0, 0.0
    for k in range(len(row)):
        value = coordinate(row[k], factor, offset[k], index.centre[k]) * index.scale
        rounded[k] = value
        norm = add_unordered(norm, value * value)
        moved = add_unordered(moved, (offset[k] * index.scale) ** 2)
    # The last two terms allow for cancellation in adding the offset, and for underflow.
    norm = norm * index.trust - moved * 2.0**-78 - len(row) * 2.0**-100
    index.norms[place] = norm
    base = norm + moments.spreads[slot] * index.scale**2
    index.terms[BASE, place] = base - abs(base) * SLACK
    index.terms[DIVISOR, place] = max(divisor(moments, slot), SMALLEST)


@inline
def _swap_rows(rows: Array, a: int, b: int) -> None:
    here, there = rows[a], rows[b]
    for k in range(len(here)):
        here[k], there[k] = there[k], here[k]


@inline
def _swap(index: Centroids, a: int, b: int) -> None:
    _swap_rows(index.rounded, a, b)
    _swap_rows(index.codes, a, b)
    _swap_rows(index.fine, a, b)
    for k in range(len(index.terms)):
        index.terms[k, a], index.terms[k, b] = index.terms[k, b], index.terms[k, a]
    index.norms[a], index.norms[b] = index.norms[b], index.norms[a]
    index.slots[a], index.slots[b] = index.slots[b], index.slots[a]
    index.places[index.slots[a]], index.places[index.slots[b]] = a, b


@kernel
def write(index: Centroids, moments: Moments, slots: Array) -> None:
    for i in range(len(slots)):
        _write_one(index, moments, signed(slots[i]))


@kernel
def move(index: Centroids, slots: Array, first: int, step: int) -> None:
    """Swap these clusters into a run of places."""
    for i in range(len(slots)):
        _swap(index, first + i * step, signed(index.places[slots[i]]))


def remove(index: Centroids, slots: Array) -> None:
    move(index, slots, int(index.filled[0]) - 1, -1)
    index.filled[0] -= len(slots)


@implements(absorb_one, Centroids)
def _absorb_one(index: Centroids, moments: Moments, a: int, b: int) -> None:
    index.filled[0] -= 1
    _swap(index, index.filled[0], signed(index.places[b]))
    _write_one(index, moments, a)
