"""The most variable rows or columns, which are what a heatmap of genes usually shows."""

import warnings
from typing import Any

import numpy as np

from agglo.core.errors import InputError
from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.prepare.logarithms import log_floors, logged
from agglo.prepare.options import Options
from agglo.prepare.scaling import column_sizes


def check_dense(rows: Any) -> None:
    if not isinstance(rows, np.ndarray) or rows.dtype == object:
        raise InputError("A heatmap takes dense rows of numbers. Draw a dendrogram instead.")


def narrowed(
    rows: Any, options: Options, notes: list[str], usable: Any, parts: Any, nominal: Any
) -> tuple[Any, Any, Any, Any]:
    """These arguments of `from_rows`, for the most variable rows or columns alone."""
    check_dense(rows)
    values = logged(rows, log_floors(rows)) if options.scale == "log" else rows
    down, across = most_variable(values, options.top or 1)
    for side, kept, count in zip(("rows", "columns"), (down, across), rows.shape, strict=True):
        if len(kept) < count:
            notes.append(f"Only the {len(kept):,} most variable of {count:,} {side} were used.")
    if len(across) < rows.shape[1]:
        names = parts.get("columns") or [str(k) for k in range(rows.shape[1])]
        parts = parts | {"columns": tuple(names[k] for k in across)}
        rows, nominal = rows.take(across, axis=1), None if nominal is None else nominal[across]
    chosen = np.isin(np.arange(len(rows)), down)
    return rows, chosen if usable is None else chosen & usable, parts, nominal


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
