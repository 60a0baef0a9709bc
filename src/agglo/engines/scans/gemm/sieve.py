"""Ruling out most pairs by products of bytes, so that few need a float32 product.

A centroid x is its codes times a step, plus an error e. For any t > 0, twice the product of two
centroids exceeds twice that of their coded forms by no more than the sum, over the two, of
|e|² (1 + 1/t) + t |x|². With that taken off each base, the filter still errs only towards passing.

Where only its part along some axes is coded, the rest adds at most the product of its two lengths.
"""

import math

import numpy as np

from agglo.core.records import Array
from agglo.engines.plan import WIDEST_CODES, Sizes
from agglo.engines.scans.gemm import byte_products
from agglo.engines.scans.gemm.axes import NO_AXES
from agglo.engines.scans.gemm.bounds import passes, within
from agglo.engines.scans.gemm.byte_products import PANEL, ROWS, TOP, as_unsigned, multiply
from agglo.engines.scans.gemm.centroids import (
    BASE,
    COARSE,
    CODE_SUM,
    DIVISOR,
    LIMIT,
    REST,
    SLACK,
    STEP,
    Centroids,
)
from agglo.jit.kernels import add_unordered, inline, kernel, lowest_bit, on_stack, prefetch, signed

USUAL_ERROR = 1 / (TOP + 1)
"""The t above. The allowance is least where it is |e| / |x|."""
CELLS, WORDS = ROWS * PANEL, ROWS * PANEL // 8
CLOGGED = -1


def words_for(width: int, sizes: Sizes) -> int:
    """The width of the codes, which is zero where there can be no sieve."""
    usable = byte_products.AVAILABLE and width <= WIDEST_CODES and sizes.sieve_share
    return byte_products.words_for(width) if usable else 0


def encode(index: Centroids, slots: Array, axes: Array = NO_AXES) -> None:
    """For centroids that have been written. The codes must be padded with zeros."""
    if not index.codes.size:
        return
    rows = index.rounded[index.places[slots]]
    # The worst error of the coordinates together, over the centroid's length.
    doubt = math.sqrt(len(axes)) * math.expm1((rows.shape[1] + 8) * 2.0**-24)
    _encode(index, index.codes.view(np.int8), slots, rows @ axes.T if len(axes) else rows, doubt)


@kernel
def _encode(index: Centroids, as_bytes: Array, slots: Array, along: Array, doubt: float) -> None:
    for i in range(len(slots)):
        place = index.places[slots[i]]
        whole, centroid = 0.0, index.rounded[place]
        for k in range(len(centroid)):
            whole = add_unordered(whole, np.float64(centroid[k]) ** 2)
        row, codes, top = along[i], as_bytes[place], np.int32(0)
        bits = row.view(np.int32)
        for k in range(len(row)):
            top = max(top, np.int32(bits[k] & 0x7FFFFFFF))
        step = np.float64(np.float32(np.int32(top).view(np.float32) / TOP + 2.0**-100))
        norm, error, total, each = 0.0, 0.0, 0.0, 1 / step
        for k in range(len(row)):
            value = np.float64(row[k])
            code = np.rint(value * each)
            codes[k] = np.int32(code)
            norm = add_unordered(norm, value * value)
            error = add_unordered(error, (value - code * step) ** 2)
            total = add_unordered(total, code)
        drift = doubt * (math.sqrt(whole) + 2.0**-100)
        rest = max(whole - max(math.sqrt(norm) - drift, 0.0) ** 2, 0.0)
        error, norm = (math.sqrt(error) + drift) ** 2, (math.sqrt(norm) + drift) ** 2
        base = np.float64(index.terms[BASE, place])
        base -= error * (1 + 1 / USUAL_ERROR) + norm * USUAL_ERROR + (abs(base) + whole) * SLACK
        index.terms[REST, place] = math.sqrt(rest) * (1 + SLACK)
        index.terms[COARSE, place], index.terms[STEP, place] = base, step
        index.terms[CODE_SUM, place] = (TOP + 1) * total


@kernel
def sift(
    index: Centroids,
    groups: Array,
    down: tuple[int, int],
    across: tuple[int, int],
    both_ways: bool,
    panel: Array,
    pairs: Array,
    dots: Array,
) -> int:
    """Between two runs of places, collect the pairs that pass the filter, with their products.

    Returns their number, or CLOGGED once it is plain that they would not fit.
    """
    terms, count, kept = index.terms, 0, 0
    rows, sums = on_stack(ROWS, np.int32), on_stack(CELLS, np.int32)
    words = on_stack(WORDS, np.uint64)
    flags = words.view(np.uint8)
    bases, steps = on_stack(PANEL, np.float32), on_stack(PANEL, np.float32)
    divisors, theirs = on_stack(PANEL, np.float32), on_stack(PANEL, np.float32)
    rests = on_stack(PANEL, np.float32)
    for left in range(across[0], across[1], PANEL):
        # A short panel, or a short run of rows, is filled up with copies of its last.
        for j in range(PANEL):
            there = min(left + j, across[1] - 1)
            bases[j], steps[j] = terms[COARSE, there], terms[STEP, there]
            rests[j] = terms[REST, there]
            divisors[j], theirs[j] = terms[DIVISOR, there], terms[LIMIT, there] if both_ways else 0
            for k in range(len(panel)):
                panel[k, j] = as_unsigned(index.codes[there, k])
        share = (left + 2 * PANEL - across[0]) / (across[1] - across[0])
        most, first = min(len(dots) * share - count, len(dots) - kept), kept
        for top in range(down[0], down[1], ROWS):
            for i in range(ROWS):
                rows[i] = min(top + i, down[1] - 1)
            multiply(index.codes, rows, panel, sums)
            for i in range(ROWS):
                place = np.uint64(rows[i])
                base, step, bias = terms[COARSE, place], terms[STEP, place], terms[CODE_SUM, place]
                own_divisor, limit = terms[DIVISOR, place], terms[LIMIT, place]
                rest = terms[REST, place]
                for j in range(PANEL):
                    coded = np.float32(np.int32(sums[i * PANEL + j] - np.int32(bias)))
                    dot, either = coded * steps[j] * step + rest * rests[j], max(limit, theirs[j])
                    flags[i * PANEL + j] = within(
                        base + bases[j], dot, either, own_divisor + divisors[j]
                    )
            some = np.uint64(0)
            for word in range(WORDS):
                some |= words[word]
            for word in range(WORDS if some else 0):
                marks = words[word]
                while marks:
                    i, j = divmod(8 * word + (lowest_bit(marks) >> 3), PANEL)
                    marks &= marks - np.uint64(1)
                    if top + i >= down[1] or left + j >= across[1]:
                        continue
                    if groups[index.slots[top + i]] != groups[index.slots[left + j]]:
                        if kept - first + 1 > most:
                            return CLOGGED
                        pairs[kept, 0], pairs[kept, 1] = top + i, left + j
                        kept += 1
        count += kept - first
        kept = first + _measure(index, both_ways, pairs[first:kept], dots[first:])
    return kept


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
