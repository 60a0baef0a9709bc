"""The quick way through a large, clean CSV file.

Its first lines are read with full care, which settles the separator and each column's type. Arrow
then parses the rest straight into those types. Anything that does not fit gives None, and the
whole file is read with care.
"""

import mmap
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from agglo.core.job import Job, spans
from agglo.core.output import FilePath
from agglo.files.layout import TOTAL
from agglo.files.typed import typed_column
from agglo.prepare.numerals import TEXT, plain_numbers, tidied

LEAST_BYTES, HEAD_BYTES = 1 << 21, 1 << 14
GAPS = ["", "NA", "NaN", "nan"]


def head_of(path: FilePath) -> str | None:
    """Whole lines, if they are UTF-8 and more than a few."""
    with open(path, "rb") as file:
        head = file.read(HEAD_BYTES)
    try:
        return head[: head.rindex(b"\n")].decode("utf-8-sig") if head.count(b"\n") > 8 else None
    except UnicodeError:
        return None


def read_like(path: FilePath, head: Any, separator: str) -> Any:
    """The whole file as a DataFrame, given that of its first lines."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as raw:
        # These bytes begin the accents that would have to be composed with their letters.
        if raw.find(b"\xcc") >= 0 or raw.find(b"\xe3\x82\x99") >= 0:
            return None
        if raw.find(b'"') >= 0 and raw.find(f'{separator} "'.encode()) >= 0:
            return None
        kinds = {name: dtype.kind for name, dtype in head.dtypes.items()}
        lines, zeros = _survey(raw, raw.find(b'"') >= 0, "i" in kinds.values())
    types = {"f": pa.float64(), "i": TEXT if zeros else pa.int64()}
    try:
        table = pyarrow.csv.read_csv(
            pa.memory_map(str(path)),
            pyarrow.csv.ReadOptions(column_names=list(kinds), skip_rows=1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types={name: types.get(kind, TEXT) for name, kind in kinds.items()},
                null_values=GAPS,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns: dict[str, Any] = dict.fromkeys(kinds)
    with Job() as job:
        job.each(
            lambda name: columns.update({name: _column(table[name], kinds[name])}), list(kinds)
        )
    frame = pd.DataFrame(columns, copy=False)
    last = frame.iloc[-1].dropna()
    if lines not in (None, len(frame) + 1) or (len(last) < len(kinds) and _ends_oddly(frame, last)):
        return None
    if any(isinstance(cell, str) and (TOTAL.fullmatch(cell) or "\n" in cell) for cell in last):
        return None
    gaps = all(frame[name].hasnans for name in kinds)
    return None if gaps and frame.isna().all(axis=1).any() else frame


def _ends_oddly(frame: Any, last: Any) -> bool:
    """Whether a last row with gaps could be a remark, or sums without a label."""
    return len(last) < 2 or frame.columns[0] not in last


def _survey(raw: mmap.mmap, count_lines: bool, seek_zeros: bool) -> tuple[int | None, bool]:
    """The number of lines, and whether any cell could be a code with a leading zero."""
    data, lines, zeros = np.frombuffer(raw, np.uint8), [int(raw[-1] != ord("\n"))], []

    def look(part: slice) -> None:
        if count_lines:
            lines.append(int(np.count_nonzero(data[part] == ord("\n"))))
        if seek_zeros:
            own = data[part.start : part.stop + 2]
            starts = (own[:-2] < ord("-")) & (own[1:-1] == ord("0"))
            zeros.append((starts & (own[2:] - np.uint8(ord("0")) < 10)).any())

    with Job() as job:
        job.each(look, spans(len(data), 1 << 18) if count_lines or seek_zeros else [])
    data = data[:0].copy()  # The map cannot close while a view of it lives.
    return sum(lines) if count_lines else None, any(zeros)


def _column(cells: Any, kind: str) -> Any:
    if cells.type == TEXT:
        cells = tidied(cells)
        return typed_column(cells, plain_numbers(cells) if kind == "i" else None, None)
    gappy = kind == "i" and cells.null_count
    return pd.Int64Dtype().__from_arrow__(cells) if gappy else cells.to_numpy()
