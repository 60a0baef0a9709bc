"""Writing a table as CSV, TSV, Excel or Parquet. Text stays text, and numbers stay numbers."""

import datetime
import decimal
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from agglo.core.errors import InputError, listed, quoted
from agglo.core.output import scratch_folder
from agglo.io.arrow import arrow_threads
from agglo.prepare.tables.frames import holds_numbers, spelled

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet")
FORMULA = r"(?s)^(?![-+]?[\d. ]*$)(?=\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\r])"
"""Text that a spreadsheet would run, on opening a CSV file. A signed number, or a phone number
with nothing but spaces in it, is harmless."""
EXCEL_EPOCH, EXCEL_LEAP = datetime.datetime(1899, 12, 31), 60
CHUNK_CELLS = 1 << 22
WORDY = ("distinctive", "terms", "titles")
"""These columns of a profile are made wide enough to read."""
MIXED = ("mixed", "mixed-integer")
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_TEXT, EXCEL_WHOLE = 1_048_575, 16_384, 32_767, 10**15


def write_table(frame: Any, path: Path) -> str:
    """Returns what to say of any cell that had to be changed."""
    if path.suffix == ".xlsx":
        write_workbook({"clusters": frame}, path)
    elif path.suffix == ".parquet":
        mixed = [name for name in frame if pd.api.types.infer_dtype(frame[name]) in MIXED]
        with arrow_threads():
            frame.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)
    else:
        return _write_text(frame, path)
    return ""


def _write_text(frame: Any, path: Path) -> str:
    safe, changed = frame.copy(deep=False), []
    safe.columns = _inert(frame.columns.to_series())
    for name, title, dtype in zip(frame.columns, safe.columns, frame.dtypes, strict=True):
        if not holds_numbers(dtype):
            safe[title] = _inert(texts := _texts(frame[name]))
        if title != name or (not holds_numbers(dtype) and not safe[title].equals(texts)):
            changed.append(name)
    # With CRLF as the line end, a cell that holds either of its characters gets quotes.
    separator = "\t" if path.suffix == ".tsv" else ","
    # pandas would write a wide table a row at a time, at a cost for each column every time.
    rows = min(CHUNK_CELLS // frame.shape[1] + 1, 10_000)
    safe.to_csv(path, sep=separator, index=False, lineterminator="\r\n", chunksize=rows)
    return (
        f"Text that a spreadsheet would run as a formula got a leading apostrophe, in "
        f"{listed(changed)}. Write .xlsx or .parquet to keep it as it is."
    ) * bool(changed)


def check_fits_excel(rows: int, added: int, frame: Any) -> None:
    columns = added + (0 if frame is None else frame.shape[1])
    way_out = "Write .csv or .parquet instead."
    if rows > EXCEL_ROWS or columns > EXCEL_COLUMNS:
        raise InputError(
            f"Excel holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns, and the output has "
            f"{rows:,} and {columns:,}. {way_out}"
        )
    for name, dtype in () if frame is None else frame.dtypes.items():
        if not holds_numbers(dtype) and (_texts(frame[name]).str.len() > EXCEL_TEXT).any():
            raise InputError(
                f"Column {quoted(name)} has a cell longer than Excel's {EXCEL_TEXT:,} characters. "
                + way_out
            )


def _texts(column: Any) -> Any:
    plain = column.map(spelled, na_action="ignore") if column.dtype == object else column
    return plain.astype("string[python]")


def _inert(column: Any) -> Any:
    return _texts(column).str.replace(FORMULA, "'", regex=True)


def write_workbook(frames: dict[str, Any], path: Path) -> None:
    """A sheet for each table."""
    import xlsxwriter

    options = {"constant_memory": True, "use_zip64": max(map(len, frames.values())) > 10**5}
    try:
        with (
            scratch_folder(path) as folder,
            xlsxwriter.Workbook(path, options | {"tmpdir": folder}) as book,
        ):
            for title, frame in frames.items():
                _write_sheet(book, title, frame)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _write_sheet(book: Any, title: str, frame: Any) -> None:
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    days, moments = (
        book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
    )
    for k, name in enumerate(frame.columns):
        sheet.set_column(k, k, 70 if name in WORDY else min(max(len(name) + 2, 12), 40))
        sheet.write_string(0, k, name, bold)
    columns = (frame[name].array for name in frame)
    for row, cells in enumerate(zip(*columns, strict=True), 1):
        for k, cell in enumerate(cells):
            _write_cell(sheet, row, k, cell, days, moments)


def _write_cell(sheet: Any, row: int, k: int, cell: Any, days: Any, moments: Any) -> None:
    cell = float(str(cell)) if isinstance(cell, np.float32 | decimal.Decimal) else cell
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if (
        cell is None
        or cell is pd.NA
        or cell is pd.NaT
        or (isinstance(cell, float) and cell != cell)
    ):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, k, cell)
    elif math.isfinite(cell) if isinstance(cell, float) else _is_short_whole(cell):
        sheet.write_number(row, k, cell)
    elif isinstance(cell, datetime.date) and cell.year >= 1900:
        timed = isinstance(cell, datetime.datetime) and cell.time() != datetime.time()
        sheet.write_number(row, k, _serial(cell), moments if timed else days)
    else:
        # XlsxWriter would take text in this form to be its own markup.
        text = spelled(cell)
        sheet.write_string(row, k, text + " " * (text.startswith("<r>") and text.endswith("</r>")))


def _serial(date: datetime.date) -> float:
    """Excel's days, which count a 29 February 1900. XlsxWriter takes 1 January for a bare time."""
    time = date.time() if isinstance(date, datetime.datetime) else datetime.time()
    days = (datetime.datetime.combine(date, time) - EXCEL_EPOCH) / datetime.timedelta(days=1)
    return days + (days >= EXCEL_LEAP)


def _is_short_whole(cell: Any) -> bool:
    """Excel keeps 15 digits, so a longer id is written as text."""
    return isinstance(cell, int) and abs(cell) < EXCEL_WHOLE
