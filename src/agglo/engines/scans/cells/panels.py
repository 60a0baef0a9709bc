"""Rows in cells, each coded in bytes as its difference from the cell's centre; and their search.

Distances from these codes are estimates, lowered by about three times their usual error.
"""

import math
from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.engines.scans.gemm import byte_products
from agglo.engines.scans.gemm.byte_products import PANEL, ROWS, as_unsigned, multiply, write_line
from agglo.jit.kernels import (
    add_unordered,
    as_bits,
    fused,
    inline,
    kernel,
    lowest_bit,
    on_stack,
    signed,
)

BASE, STEP, DIVISOR = TERMS = range(3)
"""Rows of `Panels.terms`. BASE is the squared difference plus the spread, less the allowance."""
ALLOWANCE = 1.25
"""Times a row's step and its length, this is its part of three standard errors."""
NOTHING = -1
SUMS = ROWS * PANEL


class Rows(NamedTuple):
    """Two of these are (squared distance + both spreads) / (both divisors) apart."""

    values: Array
    spreads: Array
    divisors: Array
    groups: Array
    """A search passes over the rows of the query's own group."""


class Panels(NamedTuple):
    centres: Array
    starts: Array
    counts: Array
    """A cell's rows fill the places from its start, which is the first of a panel."""
    codes: Array
    """As `multiply` takes them: for each panel, a line for each word and a column for each row."""
    terms: Array
    groups: Array
    items: Array
    """What the caller calls the row in each place."""


class Scratch(NamedTuple):
    gaps: Array
    lines: Array
    """For the codes of the rows in hand."""


def new_panels(centres: Array, counts: Array) -> Panels:
    """With room for so many rows in each cell, and none written yet."""
    rooms = -(-counts // PANEL) * PANEL
    places, words = int(rooms.sum()), byte_products.words_for(centres.shape[1])
    return Panels(
        centres,
        np.cumsum(rooms) - rooms,
        counts,
        np.zeros((places // PANEL, words, PANEL), np.int32),
        np.zeros((len(TERMS), places), np.float32),
        *np.full((2, places), NOTHING, np.int32),
    )


def new_scratch(panels: Panels) -> Scratch:
    width = panels.centres.shape[1]
    lines = np.zeros((ROWS, byte_products.line_for(width)), np.int32)
    return Scratch(np.empty(width, np.float32), lines)


@inline
def _code(row: Array, centre: Array, gaps: Array, line: Array) -> tuple[float, float]:
    """Returns the squared difference less the allowance, and the step."""
    norm = np.float32(0)
    for k in range(len(row)):
        gaps[k] = row[k] - centre[k]
        norm = add_unordered(norm, gaps[k] * gaps[k])
    step = write_line(gaps, line)
    return float(norm - ALLOWANCE * step * math.sqrt(norm)), float(step)


@kernel
def write(panels: Panels, rows: Rows, cells: Array, places: Array, scratch: Scratch) -> None:
    line = scratch.lines[0]
    for i in range(len(places)):
        base, step = _code(rows.values[i], panels.centres[cells[i]], scratch.gaps, line)
        place = signed(places[i])
        panel = panels.codes[place // PANEL]
        for k in range(len(panel)):
            panel[k, place % PANEL] = as_unsigned(line[k])
        panels.terms[BASE, place], panels.terms[STEP, place] = base + rows.spreads[i], step
        panels.terms[DIVISOR, place], panels.groups[place] = rows.divisors[i], rows.groups[i]


@kernel
def close_gaps(panels: Panels, cells: Array, places: Array) -> None:
    """A place whose item is NOTHING takes the cell's last row. `places` follows the items."""
    codes = panels.codes
    for cell in cells:
        start = panels.starts[cell]
        last = start + panels.counts[cell] - 1
        for place in range(last, start - 1, -1):
            if panels.items[place] != NOTHING:
                continue
            if place < last:
                here, there = codes[place // PANEL], codes[last // PANEL]
                for k in range(len(here)):
                    here[k, place % PANEL] = there[k, last % PANEL]
                for k in range(len(panels.terms)):
                    panels.terms[k, place] = panels.terms[k, last]
                panels.groups[place], panels.items[place] = panels.groups[last], panels.items[last]
                places[panels.items[place]] = place
            last -= 1
        panels.counts[cell] = last + 1 - start


@kernel
def common_groups(panels: Panels, common: Array) -> None:
    """For each cell, the group of all its rows; or NOTHING if they differ."""
    for cell in range(len(common)):
        start = panels.starts[cell]
        common[cell] = panels.groups[start] if panels.counts[cell] else NOTHING
        for place in range(start, start + panels.counts[cell]):
            if panels.groups[place] != common[cell]:
                common[cell] = NOTHING


@inline
def _keep(found: Array, estimates: Array, item: int, estimate: float) -> None:
    """Insert into a sorted line, whose last item falls off."""
    at = len(found) - 1
    if not estimate < estimates[at]:
        return
    while at > 0 and estimates[at - 1] > estimate:
        found[at], estimates[at] = found[at - 1], estimates[at - 1]
        at -= 1
    found[at], estimates[at] = item, estimate


@kernel
def search(
    panels: Panels,
    queries: Rows,
    cells: Array,
    askers: Array,
    scratch: Scratch,
    found: Array,
    estimates: Array,
) -> None:
    """Each asker, a query's number, meets the rows of its cell. Equal cells should come together.

    Each query's line of `found` and `estimates` keeps its nearest so far.
    """
    which, sums = on_stack(ROWS, np.int32), on_stack(SUMS, np.int32)
    bases, steps = on_stack(ROWS, np.float32), on_stack(ROWS, np.float32)
    flags, squares = on_stack(PANEL, np.uint8), on_stack(PANEL, np.float32)
    at, terms = 0, panels.terms
    for i in range(ROWS):
        which[i] = i
    while at < len(cells):
        cell, count = cells[at], 0
        while count < ROWS and at + count < len(cells) and cells[at + count] == cell:
            query, line = askers[at + count], scratch.lines[count]
            base, step = _code(queries.values[query], panels.centres[cell], scratch.gaps, line)
            bases[count], steps[count] = base + queries.spreads[query], -2 * step
            count += 1
        stop = panels.starts[cell] + panels.counts[cell]
        for left in range(panels.starts[cell], stop, PANEL):
            multiply(scratch.lines, which, panels.codes[left // PANEL], sums)
            theirs, their_steps = terms[BASE, left:], terms[STEP, left:]
            divisors, groups = terms[DIVISOR, left:], panels.groups[left:]
            for i in range(count):
                query = askers[at + i]
                divisor, group = queries.divisors[query], queries.groups[query]
                own, factor, limit = bases[i], steps[i], estimates[query, -1]
                for j in range(PANEL):
                    coded = np.float32(sums[i * PANEL + j]) * their_steps[j]
                    squares[j] = fused(coded, factor, own + theirs[j])
                    flags[j] = (squares[j] < limit * (divisor + divisors[j])) & (groups[j] != group)
                marks = as_bits(flags)
                while marks:
                    j = lowest_bit(marks)
                    marks &= marks - np.uint64(1)
                    if left + j < stop:
                        estimate = squares[j] / (divisor + divisors[j])
                        _keep(found[query], estimates[query], panels.items[left + j], estimate)
        at += count
