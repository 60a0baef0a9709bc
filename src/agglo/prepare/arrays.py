"""Whatever is array-like, to a matrix of finite numbers."""

import itertools
import math
import sys
from numbers import Real
from typing import Any

import numpy as np

from agglo.core.errors import InputError, counted, option, quoted
from agglo.core.places import Places, cell, known_by
from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.core.runtime.machine import usable_memory

NOTES, DOCUMENTS = "agglo.notes", "agglo.documents"
"""Keys of `DataFrame.attrs`: what `read` decided, and the columns in which it put documents."""
BYTES_PER_LINE = 32
"""What a sparse matrix's row or column costs in the end, even if it is empty."""


def is_sparse(data: object) -> bool:
    """This and `is_table` import nothing: whoever made the object has loaded its library."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def is_table(data: object) -> bool:
    libraries = (sys.modules.get(name) for name in ("pandas", "polars"))
    return any(isinstance(data, (lib.DataFrame, lib.Series)) for lib in libraries if lib)


def holds_documents(data: Any) -> bool:
    """A list or column of strings, or a table in which `read` found documents."""
    if len(getattr(data, "shape", (0,))) == 2:
        return DOCUMENTS in getattr(data, "attrs", ())
    if is_sparse(data) or not (isinstance(data, list | tuple | np.ndarray) or is_table(data)):
        return False
    if (
        getattr(data, "ndim", 1) != 1
        or getattr(getattr(data, "dtype", None), "kind", "O") in "fiub"
    ):
        return False
    first = list(itertools.islice(data, 100))
    words = sum(isinstance(item, str) for item in first)
    return words > sum(isinstance(item, Real) and not math.isnan(item) for item in first)


def numbers(data: Any, what: str) -> Array:
    """The data as native float32 or float64, with no copy if it is that already."""
    if np.ma.isMaskedArray(data) if "numpy.ma" in sys.modules else False:
        data = data.astype(np.float64).filled(np.nan)
    if (torch := sys.modules.get("torch")) and isinstance(data, torch.Tensor):
        data = data.detach().to_dense().cpu()
        data = data.float() if data.is_floating_point() and data.element_size() < 4 else data
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(_ragged(data, what)) from None
    if array.ndim == 0:
        raise InputError(
            f"{what} must be an array or a table of numbers, and this is a {type(data).__name__}."
        )
    if array.dtype.kind in "OUS":
        return _parsed(array, what)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{what} has the type {array.dtype}. Convert it to real numbers.")
    narrow = array.dtype.itemsize <= (4 if array.dtype.kind == "f" else 1)
    return array.astype(np.float32 if narrow else np.float64, copy=False)


def checked_rows(data: Any, transpose: bool = False) -> Any:
    """A C-ordered two-dimensional array, or a CSR matrix of our own. Plain numbers are a column."""
    rows = data if is_sparse(data) else numbers(data, "The data")
    rows = rows.T if transpose else rows
    rows = _sparse_rows(rows) if is_sparse(rows) else rows
    if rows.ndim > 2:
        raise InputError(
            f"The data has shape {rows.shape}. Give it two dimensions: a row for each item."
        )
    if 0 in rows.shape:
        missing = "columns" if rows.shape[0] else "rows"
        raise InputError(f"The data is empty: it has no {missing}. Give at least one.")
    if isinstance(rows, np.ndarray):
        rows = np.ascontiguousarray(rows[:, None] if rows.ndim == 1 else rows)
        return rows if rows.flags.aligned else rows.copy()
    return rows


def one_for_each(vectors: Any, count: int, what: str = "rows to go with them") -> Any:
    """The checked rows of `vectors=`."""
    rows = checked_rows(vectors)
    if rows.shape[0] != count:
        raise InputError(
            f"{option('vectors')} has {rows.shape[0]:,} rows, and there are {count:,} {what}. Give "
            "one for each, in the same order. A file's empty rows do not count."
        )
    with known_by(Places(option("vectors"))):
        largest_size(rows)
    return rows


def largest_size(rows: Any) -> float:
    """The largest absolute value. NaN or infinity is an error that names the cell."""
    values = rows.reshape(-1) if isinstance(rows, np.ndarray) else rows.data
    largest = 0.0
    for part in spans(len(values), 1 << 17):
        size = float(np.abs(values[part]).max())
        if not math.isfinite(size):
            at = part.start + int(np.argmin(np.isfinite(values[part])))
            raise InputError(
                f"{cell('The data', *locate(rows, at))}: {values[at]} is not a finite number. "
                "Correct the cell, or leave out its row or column."
            )
        largest = max(largest, size)
    return largest


def locate(rows: Any, at: int) -> tuple[int, int]:
    """The row and column of a stored value."""
    if isinstance(rows, np.ndarray):
        return divmod(at, int(rows.shape[1]))
    return int(np.searchsorted(rows.indptr, at, side="right")) - 1, int(rows.indices[at])


def _sparse_rows(data: Any) -> Any:
    from scipy.sparse import csr_array

    if data.dtype.kind not in "fiub":
        raise InputError(f"The data has the type {data.dtype}. Convert it to real numbers.")
    if max(data.shape) * BYTES_PER_LINE > usable_memory():
        raise InputError(
            f"The data has shape {data.shape}, and this process has no room for so many rows or "
            "columns, even if they are empty. Leave out the empty ones."
        )
    rows = csr_array(data.reshape(-1, 1) if data.ndim == 1 else data, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def _parsed(array: Array, what: str) -> Array:
    parsed = np.empty(array.shape)
    for index, value in np.ndenumerate(array):
        if np.ndim(value):
            raise InputError(_ragged(array, what))
        try:
            parsed[index] = float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"{cell(what, *index[:2])}: {quoted(value)} is not a number. Correct the cell."
            ) from None
    return parsed


def _ragged(rows: Any, what: str) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return (
                f"{what} is ragged: row {row} has {counted(length, 'value')}, and row 0 has "
                f"{lengths[0]}. Give every row the same number."
            )
    return f"{what} holds lists where numbers belong. Give it as rows of plain numbers."
