"""`read`: a file of any format that agglo takes, as something that `cluster` takes."""

import io
import os
import re
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agglo.core.errors import InputError, counted, option, printable
from agglo.core.output import STDIN, FilePath
from agglo.core.places import FROM_ZERO, Places
from agglo.core.runtime.job import Job
from agglo.io.read.arrays import read_array
from agglo.io.read.formats import Plain, as_plain
from agglo.io.read.raw import decoded, read_bytes
from agglo.io.read.settings import Reading
from agglo.prepare.arrays import NOTES

if TYPE_CHECKING:
    from agglo.io.read.grid import Grid

SIGNATURES = {b"\x93NUMPY": "npy", b"PAR1": "parquet", b"PK\x03\x04": "zip", b"\xd0\xcf\x11": "xls"}
BINARY = (".npy", ".npz", ".parquet", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Input(NamedTuple):
    data: Any
    places: Places = FROM_ZERO
    """Where each row is in the file."""


def read(
    path: FilePath,
    *,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    ignore_rows: str | int | Iterable[str | int] | None = None,
    missing: str | float | Iterable[str | float] | None = None,
    threads: int | None = None,
) -> Any:
    """Read CSV or TSV (also gzipped), Excel, Parquet or JSON Lines as a DataFrame; or .npy or .npz.

    A folder of .txt and .md files, or a text file of one document a line, is a table of documents.
    ARFF, GCT, GEO, featureCounts, PHYLIP, Eurostat and Qualtrics files are known by how they begin.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1. By default the first with numbers.
    header : bool, optional
        Whether the table's first row holds column names. By default the cells tell.
    decimal : str, optional
        The decimal mark, "." or ",". By default the cells tell.
    encoding : str, optional
        The text's encoding. By default the bytes tell.
    ignore_rows : str, int or list, optional
        Rows to skip, each by its first cell, or by its line counting from 1. "none" keeps those
        that would be skipped unasked, such as a row of totals.
    missing : str, float or list, optional
        Cells that mean no value, such as "?" or -99, besides the usual ones.
    threads : int, optional
        By default, as many as the cores that the process may use.

    Returns
    -------
    pandas.DataFrame, ndarray or sparse matrix
        What `cluster` takes. What was decided in reading goes into its notes.
    """
    rows = tuple(
        int(row) if isinstance(row, Integral) else str(row) for row in _several(ignore_rows)
    )
    markers = tuple(str(each).strip().removesuffix(".0") for each in _several(missing))
    with Job(threads):
        return read_input(path, Reading(sheet, header, decimal, encoding, rows, markers)).data


def _several(given: Any) -> Iterable[Any]:
    lone = isinstance(given, str) or not isinstance(given, Iterable)
    return () if given is None else [given] if lone else given


def read_input(path: FilePath, how: Reading) -> Input:
    name = "Standard input" if path == STDIN else printable(os.fspath(path))
    if how.decimal not in (None, ".", ","):
        raise InputError(f'{option("decimal", how.decimal)} is unknown. Give "." or ",".')
    suffix = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    try:
        if path != STDIN and os.path.isdir(path):
            from agglo.io.read.documents import read_folder

            frame = read_folder(Path(path), how.encoding)
            return _records(frame, Places(name, "file", frame.index.to_numpy()), how)
        if suffix == ".npy" and os.path.isfile(path) and _kind_of_file(path) == "npy":
            return _array(path, name, how)
        raw = read_bytes(path, name)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    kind = _kind_of(raw)
    if kind is None and suffix in BINARY:
        raise InputError(f"{name} is not a {suffix} file, whatever its name. Save it again.")
    if suffix == ".agglo":
        raise InputError(f"{name} is a saved tree. Open it with agglo.load, or agglo cut.")
    if kind == "npy" or (kind == "zip" and (suffix == ".npz" or b".npy" in raw[:200])):
        return _array(io.BytesIO(raw), name, how)
    if how.sheet is not None and kind not in ("zip", "xls"):
        raise InputError(f"{name} is not a workbook, so it has no sheets. Drop {option('sheet')}.")
    from agglo.io.arrow import arrow_threads
    from agglo.io.read.grid import sheet_grid
    from agglo.io.read.records import read_parquet

    notes: list[str] = []
    with arrow_threads():
        if kind == "parquet":
            return _records(read_parquet(raw, name), Places(name), how)
        if kind is not None:
            return _table(sheet_grid(raw, name, how.sheet, notes), how, Plain(""), name, notes)
        text = decoded(raw, name, how.encoding, notes)
        del raw
        return _from_text(text, suffix, how, name, notes)


def _from_text(text: str, suffix: str, how: Reading, name: str, notes: list[str]) -> Input:
    from agglo.io.read import documents, grid, records, separators

    if suffix in (".jsonl", ".ndjson") or text[:64].lstrip().startswith('{"'):
        frame, lines = records.read_json_lines(text, name)
        return _records(frame, Places(name, "line", lines), how, notes)
    if (plain := as_plain(text, name, notes)) is None:
        plain = Plain(*separators.without_comments(text))
        free = suffix in (".txt", ".md", "") and how.header is None
        if free and ((how.lines and suffix and "\t" not in text) or documents.is_prose(plain.text)):
            return _records(documents.read_lines(text), Places(name, "line"), how, notes)
        if re.match(r"\s*\[\s*\{", text[:64]):
            raise InputError(
                f"{name} is one JSON array. Save it as JSON Lines: an object on each line."
            )
        if plain.skipped:
            notes.append(f"Skipped {counted(plain.skipped, 'line')} of comments above the table.")
    return _table(grid.text_grid(plain, name, notes), how, plain, name, notes)


def _kind_of(raw: bytes) -> str | None:
    return next((kind for start, kind in SIGNATURES.items() if raw.startswith(start)), None)


def _kind_of_file(path: FilePath) -> str | None:
    with open(path, "rb") as file:
        return _kind_of(file.read(8))


def _array(file: Any, name: str, how: Reading) -> Input:
    if how.ignore_rows or how.missing:
        raise InputError(
            f"{name} is an array, and not a table. Drop {option('ignore_rows')} and "
            f"{option('missing')}."
        )
    return Input(read_array(file, name))


def _records(frame: Any, places: Places, how: Reading, notes: Iterable[str] = ()) -> Input:
    """For the formats in which every row is data."""
    from agglo.io.read.records import as_asked

    notes = list(notes)
    labels = np.arange(1, len(frame) + 1) if places.labels is None else np.asarray(places.labels)
    frame, kept = as_asked(frame, labels, how, str(places.file), notes)
    _annotate(frame, how, notes, str(places.file))
    return Input(frame, places._replace(labels=labels[kept]))


def _annotate(frame: Any, how: Reading, notes: list[str], name: str) -> None:
    from agglo.prepare.tables.frames import FILE, MISSING

    frame.attrs[NOTES], frame.attrs[FILE] = tuple(notes), Path(name).name
    if how.missing:
        frame.attrs[MISSING] = how.missing


def _table(cells: "Grid", how: Reading, known: Plain, name: str, notes: list[str]) -> Input:
    from agglo.io.read import layout, typed
    from agglo.prepare.matrices.matrix_tables import find_matrix

    table = layout.find_table(cells, how, known, name, notes)
    frame = typed.typed_frame(cells, table, how, known, name, notes)
    _annotate(frame, how, notes, name)
    # The rows of a triangle are ragged by nature.
    if cells.lengths is not None and not find_matrix(frame).labelled:
        layout.refuse_ragged(cells, table, name)
    return Input(frame, Places(name, cells.unit, cells.lines[table.rows]))
