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
    if len(ours) > 25_000:
        return "same heights" if close else "DIFFERENT"
    return "tied; replayed" if _replays(ours, load(), linkage, metric) else "WRONG"


def _clusters(matrix: Any) -> Any:
    """A fingerprint of the members of each cluster made above zero."""
    marks = np.random.default_rng(0).integers(1 << 40, size=len(matrix) + 1).tolist()
    for left, right in matrix[:, :2].astype(int).tolist():
        marks.append(marks[left] + marks[right])
    return np.sort(np.array(marks[len(matrix) + 1 :])[matrix[:, 2] > ZERO])


def _replays(matrix: Any, data: Any, linkage: str, metric: str) -> bool:
    """Follow the merges on the whole matrix. Each must join mutual nearest clusters, in order."""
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
        if linkage == "ward":
            squares = (sizes[a] + sizes) * to_a**2 + (sizes[b] + sizes) * to_b**2
            merged = np.sqrt((squares - sizes * height**2) / (total + sizes))
        elif linkage == "average":
            merged = (sizes[a] * to_a + sizes[b] * to_b) / total
        else:
            assert linkage == "complete"
            merged = np.maximum(to_a, to_b)
        square[a] = square[:, a] = merged
        square[:, b] = np.inf
        sizes[a] = total
        slots.append(a)
    return bool(np.all(np.diff(matrix[:, 2]) >= 0))
