"""Any table as a pandas DataFrame with plain names, and its columns as numbers or as text."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from agglo.core import places
from agglo.core.errors import InputError, listed, option, quoted
from agglo.core.records import Array
from agglo.prepare.arrays import NOTES
from agglo.prepare.tables.numerals import Numerals, flags, plain_numbers, tidied, without_markers

ANNOTATIONS = "agglo.annotations"
"""A key of `DataFrame.attrs`: the rows under the header that describe the columns. They are JSON,
which pandas need not copy at every step."""
METADATA = "agglo.metadata"
"""Another: the columns that the file's format says are no measurements."""
FILE = "agglo.file"
"""Another: the name of the file that was read, without its folder."""
MISSING = "agglo.missing"
"""Another: the cells that the user had read as missing."""


def as_frame(data: Any) -> Any:
    """A copy, whose columns have distinct strings for names."""
    if isinstance(data, pd.DataFrame | pd.Series):
        frame = data.copy()
    else:
        frame = from_arrow(data.to_frame().to_arrow() if len(data.shape) == 1 else data.to_arrow())
    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
    frame.columns = distinct_names(frame.columns.tolist())
    for name, dtype in dtypes_of(frame).items():
        if dtype.type is np.object_ and types.infer_dtype(frame[name]) == "boolean":
            frame[name] = frame[name].astype("boolean")
    return frame


def dtypes_of(frame: Any) -> dict[str, Any]:
    """For a wide table, this is several times as quick as pandas' own `to_dict`."""
    return dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))


def frame_with_rows(data: Any) -> Any:
    frame = as_frame(data)
    if not len(frame):
        raise InputError("The table is empty: it has no rows. Give at least one.")
    return frame


def from_arrow(table: Any) -> Any:
    """Whole numbers stay whole, and so exact, beside a missing cell."""
    return table.to_pandas(
        types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get
    )


def distinct_names(labels: Iterable[Any]) -> list[str]:
    """As pandas names the columns of a file: x, x.1, x.2, and "Unnamed: 3" for a blank."""
    names: dict[str, int] = {}
    for place, label in enumerate(labels):
        text = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        name = base = f"Unnamed: {place}" if label is None or not text.strip() else text
        while name in names:
            names[base] += 1
            name = f"{base}.{names[base]}"
        names[name] = 0
    return list(names)


