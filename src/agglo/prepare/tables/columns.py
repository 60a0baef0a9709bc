"""What each column of a table is good for: a measurement, a row's name, or neither."""

import re
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api import types

from agglo.core.records import Array
from agglo.prepare.tables.frames import METADATA, cells_of, dtypes_of, holds_numbers
from agglo.prepare.tables.numerals import flags, holds_codes, mostly_numbers, sample_of
from agglo.prepare.tables.vectors import vector_width
from agglo.prepare.text.words import UNSPACED

ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id( .*)?|zip|(zip|post|postal|(tele)?phone) ?(code|number|no)"
)
"""Text or whole numbers under such a name identify something, even if they repeat."""
PHONE_NAME, LEAST_PHONE = re.compile(r"(tele)?phone|mobile|tel"), 10**6
"""Under such a name, numbers that are shorter, or differ in length, are minutes or subscribers."""
ITEMS = (
    "account|case|client|cust|customer|ean|emp|employee|entrez|gene|invoice|isbn|item|member|object"
    "|order|participant|passenger|patient|person|product|record|respondent|row|sample|serial|sku"
    "|store|student|subject|ticket|transaction|upc|user"
)
KEY_NAME = re.compile(
    rf"({ITEMS}) ?(id|no|nr|num|number|key|index)?|(.* )?(code|#)|.* (no|nr)|\w+nummer|unnamed \d+"
)
"""Whole numbers under such a name are an id if they are unique."""
LEADING_KEYS = {"no", "nr", "num", "number", "key", "index", "idx"}
"""These are too, in the first column."""
PROSE_WORDS, LONG_PROSE_WORDS, MOST_CATEGORIES = 4, 12, 30
"""Text of PROSE_WORDS is prose unless it repeats as categories do. Long text always is."""
CODED_ROWS, MOST_CODED = 30, 100
DATE_WORDS = {"date", "datum", "timestamp", "dob"}
EARLIER_LABELS = re.compile(r"cluster(_\d+)?(_name)?(\.\d+)?")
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
    PROSE = "prose"
    DATE = "date"
    EMBEDDINGS = "embeddings"
    LISTS = "lists of numbers"
    ID = "id"
    CONSTANT = "constant"
    EMPTY = "empty"
    LABELS = "earlier labels"
    METADATA = "metadata"


def survey(frame: Any) -> dict[str, Kind]:
    """The kind of every column. Those that are constant or empty still count as numeric here."""
    dtypes = dtypes_of(frame)
    numeric = [name for name, dtype in dtypes.items() if holds_numbers(dtype)]
    kinds = dict.fromkeys(dtypes, Kind.NUMBER)
    kinds |= {name: kind_of(frame[name]) for name in dtypes if not holds_numbers(dtypes[name])}
    for name in set(frame.attrs.get(METADATA, ())).intersection(kinds):
        names_rows = name == frame.columns[0] and kinds[name] != Kind.DATE
        kinds[name] = Kind.ID if names_rows else Kind.METADATA
    others = sum(kind == Kind.NUMBER for kind in kinds.values()) - 1
    # A glance at the first rows spares a wide table a look at each of its columns.
    top = frame.iloc[:8][numeric].to_numpy(np.float64, na_value=np.nan)
    whole = dict(zip(numeric, ~np.any(np.abs(top) > np.floor(np.abs(top)), axis=0), strict=True))
    named = False
    for place, (name, kind) in enumerate(kinds.items()):
        # R and pandas write no name above the row names.
        if (
            name == "Unnamed: 0"
            and kind == Kind.NUMBER
            and len(kinds) > 1
            and frame[name].is_unique
        ):
            kinds[name] = Kind.ID
        if kinds[name] not in (Kind.NUMBER, Kind.TEXT, Kind.PROSE) or not whole.get(name, True):
            continue
        if EARLIER_LABELS.fullmatch(name):
            kinds[name] = Kind.LABELS
        elif named_as_id(name):
            kinds[name] = Kind.ID
        elif kind == Kind.TEXT and not named and is_unique_text(frame[name], place == 0):
            kinds[name], named = Kind.ID, True
        elif name in whole and (others or (place == 0 and len(kinds) > 2)):
            values, words = frame[name].to_numpy(np.float64, na_value=np.nan), words_of(name)
            if DATE_WORDS.intersection(words) and np.all((values > 9999) | np.isnan(values)):
                kinds[name] = Kind.DATE
            elif _numbers_rows(values[~np.isnan(values)], words, place == 0, others):
                kinds[name] = Kind.ID
    return kinds


