"""Ruling out most pairs by products of bytes, so that few need a float32 product.

A centroid x is its codes times a step, plus an error e. For any t > 0, twice the product of two
centroids exceeds twice that of their coded forms by no more than the sum, over the two, of
|e|² (1 + 1/t) + t |x|². With that taken off each base, the filter still errs only towards passing.

Where only its part along some axes is coded, the rest adds at most the product of its two lengths.
The pairs that pass then get a second product of bytes, over all columns.
"""

import math

import numpy as np

from agglo.core.records import Array
from agglo.engines.plan import WIDEST_CODES, Sizes
from agglo.engines.scans.gemm import byte_products
from agglo.engines.scans.gemm.bounds import passes, within
from agglo.engines.scans.gemm.byte_products import (
    PANEL,
    ROWS,
    TOP,
    VECTOR,
    as_unsigned,
    dot_of_bytes,
    largest_size,
    multiply,
    write_line,
)
from agglo.engines.scans.gemm.centroids import (
    BASE,
    COARSE,
    DIVISOR,
    FINE,
    FINE_STEP,
    LIMIT,
    REST,
    SLACK,
    STEP,
    Centroids,
)
from agglo.jit.kernels import (
    add_unordered,
    as_bits,
    fused,
    inline,
    kernel,
    lowest_bit,
    on_stack,
    prefetch,
    signed,
)

FINE_TOP, FINE_COST = 127, 0.15
"""The largest fine code; and what a pair's fine product costs, over its float32 one."""
CELLS = ROWS * PANEL
CLOGGED = -1


def line_for(width: int, sizes: Sizes) -> int:
    """The words in a line of codes, which is zero where there can be no sieve."""
    usable = byte_products.AVAILABLE and width <= WIDEST_CODES and sizes.sieve_share
    return byte_products.line_for(width) if usable else 0