def find_columns(frame: Any, wanted: Any, asker: str) -> list[str]:
    """How a table, or a list of its columns, spells these names. Case and padding do not matter."""
    if wanted is None:
        return []
    wanted = [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted
    exact = set(columns := frame if isinstance(frame, list) else frame.columns.tolist())
    loose = {name.strip().casefold(): name for name in reversed(columns)}
    found = []
    for name in map(str, wanted):
        if name not in exact and name.strip().casefold() not in loose:
            raise InputError(
                f"{asker} needs the column {quoted(name)}, which the table does not have. "
                f"Its columns are {listed(columns, 20)}."
            )
        found.append(name if name in exact else loose[name.strip().casefold()])
    return list(dict.fromkeys(found))


def holds_numbers(dtype: Any) -> bool:
    if isinstance(dtype, np.dtype):  # The quick way, as a wide table asks this of each column.
        return dtype.kind in "fiub"
    return bool(types.is_numeric_dtype(dtype) and not types.is_complex_dtype(dtype))


def cells_of(column: Any) -> Any:
    """The column as Arrow text. A whole number is spelled alike, whatever else the column holds."""
    try:
        if isinstance(column.dtype, pd.CategoricalDtype) or types.is_object_dtype(column):
            column = column.astype(object).map(spelled, na_action="ignore")
        cells = tidied(pa.array(column.astype("string"), from_pandas=True))
    except UnicodeEncodeError as error:
        raise InputError(
            f"{quoted(error.object)} holds half of a character, as a cut-off emoji leaves. Correct "
            "it."
        ) from None
    return pc.replace_substring_regex(cells, r"\.0$", "") if types.is_float_dtype(column) else cells


def without_missing(column: Any, markers: tuple[str, ...]) -> Any:
    gaps = flags(without_markers(cells_of(column), markers).is_null())
    return column.mask(gaps) if gaps.any() else column


def spelled(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.hex()
    if isinstance(cell, np.ndarray):  # Its own text has few digits, and skips most of a long one.
        return f"[{', '.join(map(str, cell))}]"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def texts_of(column: Any) -> tuple[str, ...]:
    return tuple(cells_of(column).fill_null("").to_pylist())


def index_names(frame: Any) -> tuple[str, ...] | None:
    index = frame.index
    if isinstance(index, pd.MultiIndex):
        return tuple(" ".join(map(str, labels)) for labels in index)
    return None if index.equals(pd.RangeIndex(len(index))) else texts_of(index.to_series())


def numbers_of(
    frame: Any, names: list[str], leave_out: bool = True, infinite: bool = False
) -> Array:
    """These columns in float64, with NaN for gaps. Any other cell is an error that names it.

    So is infinity, unless that may stand in a column of numbers.
    """
    dtypes = dtypes_of(frame)
    ready = np.array([holds_numbers(dtypes[name]) for name in names], bool)
    rows = np.empty((len(frame), len(names)))
    block = frame[[name for name, is_ready in zip(names, ready, strict=True) if is_ready]]
    rows[:, slice(None) if ready.all() else ready] = block.to_numpy(np.float64, na_value=np.nan)
    for place in np.flatnonzero(~ready):
        rows[:, place] = parsed_numbers(cells_of(frame[names[place]]))
    for row, place in np.argwhere(np.isinf(rows) & ~(ready & infinite))[:1]:
        name = names[place]
        raise InputError(
            f"{places.cell('The table', row, name)}: {quoted(frame[name].iloc[row])} is not a "
            f"number{_why(frame[name], row)}. {_ways_out(frame, row, name, leave_out)}."
        )
    return rows


def annotations_of(frame: Any) -> dict[str, dict[str, str]]:
    """For each row that describes the columns, its cells by column."""
    return dict(json.loads(frame.attrs.get(ANNOTATIONS, "{}")))


def _ways_out(frame: Any, row: int, name: str, leave_out: bool) -> str:
    ways, text = ["Correct or empty the cell"], str(frame[name].iloc[row])
    if NOTES in frame.attrs and not any(map(str.isdigit, text)):
        ways.append(f"read it as missing with {option('missing', [text])}")
    lines = places.current.get().labels
    if NOTES in frame.attrs and lines is not None and not text[:1].isdigit():
        ways.append(f"skip its row with {option('ignore_rows', lines[row])}")
    if leave_out:
        ways.append(f"leave the column out with {option('ignore', [name])}")
    if leave_out and name == frame.columns[0]:
        ways.append(f"make it the row names with {option('id', name)}")
    return ", or ".join(ways)


def parsed_numbers(cells: Any) -> Array:
    """With infinity for whatever is not a number."""
    if (values := plain_numbers(cells)) is not None:
        return values
    numerals = Numerals(cells)
    evidence = numerals.evidence()
    values, stray = numerals.values("," if evidence.commas > evidence.points else ".")
    return np.where(stray, np.inf, values)


def _why(column: Any, row: int) -> str:
    if holds_numbers(column.dtype):
        return " that can be clustered"
    alone = Numerals(cells_of(column.iloc[row : row + 1]))
    return " in the same form as the others in its column" * bool(alone.numeric[0])


def in_order(column: Any, asker: str) -> Array:
    """Numbers as they are, and anything else as its rank; with NaN for gaps."""
    if column.ndim > 1:
        raise InputError(f"{asker} must have one value for each row, in a list or a Series.")
    if holds_numbers((column := column.infer_objects()).dtype):
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    codes = pd.factorize(column, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def _column_of_names(values: Any, names: tuple[str, ...] | None) -> Any:
    """In a sheet that has no names for its index: a column that has most of these, each once."""
    if not names or values.ndim == 1 or values.shape[1] < 2:
        return None
    for key in values if types.is_integer_dtype(values.index) and values.columns.is_unique else ():
        cells = set(texts_of(values[key]))
        if len(cells) == len(values) and 2 * len(cells.intersection(names)) > len(set(names)):
            return key
    return None


def by_names(
    values: Any, names: tuple[str, ...] | None, n: int, asker: str, table: Any, item: str = "row"
) -> Any:
    """A Series or DataFrame of n rows: joined by the table's index, by name, or in order."""
    values = values.to_pandas() if hasattr(values, "to_pandas") else values
    indexed = isinstance(values, pd.Series | pd.DataFrame)
    if isinstance(values, Mapping):
        columns = any(np.ndim(value) or isinstance(value, Mapping) for value in values.values())
        values = pd.DataFrame(values) if columns else pd.Series(values)
    elif not isinstance(values, pd.Series | pd.DataFrame):
        if np.ndim(values) != 1:
            raise InputError(f"{asker} must have one value for each {item}, in a list or a Series.")
        values = pd.Series(list(values))
    if (key := _column_of_names(values, names)) is not None:
        values, indexed = values.set_index(key), False
    theirs = index_names(values)
    if indexed and table is not None and len(values) == len(table):
        if values.index.equals(table.index):
            return values.reset_index(drop=True)
        if (
            values.index.is_unique
            and table.index.is_unique
            and values.index.isin(table.index).all()
        ):
            return values.loc[table.index].reset_index(drop=True)
    if names is not None and theirs is not None and theirs != names:
        if not set(names).isdisjoint(theirs):
            if len(set(theirs)) < len(theirs):
                raise InputError(f"{asker} has a name twice, so it cannot be joined by name.")
            return values.set_axis(theirs).reindex(names).reset_index(drop=True)
        if not types.is_integer_dtype(values.index):
            raise InputError(
                f"{asker} shares no name with the {item}s: it has {listed(theirs, 3)}, and they "
                f"have {listed(names, 3)}. Use the {item}s' names, or give a plain list."
            )
    if len(values) != n:
        raise InputError(
            f"{asker} has {len(values):,} values, and there are {n:,} {item}s. Give one for each "
            f"{item}, or give both the same names."
        )
    return values.reset_index(drop=True)
