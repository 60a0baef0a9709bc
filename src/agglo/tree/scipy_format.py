"""SciPy's linkage matrix: one row of (child, child, height, size) for each merge."""

from typing import Any

import numpy as np

from agglo.core.errors import InputError
from agglo.core.records import Array


def to_matrix(merges: Array, heights: Array, sizes: Array) -> Array:
    matrix = np.empty((len(heights), 4))
    matrix[:, :2], matrix[:, 2], matrix[:, 3] = merges, heights, sizes
    return matrix


def from_matrix(matrix: Any) -> tuple[Array, Array, Array]:
    """The merges, heights and sizes of a matrix that really describes a tree."""
    shape = (
        "A linkage matrix has one row of four numbers for each merge: child, child, height, size."
    )
    try:
        z = np.array(matrix, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"This is not an array of numbers. {shape}") from None
    if z.ndim != 2 or z.shape[1] != 4:
        raise InputError(f"This array has shape {z.shape}. {shape}")
    n = len(z) + 1
    _refuse(~np.isfinite(z) | (z < 0), "a number is negative or not finite")
    children = z[:, :2]
    made_later = children >= np.arange(n, 2 * n - 1)[:, None]
    _refuse(made_later | (children % 1 != 0), "a child is neither a leaf nor an earlier merge")
    merges = children.astype(np.int64)
    _refuse(np.bincount(merges.ravel())[merges] > 1, "a child is merged more than once")
    sizes = np.concatenate([np.ones(n), z[:, 3]])
    _refuse(sizes[merges].sum(axis=1) != z[:, 3], "the size is not the sum of its children's")
    return merges, z[:, 2] + 0.0, z[:, 3].astype(np.int64)


def _refuse(faults: Array, cause: str) -> None:
    if faults.any():
        raise InputError(
            f"Row {np.argwhere(faults)[0, 0]} of the linkage matrix: {cause}. "
            "Pass the matrix as SciPy's linkage returns it."
        )
