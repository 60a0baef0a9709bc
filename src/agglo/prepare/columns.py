"""What each column of a table is good for: a measurement, a row's name, or neither."""

import re
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api import types

from agglo.core.records import Array
from agglo.prepare.frames import cells_of, holds_numbers
from agglo.prepare.numerals import flags, holds_codes, mostly_numbers, sample_of

ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id( .*)?|(zip|post|postal|(tele)?phone) ?(code|number|no)?"
)
"""Text or whole numbers under such a name identify something, even if they repeat."""
KEY_WORDS = {"no", "nr", "num", "number", "code", "key", "index", "idx", "row", "#"}
"""Whole numbers under a name that ends in one of these are an id if they are unique."""
ITEMS = (
    "account|case|client|cust|customer|ean|emp|employee|entrez|gene|isbn|item|member|object|order"
    "|participant|passenger|patient|person|product|record|sample|sku|store|student|subject|ticket"
    "|transaction|upc|user"
)
KEY_NAME = re.compile(rf"({ITEMS})(id|no|nr)?|rowid|\w+nummer")
DATE_WORDS = {"date", "datum", "timestamp", "dob"}
EARLIER_LABELS = re.compile(r"cluster(_\d+)?(\.\d+)?")
VECTOR = re.compile(r"\[\s*-?\d+\.[-+.,\de\s]*\]$")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATES = (
    rf"\d{{1,4}}[-/.](\d\d?|{MONTH})[-/.]\d{{1,4}}(\b|T)",
    rf"\d\d? {MONTH} \d{{4}}",
    rf"{MONTH} \d\d?, \d{{4}}",
    r"\d\d?:\d\d(:\d\d)?$",
)


class Kind(Enum):
    NUMBER = "numeric"
    TEXT = "text"
    DATE = "date"
    VECTORS = "lists of numbers"
    ID = "id"
    CONSTANT = "constant"
    EMPTY = "empty"
    LABELS = "earlier labels"


def survey(frame: Any) -> dict[str, Kind]:
    """The kind of every column. Those that are constant or empty still count as numeric here."""
    kinds = {
        name: Kind.NUMBER if holds_numbers(dtype) else _kind_of(frame[name])
        for name, dtype in frame.dtypes.items()
    }
    numeric = [name for name, dtype in frame.dtypes.items() if holds_numbers(dtype)]
    others = sum(kind == Kind.NUMBER for kind in kinds.values()) - 1
    # A glance at the first rows spares a wide table a look at each of its columns.
    top = frame.iloc[:8][numeric].to_numpy(np.float64, na_value=np.nan)
    whole = dict(zip(numeric, ~np.any(np.abs(top) > np.floor(np.abs(top)), axis=0), strict=True))
    named = False
    for place, (name, kind) in enumerate(kinds.items()):
        words = _words(name)
        if kind in (Kind.DATE, Kind.EMPTY, Kind.VECTORS) or not whole.get(name, True):
            continue
        if EARLIER_LABELS.fullmatch(name):
            kinds[name] = Kind.LABELS
        elif named_as_id(name):
            kinds[name] = Kind.ID
        elif kind == Kind.TEXT and not named and _is_unique_text(frame[name], place == 0):
            kinds[name], named = Kind.ID, True
        elif name in whole and others:
            values = frame[name].to_numpy(np.float64, na_value=np.nan)
            if DATE_WORDS.intersection(words) and np.all((values > 9999) | np.isnan(values)):
                kinds[name] = Kind.DATE
            elif _numbers_rows(values[~np.isnan(values)], words, place == 0, others):
                kinds[name] = Kind.ID
    return kinds


def named_as_id(name: str) -> bool:
    words = _words(name)
    return bool(ID_NAME.fullmatch(" ".join(words))) and words[0] not in ("pct", "percent")


def _kind_of(column: Any) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Kind.TEXT
    if all(VECTOR.match(str(cell)) for cell in column.iloc[:8].dropna().tolist() or [""]):
        return Kind.VECTORS
    inferred = types.infer_dtype(column, skipna=True)
    if inferred.startswith(("date", "time", "period", "bytes")):
        return Kind.TEXT if inferred == "bytes" else Kind.DATE
    cells = cells_of(column)
    if cells.null_count == len(cells):
        return Kind.EMPTY
    if mostly_numbers(cells):
        return Kind.TEXT if holds_codes(cells) else Kind.NUMBER
    dates = flags(pc.match_substring_regex(sample_of(cells), f"(?i)^({'|'.join(DATES)})"))
    return Kind.DATE if dates.mean() > 0.5 else Kind.TEXT


def _is_unique_text(column: Any, leads: bool) -> bool:
    """In the first column, a few names may be missing or shared."""
    if isinstance(column.dtype, pd.CategoricalDtype) and (column.dtype.ordered or not leads):
        return False
    return bool(pc.count_distinct(cells_of(column)).as_py() >= len(column) * (0.9 if leads else 1))


def _numbers_rows(values: Array, words: list[str], leads: bool, others: int) -> bool:
    """Whether these are a running number, or unique and named like one."""
    n = len(values)
    if n < 2 or not np.isfinite(values).all() or np.any(values != np.floor(values)):
        return False
    steps = np.diff(values)
    # A few rows may count up by chance, as a teacher's x does.
    if np.all(steps == 1) and (n >= 8 or (leads and values[0] in (0, 1) and others > 1 and n > 3)):
        return True
    last = words[-1] if words else ""
    keyed = last in KEY_WORDS or words[:1] == ["unnamed"] or KEY_NAME.fullmatch(last)
    # Measurements this close together would repeat: these are row numbers, shuffled or thinned.
    dense = n >= 20 and np.ptp(values) < (3 * n if leads else n) and "age" not in words
    return bool((dense or (keyed and (leads or n >= 20))) and pd.Index(values).is_unique)


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|#", spaced.lower())