def with_codes(index: Centroids, axes: Array, sizes: Sizes) -> Centroids:
    """With room for codes, which are yet to be written."""
    n, width = index.rounded.shape
    line = line_for(len(axes) or width, sizes)
    fine = VECTOR * -(-width // VECTOR) if len(axes) and line else 0
    codes = np.zeros((n, line), np.int32)
    return index._replace(codes=codes, fine=np.zeros((n, fine), np.int8), axes=axes)


def encode(index: Centroids, slots: Array) -> None:
    """For centroids that have been written."""
    if not index.codes.size:
        return
    rows, axes = index.rounded[index.places[slots]], index.axes
    # The worst error of the coordinates together, over the centroid's length.
    doubt = math.sqrt(len(axes)) * math.expm1((rows.shape[1] + 8) * 2.0**-24)
    _encode(index, slots, rows @ axes.T if len(axes) else rows, doubt)


@inline
def _squares(row: Array, codes: Array, step: float) -> tuple[float, float]:
    """The squared lengths of the row, and of its error."""
    norm, error = 0.0, 0.0
    for k in range(len(row)):
        value = np.float64(row[k])
        norm = add_unordered(norm, value * value)
        error = add_unordered(error, (value - codes[k] * step) ** 2)
    return norm, error


@inline
def _lowered(base: float, norm: float, error: float, largest: int, whole: float) -> float:
    """The allowance is least where t is |e| / |x|, which is about 1 / (the largest code + 1)."""
    return base - (error * (largest + 2) + norm / (largest + 1) + (abs(base) + whole) * SLACK)


@kernel
def _encode(index: Centroids, slots: Array, along: Array, doubt: float) -> None:
    terms = index.terms
    for i in range(len(slots)):
        place = index.places[slots[i]]
        base = np.float64(terms[BASE, place])
        terms[STEP, place] = write_line(along[i], index.codes[place])
        norm, error = _squares(
            along[i], index.codes[place].view(np.int8), np.float64(terms[STEP, place])
        )
        whole, row, fine = norm, index.rounded[place], index.fine[place]
        if len(fine):
            terms[FINE_STEP, place] = largest_size(row) / FINE_TOP + 2.0**-60
            each = np.float32(1) / terms[FINE_STEP, place]
            for k in range(len(row)):
                fine[k] = np.int32(np.rint(row[k] * each))
            whole, off = _squares(row, fine, np.float64(terms[FINE_STEP, place]))
            terms[FINE, place] = _lowered(base, whole, off, signed(FINE_TOP), whole)
        drift = doubt * (math.sqrt(whole) + 2.0**-100)
        rest = max(whole - max(math.sqrt(norm) - drift, 0.0) ** 2, 0.0)
        error, norm = (math.sqrt(error) + drift) ** 2, (math.sqrt(norm) + drift) ** 2
        terms[REST, place] = math.sqrt(rest) * (1 + SLACK)
        terms[COARSE, place] = _lowered(base, norm, error, signed(TOP), whole)


@kernel
def sift(
    index: Centroids,
    groups: Array,
    down: tuple[int, int],
    across: tuple[int, int],
    both_ways: bool,
    panel: Array,
    marks: Array,
    pairs: Array,
    dots: Array,
) -> int:
    """Between two runs of places, collect the pairs that pass the filter, with their products.

    Returns their number, or CLOGGED once it is plain that BLAS would be quicker.
    """
    spent, kept = 0.0, 0
    for left in range(across[0], across[1], PANEL):
        rows = _mark(index, down, left, across[1], both_ways, panel, marks)
        share = (left + 2 * PANEL - across[0]) / (across[1] - across[0])
        first = kept
        for at in range(rows):
            place, bits = signed(marks[0, at]), marks[1, at]
            ahead = signed(marks[0, min(at + 2, rows - 1)]) * index.fine.shape[1]
            for k in range(0, index.fine.shape[1], 64):
                prefetch(index.fine, ahead + k)
            while bits:
                there = left + lowest_bit(bits)
                bits &= bits - np.uint64(1)
                if index.fine.shape[1]:
                    spent += FINE_COST
                    if not _passes_finely(index, place, there, both_ways):
                        continue
                if groups[index.slots[place]] != groups[index.slots[there]]:
                    if kept == len(dots):
                        return CLOGGED
                    pairs[kept, 0], pairs[kept, 1] = place, there
                    kept += 1
            if spent + (kept - first) > len(dots) * share:
                return CLOGGED
        spent += kept - first
        kept = first + _measure(index, both_ways, pairs[first:kept], dots[first:])
    return kept


@inline
def _mark(
    index: Centroids,
    down: tuple[int, int],
    left: int,
    stop: int,
    both_ways: bool,
    panel: Array,
    marks: Array,
) -> int:
    """Against one panel, note each place that has pairs which pass, with a bit for each pair."""
    terms, count = index.terms, 0
    rows, sums = on_stack(ROWS, np.int32), on_stack(CELLS, np.int32)
    bases, steps = on_stack(PANEL, np.float32), on_stack(PANEL, np.float32)
    divisors, theirs = on_stack(PANEL, np.float32), on_stack(PANEL, np.float32)
    rests, flags = on_stack(PANEL, np.float32), on_stack(PANEL, np.uint8)
    # A short panel, or a short run of rows, is filled up with copies of its last.
    real = ~np.uint64(0) >> np.uint64(max(left + PANEL - stop, 0))
    for j in range(PANEL):
        there = min(left + j, stop - 1)
        bases[j], steps[j], rests[j] = (
            terms[COARSE, there],
            -2 * terms[STEP, there],
            -2 * terms[REST, there],
        )
        divisors[j], theirs[j] = terms[DIVISOR, there], terms[LIMIT, there] if both_ways else 0
        for k in range(len(panel)):
            panel[k, j] = as_unsigned(index.codes[there, k])
    for top in range(down[0], down[1], ROWS):
        for i in range(ROWS):
            rows[i] = min(top + i, down[1] - 1)
        multiply(index.codes, rows, panel, sums)
        for i in range(ROWS):
            place = np.uint64(rows[i])
            base, step, rest = terms[COARSE, place], terms[STEP, place], terms[REST, place]
            own_divisor, limit = terms[DIVISOR, place], terms[LIMIT, place]
            for j in range(PANEL):
                # As `within`, in fewer steps: the steps and rests across come times -2.
                coded = np.float32(sums[i * PANEL + j]) * step
                squares = fused(coded, steps[j], fused(rest, rests[j], base + bases[j]))
                flags[j] = not squares > max(limit, theirs[j]) * (own_divisor + divisors[j])
            bits = as_bits(flags) & real
            marks[0, count], marks[1, count] = place, bits
            count += (bits != 0) & (top + i < down[1])
    return count


@inline
def _passes_finely(index: Centroids, place: int, there: int, both_ways: bool) -> bool:
    terms, here, other = index.terms, np.uint64(place), np.uint64(there)
    coded = np.float32(dot_of_bytes(index.fine[here], index.fine[other]))
    dot = coded * terms[FINE_STEP, here] * terms[FINE_STEP, other]
    either = max(terms[LIMIT, here], terms[LIMIT, other] if both_ways else np.float32(0))
    divisor = terms[DIVISOR, here] + terms[DIVISOR, other]
    return within(terms[FINE, here] + terms[FINE, other], dot, either, divisor)


@inline
def _measure(index: Centroids, both_ways: bool, pairs: Array, dots: Array) -> int:
    """Keep the pairs that pass the filter with their float32 products too."""
    kept = 0
    width = index.rounded.shape[1]
    for at in range(len(pairs)):
        for side in range(2):
            start = pairs[min(at + 2, len(pairs) - 1), side] * width
            for k in range(0, width, 16):
                prefetch(index.rounded, start + k)
        place, there = signed(pairs[at, 0]), signed(pairs[at, 1])
        x, y, dot = index.rounded[place], index.rounded[there], np.float32(0)
        for k in range(len(x)):
            dot = add_unordered(dot, x[k] * y[k])
        pairs[kept, 0], pairs[kept, 1], dots[kept] = place, there, dot
        kept += passes(index, place, there, dot) | (both_ways & passes(index, there, place, dot))
    return kept
