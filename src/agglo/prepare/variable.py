"""The most variable rows or columns, which are what a heatmap of genes usually shows."""

import warnings
from typing import Any

import numpy as np

from agglo.core.errors import InputError
from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.prepare.scaling import column_sizes


def check_dense(rows: Any) -> None:
    if not isinstance(rows, np.ndarray) or rows.dtype == object:
        raise InputError("A heatmap takes dense rows of numbers. Draw a dendrogram instead.")


def most_variable(values: Array, top: int) -> tuple[Array, Array]:
    """The rows and the columns to keep, in order. It is the longer side that is shortened."""
    sides = [np.arange(length) for length in values.shape]
    axis = int(values.shape[1] > values.shape[0])
    lines, spreads = values if axis else values.T, np.empty(values.shape[axis])
    for part in spans(len(spreads), 1 + (1 << 22) // len(lines)):
        sizes = column_sizes(some := lines[:, part].astype(np.float64))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of an empty line.
            spreads[part] = np.nanstd(some / sizes, axis=0) * sizes
    sides[axis] = np.sort(np.argsort(-spreads, kind="stable")[:top])
    return sides[0], sides[1]
