"""Whether agglo's tree is the peer's, or as good a one where ties allow several."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

ZERO = 1e-7
"""Peers merge identical rows in any order, and at a rounding error above zero."""


def verdict(ours: Any, theirs: Any, load: Any, linkage: str, metric: str) -> str:
    if theirs is None:
        return "no tree"
    heights = theirs if theirs.ndim == 1 else theirs[:, 2]
    close = np.allclose(np.sort(ours[:, 2]), np.sort(heights), rtol=1e-9, atol=ZERO)
    if close and (theirs.ndim == 1 or linkage == "single"):
        return "same heights"
    if close and np.array_equal(_clusters(ours), _clusters(theirs)):
        return "same tree"
    if len(ours) > 25_000 and linkage != "ward":
        return "same heights" if close else "DIFFERENT"
    rows = load()
    right = (
        _replays_ward(ours, rows) if linkage == "ward" else _replays(ours, rows, linkage, metric)
    )
    return "tied; replayed" if right and np.all(np.diff(ours[:, 2]) >= 0) else "WRONG"


def _clusters(matrix: Any) -> Any:
    """A fingerprint of the members of each cluster made above zero."""
    marks = np.random.default_rng(0).integers(1 << 40, size=len(matrix) + 1).tolist()
    for left, right in matrix[:, :2].astype(int).tolist():
        marks.append(marks[left] + marks[right])
    return np.sort(np.array(marks[len(matrix) + 1 :])[matrix[:, 2] > ZERO])


def _replays(matrix: Any, data: Any, linkage: str, metric: str) -> bool:
    """Follow the merges on the whole matrix. Each must join mutual nearest clusters."""
    if not isinstance(data, np.ndarray):
        square = np.maximum(1 - (data @ data.T).toarray(), 0)
    else:
        square = squareform(data if data.ndim == 1 else pdist(data, metric))
    np.fill_diagonal(square, np.inf)
    sizes, slots = np.ones(len(square)), list(range(len(square)))
    for left, right, height, _ in matrix:
        a, b = slots[int(left)], slots[int(right)]
        to_a, to_b = square[a], square[b]
        if not np.allclose([to_a[b], to_a.min(), to_b.min()], height, rtol=1e-9, atol=1e-12):
            return False
        total = sizes[a] + sizes[b]
        if linkage == "average":
            merged = (sizes[a] * to_a + sizes[b] * to_b) / total
        else:
            assert linkage == "complete"
            merged = np.maximum(to_a, to_b)
        square[a] = square[:, a] = merged
        square[:, b] = np.inf
        sizes[a] = total
        slots.append(a)
    return True


def _replays_ward(matrix: Any, rows: Any) -> bool:
    """The same from centroids, without the matrix."""
    n = len(rows)
    centres, halves = np.array(rows.T, np.float64, order="C"), np.full(n, 0.5)
    nodes, places = list(range(n)), list(range(n))
    for step, (left, right, height, _) in enumerate(matrix):
        a, b, last = places[int(left)], places[int(right)], n - 1 - step
        for own, other in ((a, b), (b, a)):
            squares = sum((column[: last + 1] - column[own]) ** 2 for column in centres)
            values = squares / (halves[: last + 1] + halves[own])
            values[own] = np.inf
            # Plain centroids lose digits that agglo keeps, hence the absolute allowance.
            if abs(np.sqrt([values[other], values.min()]) - height).max() > 1e-9 * height + 1e-11:
                return False
        total = 1 / halves[a] + 1 / halves[b]
        centres[:, a] += (centres[:, b] - centres[:, a]) / (halves[b] * total)
        halves[a], nodes[a] = 1 / total, n + step
        places.append(a)
        centres[:, b], halves[b], nodes[b] = centres[:, last], halves[last], nodes[last]
        places[nodes[b]] = b
    return True