def coded_columns(rows: Array, from_zero: Any = False) -> list[int]:
    """A few columns of 1, 2, 3 among measurements. Where most are like that, they are ratings.

    Those that `from_zero` marks may also run 0, 1, 2.
    """
    top, coded = rows[:CODED_ROWS], []
    small = np.flatnonzero((np.isin(top, range(10)) | np.isnan(top)).all(axis=0))
    for k in small.tolist() if len(rows) >= CODED_ROWS and len(small) <= MOST_CODED else ():
        values = np.unique(rows[~np.isnan(rows[:, k]), k])
        starts = (0, 1) if np.ndim(from_zero) and from_zero[k] else (1,)
        if 1 < len(values) < 10 and values[0] in starts and np.all(np.diff(values) == 1):
            coded.append(k)
    return coded if 2 * len(coded) < rows.shape[1] else []


def named_as_id(name: str) -> bool:
    words = words_of(name)
    return bool(ID_NAME.fullmatch(" ".join(words))) and words[0] not in ("pct", "percent")


def named_as_title(name: str) -> bool:
    return not {"title", "subject", "headline", "heading", "name"}.isdisjoint(words_of(name))


def kind_of(column: Any) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Kind.TEXT
    if (width := vector_width(column)) is not None:
        return Kind.EMBEDDINGS if width else Kind.LISTS
    inferred = types.infer_dtype(column, skipna=True)
    if inferred.startswith(("date", "time", "period", "bytes")):
        return Kind.TEXT if inferred == "bytes" else Kind.DATE
    cells = cells_of(column)
    if cells.null_count == len(cells):
        return Kind.EMPTY
    if mostly_numbers(cells):
        return Kind.TEXT if holds_codes(cells) else Kind.NUMBER
    dates = flags(pc.match_substring_regex(sample_of(cells), f"(?i)^({'|'.join(DATES)})"))
    if dates.mean() > 0.5:
        return Kind.DATE
    return Kind.PROSE if _is_prose(sample_of(cells)) else Kind.TEXT


def _is_prose(cells: Any) -> bool:
    # In a script without spaces, a word is about two characters.
    words = rf"[{UNSPACED}]{{1,2}}|\pL[^\s{UNSPACED}]*"
    heads = pc.utf8_slice_codeunits(cells, 0, 400)
    length = pc.mean(pc.count_substring_regex(heads, words)).as_py()
    varied = pc.count_distinct(cells).as_py() > min(len(cells) / 2, MOST_CATEGORIES)
    return bool(length >= (PROSE_WORDS if varied else LONG_PROSE_WORDS))


def is_unique_text(column: Any, leads: bool) -> bool:
    """In the first column, a few names may be missing or shared."""
    if isinstance(column.dtype, pd.CategoricalDtype) and (column.dtype.ordered or not leads):
        return False
    return bool(pc.count_distinct(cells_of(column)).as_py() >= len(column) * (0.9 if leads else 1))


def _numbers_rows(values: Array, words: list[str], leads: bool, others: int) -> bool:
    """Whether these are a running number, or unique and named like an id."""
    n = len(values)
    if n < 2 or not np.isfinite(values).all() or np.any(values != np.floor(values)):
        return False
    first, name = values.min(), " ".join(words)
    # Heights or ages may run on without a gap by chance, but they do not start as a count does.
    counts = first in (0, 1) or first >= 1000 or first % 100 == 1
    # A few rows may count up from 1 too, as a teacher's x does.
    long = n >= 8 or (leads and first in (0, 1) and others > 1 and n > 3)
    if counts and long and np.all(np.diff(values) == 1):
        return True
    if PHONE_NAME.fullmatch(name):
        return bool(first >= LEAST_PHONE and np.ptp(np.floor(np.log10(values))) == 0)
    keyed = KEY_NAME.fullmatch(name) and (leads or n >= 20)
    shuffled = n >= 20 and first in (0, 1) and np.ptp(values) == n - 1
    evident = keyed or (leads and (shuffled or name in LEADING_KEYS))
    return bool(evident and pd.Index(values).is_unique)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|#", spaced.lower())
