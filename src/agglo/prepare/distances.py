"""A square or condensed matrix, to checked distances. It is read in parts, and never copied."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from agglo.core.errors import InputError, quoted
from agglo.core.job import spans
from agglo.core.records import Array, Distances, condensed_starts
from agglo.prepare.arrays import numbers

LOPSIDED = 0.02
"""Mirrored cells may differ by this part of the largest value."""
DIAGONAL = 1e-6
"""The diagonal may differ from zero by this part of it."""
BLOCK = 256


class Place(NamedTuple):
    """Words for a cell of the matrix, as the user gave it."""

    matrix: Array
    option: str
    names: tuple[str, ...] | None

    def cell(self, i: int, j: int) -> str:
        named = f", from {quoted(self.names[i])} to {quoted(self.names[j])}," if self.names else ""
        return f"cell ({i}, {j}){named}"


def checked_distances(
    data: Any, names: tuple[str, ...] | None, similar: bool, notes: list[str]
) -> Distances:
    option = "similarities=" if similar else "distances="
    given = numbers(data, option)
    n = _row_count(given, option)
    matrix = 1 - given if similar else given
    place = Place(given, option, names)
    # A matrix and its transpose give the same distances.
    cells = np.require(matrix.T if matrix.flags.f_contiguous else matrix, requirements=["C", "A"])
    cells = cells.reshape(-1)
    least, largest = _extremes(cells)
    if not (math.isfinite(least) and math.isfinite(largest)):
        _refuse(matrix, n, place, lambda part: ~np.isfinite(part), "is not a finite number")
    if least < 0:
        rounding = -4 * float(np.finfo(cells.dtype).eps) * (2.0 if similar else min(largest, 2.0))
        if least < rounding:
            cause = "is over 1" if similar else "is negative"
            _refuse(matrix, n, place, lambda part: part < rounding, cause)
        notes.append(f"Distances just under zero (down to {least:.1e}) were taken as zero.")
    mirrored = matrix.ndim == 2 and _check_square(matrix, largest, place, notes)
    starts = np.arange(n) * n if matrix.ndim == 2 else condensed_starts(n)
    exponent = math.frexp(largest)[1]
    # Far from 1, squares would leave float64's range.
    exponent = max(exponent - 300, -1000) if abs(exponent) > 100 else 0
    return Distances(cells, starts, mirrored, exponent)


def looks_like_distances(rows: Any) -> bool:
    """Three rows or more, square, symmetric and zero on the diagonal, each up to rounding."""
    n = rows.shape[0]
    if n < 3 or rows.shape != (n, n) or not isinstance(rows, np.ndarray):
        return False
    largest = max(map(abs, _extremes(rows.reshape(-1))))
    if not np.abs(rows.diagonal()).max() <= DIAGONAL * largest:
        return False
    return all(gap <= LOPSIDED * largest for gap, _, _ in _mirror_gaps(rows))


def _row_count(matrix: Array, option: str) -> int:
    if matrix.ndim == 1 and matrix.size:
        n = (1 + math.isqrt(1 + 8 * len(matrix))) // 2
        if n * (n - 1) // 2 == len(matrix):
            return n
        raise InputError(
            f"{option} has {len(matrix):,} values, but a condensed matrix has n(n - 1)/2: "
            f"{n * (n - 1) // 2:,} for {n:,} rows, and {n * (n + 1) // 2:,} for {n + 1:,}."
        )
    if matrix.size == 0:
        raise InputError(f"{option} is empty. Give a square or a condensed matrix.")
    if matrix.shape != (len(matrix), len(matrix)):
        raise InputError(
            f"{option} has shape {matrix.shape}, which is neither square nor condensed. "
            "If these are rows of features, pass them as the data."
        )
    return len(matrix)


def _extremes(cells: Array) -> tuple[float, float]:
    """In parts, so that the second look at each finds it in the cache."""
    least, largest = math.inf, -math.inf
    for part in spans(len(cells), 1 << 16):
        low, high = float(cells[part].min()), float(cells[part].max())
        if math.isnan(low):
            return low, high
        least, largest = min(least, low), max(largest, high)
    return least, largest


def _refuse(matrix: Array, n: int, place: Place, is_faulty: Any, cause: str) -> NoReturn:
    starts = condensed_starts(n)
    for i in range(n):
        skip = 0 if matrix.ndim == 2 else i + 1
        line = matrix[i] if matrix.ndim == 2 else matrix[starts[i] + skip : starts[i] + n]
        if len(faults := np.flatnonzero(is_faulty(line))):
            break
    j = skip + faults[0]
    entry = "" if matrix.ndim == 2 else f" at position {starts[i] + j}"
    value = place.matrix[(i, j) if matrix.ndim == 2 else starts[i] + j]
    raise InputError(
        f"In {place.option}, {place.cell(i, j)}{entry} holds {value}, which {cause}. "
        "Correct the cell."
    )


def _check_square(matrix: Array, largest: float, place: Place, notes: list[str]) -> bool:
    """Whether mirrored cells need averaging."""
    off_zero = np.flatnonzero(matrix.diagonal() > DIAGONAL * largest)
    if len(off_zero):
        i = off_zero[0]
        rule = "A row is at distance 0 from itself. If these are similarities, use similarities="
        if place.option == "similarities=":
            rule = "A row has similarity 1 to itself. Divide by that value, or use distances="
        raise InputError(
            f"In {place.option}, {place.cell(i, i)} holds {place.matrix[i, i]}. {rule}."
        )
    gap, i, j = max(_mirror_gaps(matrix))
    if gap > LOPSIDED * largest * (1 + 1e-6):
        raise InputError(
            f"In {place.option}, {place.cell(i, j)} holds {place.matrix[i, j]} but cell ({j}, {i}) "
            f"holds {place.matrix[j, i]}, which is more than rounding. Correct one of them, or "
            "average the matrix with its transpose."
        )
    if gap:
        notes.append(
            f"Mirrored cells of the matrix differ by up to {gap:.3g}, and were averaged. "
            "A symmetric matrix is taken as it is."
        )
    return gap > 0


def _mirror_gaps(matrix: Array) -> Iterator[tuple[float, int, int]]:
    """The largest difference between mirrored cells, and its place, for each block."""
    blocks = spans(len(matrix), BLOCK)
    for first, down in enumerate(blocks):
        for across in blocks[first:]:
            with np.errstate(over="ignore"):
                gaps = np.abs(matrix[down, across] - matrix[across, down].T)
            i, j = divmod(int(gaps.argmax()), gaps.shape[1])
            yield float(gaps[i, j]), down.start + i, across.start + j
