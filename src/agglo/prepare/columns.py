"""What each column of a table is good for: a measurement, a row's name, or neither."""

import re
from collections.abc import Hashable
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from agglo.core.errors import CellError, quoted
from agglo.core.records import Array

ID_WORDS = {"id", "ids", "uuid", "guid", "identifier"}
"""A column with one of these in its name identifies something, whatever it holds."""
KEY_WORDS = {"no", "nr", "num", "number", "code", "key", "index", "idx", "row", "unnamed", "#"}
"""A column whose name ends in one of these is an id if it holds unique whole numbers."""


class Kind(Enum):
    NUMBER = "numeric"
    TEXT = "text"
    DATE = "date"
    ID = "id"
    CONSTANT = "constant"


def kind_of(column: Any) -> Kind:
    """From the values alone. A column with more numbers than words is numeric."""
    if types.is_bool_dtype(column) or (
        types.is_numeric_dtype(column) and not types.is_complex_dtype(column)
    ):
        return Kind.NUMBER
    inferred = types.infer_dtype(column, skipna=True)
    if inferred.startswith(("date", "time", "period")):
        return Kind.DATE
    if inferred == "categorical":
        return Kind.TEXT
    present = column.dropna()
    sample = present.iloc[:: len(present) // 1000 + 1].astype(object)
    if any(isinstance(value, str) and re.fullmatch(r"0\d+", value) for value in sample):
        return Kind.TEXT  # Codes, such as 00123: no measurement is written with leading zeros.
    return Kind.NUMBER if 2 * _parsed(sample).notna().sum() > len(sample) else Kind.TEXT


def numbers_in(column: Any, name: Hashable) -> Array:
    """The column in float64, with NaN for gaps. Anything else is an error that names the cell."""
    parsed = column if types.is_numeric_dtype(column) else _parsed(column.astype(object))
    values: Array = parsed.to_numpy(np.float64, na_value=np.nan)
    faulty = np.flatnonzero(~np.isfinite(values) & column.notna().to_numpy())
    if len(faulty):
        raise CellError(
            int(faulty[0]),
            name,
            f"{quoted(column.iloc[faulty[0]])} is not a {'finite ' * np.isinf(values[faulty[0]]).item()}number. "
            f"Correct the cell, or leave the column out with ignore=[{quoted(name)}].",
        )
    return values


def is_id(column: Any, name: Hashable, kind: Kind, leads: bool, other_numbers: int) -> bool:
    """Unique text, a running number, or named like an id. `leads` says that it comes first."""
    words = _words(name)
    if ID_WORDS.intersection(words):
        return True
    if kind == Kind.TEXT:
        return bool(column.notna().all() and column.astype(str).is_unique)
    if kind != Kind.NUMBER or not other_numbers or not types.is_numeric_dtype(column):
        return False
    values = column.to_numpy(np.float64, na_value=np.nan)
    n = len(values)
    if n < 3 or not np.isfinite(values).all() or np.any(values % 1):
        return False
    steps = np.diff(values)
    if np.all(steps == 1):
        # A few rows may count up by chance, as a teacher's x does.
        if n >= 8 or (leads and values[0] in (0, 1) and other_numbers > 1):
            return True
    elif n >= 20 and leads and steps.min() > 0 and np.median(steps) == 1:
        return True  # Some rows were deleted.
    named = not words or words[-1] in KEY_WORDS or words[0] == "unnamed" or words[-1].endswith("id")
    shuffled = n >= 20 and np.ptp(values) == n - 1
    return bool((named or shuffled) and column.is_unique)


def _words(name: Hashable) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W_]+|#", spaced.lower())


def _parsed(values: Any) -> Any:
    return pd.to_numeric(values, errors="coerce")
