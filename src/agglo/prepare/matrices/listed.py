"""Pairs with their values, from a table, a sparse matrix or one with infinities, to a source."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from agglo.core.errors import InputError, counted, known_name, option, real_number
from agglo.core.records import Array, Joins, condensed_starts, pair_codes
from agglo.core.runtime.machine import require_pairs_fit, usable_memory
from agglo.distances import Source
from agglo.distances.given import Distances
from agglo.distances.pairs import Pairs
from agglo.prepare.arrays import numbers
from agglo.prepare.matrices import checks, mirrors
from agglo.prepare.options import Selection
from agglo.rules.linkages import Linkage

SETTLED = {"mean": np.add, "min": np.minimum, "max": np.maximum}
MOST_PAIRS, PAIR_BYTES = (1 << 31) - 1, 120


class Entries(NamedTuple):
    """As the user gave them: in either direction, perhaps twice, perhaps of an item with itself."""

    n: int
    a: Array
    b: Array
    values: Array
    place: Callable[[int], str]
    """Words for an entry, by its number."""
    lopsided: float = checks.NOISE
    """The part of a value by which another for the same pair may differ."""


def matrix_entries(matrix: Any, what: str) -> Entries:
    """The stored cells of a sparse matrix, or every cell of a dense one."""
    n, lopsided = checks.row_count(matrix, what), mirrors.LOPSIDED
    if isinstance(matrix, np.ndarray):
        work, way_out = "A matrix with infinite distances", "List only its finite pairs."
        require_pairs_fit(n, work, way_out, PAIR_BYTES)
        ends = np.triu_indices(n, 1) if matrix.ndim == 1 else np.divmod(np.arange(n * n), n)
        values = matrix.ravel()
    else:
        cells = matrix.tocoo(copy=matrix.format == "bsr")
        if matrix.format == "bsr":
            cells.eliminate_zeros()  # Those only fill up its blocks.
        ends = (cells.row, cells.col)
        values = numbers(cells.data, what)
        lopsided = checks.NOISE
    a, b = (side.astype(np.int32) for side in ends)
    return Entries(
        n, a, b, values.astype(np.float64), lambda at: f"cell ({a[at]}, {b[at]})", lopsided
    )


def checked_pairs(
    entries: Entries, similar: bool, selection: Selection, linkage: Linkage, notes: list[str]
) -> tuple[Source, bool]:
    """The source, and whether the similarities are in percent."""
    n, what = entries.n, option(checks.SIMILARITIES if similar else checks.DISTANCES)
    count = len(entries.values)
    if count > 1 << 20 and count > (
        most := min(MOST_PAIRS, int(0.8 * usable_memory() / PAIR_BYTES))
    ):
        raise InputError(
            f"{what} has {count:,} pairs, and there is room for {most:,}. Leave out the farthest."
        )
    own = entries.a == entries.b
    selves = entries.values[own & np.isfinite(entries.values)]
    percent = similar and checks.in_percent(selves if selves.any() else entries.values)
    full = 100.0 if percent else 1.0
    noise = _check_values(entries, own, similar, full, what)
    low, high, values = _each_once(entries, ~own, noise, full, selection.repeats, notes)
    values = np.maximum(full - values if similar else values, 0) + 0.0
    unlisted = _unlisted(selection.unlisted, similar, full)
    notes += [checks.IN_PERCENT] * percent
    if lacking := n * (n - 1) // 2 - len(low):
        said = f"similarity {full - unlisted:g}" if similar else f"distance {unlisted:g}"
        notes.append(
            f"Listed: {counted(len(low), 'pair')} among {counted(n, 'item')}. The other "
            f"{lacking:,} have {'an infinite distance' if unlisted == np.inf else said}. Change it "
            f"with {option('unlisted')}."
        )
    largest = max(
        values.max(where=values < np.inf, initial=0),
        unlisted if lacking and unlisted < np.inf else 0,
    )
    exponent = checks.exponent_for(largest)
    pairs = Pairs(
        n, Joins(low, high, np.ldexp(values, -exponent)), math.ldexp(unlisted, -exponent), exponent
    )
    if pairs.has_infinity and not (linkage.listed or linkage.on_graph):
        raise InputError(
            f"{linkage.name.capitalize()} linkage cannot take infinite distances. Use "
            f"{option('linkage', 'average')}"
            + f", or give the pairs that are not listed a distance with {option('unlisted')}"
            * bool(lacking)
            + "."
        )
    if lacking or pairs.has_infinity:
        return pairs, percent
    return Distances(values, condensed_starts(n), exponent=exponent), percent


def _check_values(entries: Entries, own: Array, similar: bool, full: float, what: str) -> float:
    """Returns the size of what arithmetic leaves of a zero."""
    distances = full - entries.values if similar else entries.values
    finite = distances[np.isfinite(distances)]
    noise = checks.noise_in(finite, float(finite.max(initial=0))) if len(finite) else 0.0
    noise = max(noise, checks.NOISE * full * similar)
    other = option(checks.DISTANCES if similar else checks.SIMILARITIES)
    for faulty, cause in (
        (np.isnan(distances) & ~own, "is not a number. Correct it, or leave the pair out"),
        (distances < -noise, f"is over {full:g}. Divide them all by the largest there can be")
        if similar
        else (distances < -noise, f"is negative. Correct it or, for similarities, use {other}"),
        (
            own & (distances > max(noise, 0.01 * full * similar)),
            f"is that of an item with itself, and so should be {full * similar:g}. Leave such "
            f"pairs out or, if the values are of the other kind, use {other}",
        ),
    ):
        for at in np.flatnonzero(faulty)[:1]:
            raise InputError(f"In {what}, {entries.place(at)}: {entries.values[at]:g} {cause}.")
    return noise


def _each_once(
    entries: Entries, wanted: Array, noise: float, full: float, repeats: Any, notes: list[str]
) -> Joins:
    low, high = np.minimum(entries.a, entries.b), np.maximum(entries.a, entries.b)
    codes = pair_codes(low, high)
    codes[~wanted] = -1
    order = np.argsort(codes)[len(codes) - np.count_nonzero(wanted) :]
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    pairs, values = Joins(low, high, entries.values).take(order[starts]), entries.values[order]
    how = "mean" if repeats is None else known_name(repeats, SETTLED, "repeats")
    if len(starts) == len(order):
        return pairs
    least, most = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    if not len(differ := np.flatnonzero(least != most)):
        return pairs
    faults = differ[
        mirrors.beyond_rounding(least[differ], most[differ], noise, full, entries.lopsided)
    ]
    if repeats is None and len(faults):
        fault = faults[order[starts[faults]].argmin()]
        run = order[starts[fault] : np.append(starts, len(order))[fault + 1]]
        x, y = sorted(run[[entries.values[run].argmin(), entries.values[run].argmax()]])
        raise InputError(
            f"One pair has two values, {entries.values[x]:g} in {entries.place(x)} and "
            f"{entries.values[y]:g} in {entries.place(y)}, which is more than rounding. Correct "
            f"one, or settle all such pairs with {option('repeats', 'mean')}, "
            f"{option('repeats', 'min')} or {option('repeats', 'max')}."
        )
    notes.append(f"Pairs with several values ({len(differ):,}) took the {how} of those.")
    # In order of value, so that a mean does not depend on the order of the lines.
    runs = np.repeat(np.arange(len(starts)), counts := np.diff(starts, append=len(order)))
    values = values[np.lexsort((values, runs))] if counts.max() > 2 else values
    settled = SETTLED[how].reduceat(values, starts)
    return pairs._replace(values=settled / counts if how == "mean" else settled)


def _unlisted(given: Any, similar: bool, full: float) -> float:
    """As a distance."""
    if given is None:
        return full if similar else math.inf
    if similar:
        return full - real_number(given, "unlisted", -math.inf, full)
    return real_number(given, "unlisted", 0, math.inf) + 0.0
