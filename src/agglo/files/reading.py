"""`read`: a file of any format that agglo takes, as something that `cluster` takes."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agglo.core.errors import CellError, InputError, printable, quoted
from agglo.core.output import STDIN, FilePath
from agglo.core.records import Array
from agglo.files.arrays import read_array
from agglo.files.raw import decoded, most_bytes, read_bytes

SIGNATURES = {b"\x93NUMPY": "npy", b"PAR1": "parquet", b"PK\x03\x04": "zip", b"\xd0\xcf\x11": "xls"}
BINARY = (".npy", ".npz", ".parquet", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Reading(NamedTuple):
    sheet: str | int | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    as_typed: tuple[str, ...] = ()
    """Columns that will not be clustered, and so should come out exactly as they went in."""


class Input(NamedTuple):
    data: Any
    name: str
    lines: Sequence[int] | Array | None = None
    """Each row's line in the file."""
    unit: str = "line"

    def located(self, error: CellError) -> InputError:
        line = error.row + 1 if self.lines is None else self.lines[error.row]
        return InputError(error.at(f"{self.name}, {self.unit} {line}"))


def read(
    path: FilePath,
    *,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Any:
    """Read CSV or TSV (also gzipped), Excel, Parquet or JSON Lines as a DataFrame; or .npy or .npz.

    A folder of .txt and .md files, or a text file of one document a line, is a table of documents.

    Args:
        path: The file, or "-" for standard input.
        sheet: A workbook's sheet, by name or by number from 1. By default the first with numbers.
        header: Whether the table's first row holds column names. By default the cells tell.
        decimal: The decimal mark, "." or ",". By default the cells tell.
        encoding: The text's encoding. By default the bytes tell.
    """
    return read_input(path, Reading(sheet, header, decimal, encoding)).data


def read_input(path: FilePath, how: Reading) -> Input:
    name = "Standard input" if path == STDIN else printable(os.fspath(path))
    if how.decimal not in (None, ".", ","):
        raise InputError(f'decimal={quoted(how.decimal)} is unknown. Give "." or ",".')
    suffix = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    try:
        if path != STDIN and os.path.isdir(path):
            from agglo.files.documents import read_folder

            return Input(read_folder(Path(path), how.encoding), name, unit="file")
        if suffix == ".npy" and os.path.isfile(path) and _kind_of_file(path) == "npy":
            return Input(read_array(path, name), name)
        if (
            suffix in (".csv", ".tsv")
            and how[:4] == Reading()[:4]
            and (found := _quickly(path, name, how))
        ):
            return found
        raw = read_bytes(path, name)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    kind = _kind_of(raw)
    if kind is None and suffix in BINARY:
        raise InputError(f"{name} is not a {suffix} file, whatever its name. Save it again.")
    if suffix == ".agglo":
        raise InputError(f"{name} is a saved tree. Open it with agglo.load, or agglo cut.")
    if kind == "npy" or (kind == "zip" and (suffix == ".npz" or b".npy" in raw[:200])):
        return Input(read_array(io.BytesIO(raw), name), name)
    if how.sheet is not None and kind not in ("zip", "xls"):
        raise InputError(f"{name} is not a workbook, so it has no sheets. Drop sheet=.")
    if kind == "parquet":
        from agglo.files.records import read_parquet

        frame = read_parquet(raw, name)
        _mark_matrix(frame)
        return Input(frame, name, unit="row")
    if kind is not None:
        return _table(raw, name, how, [])
    notes: list[str] = []
    text = decoded(raw, name, how.encoding, notes)
    del raw
    if suffix in (".jsonl", ".ndjson") or text[:64].lstrip().startswith('{"'):
        from agglo.files.records import read_json_lines

        frame, lines = read_json_lines(text, name)
        return Input(frame, name, lines)
    if suffix in (".txt", ".md", "") and how.header is None:
        from agglo.files import documents

        if documents.is_prose(text):
            return Input(documents.read_lines(text), name)
    if re.match(r"\s*\[\s*\{", text[:64]):
        raise InputError(
            f"{name} is one JSON array. Save it as JSON Lines: an object on each line."
        )
    return _table(text, name, how, notes)


def _kind_of(raw: bytes) -> str | None:
    return next((kind for start, kind in SIGNATURES.items() if raw.startswith(start)), None)


def _kind_of_file(path: FilePath) -> str | None:
    with open(path, "rb") as file:
        return _kind_of(file.read(8))


def _quickly(path: FilePath, name: str, how: Reading) -> Input | None:
    from agglo.files import grid, quick
    from agglo.prepare import frames

    if not os.path.isfile(path) or not quick.LEAST_BYTES < os.path.getsize(path) < most_bytes():
        return None
    try:
        if (text := quick.head_of(path)) is None:
            return None
        head, separator = _table(text, name, how, []), grid.separator_of(text)
    except InputError:
        return None
    lines = None if head.lines is None else list(head.lines)
    usual = head.data.attrs == {frames.NOTES: ()} and lines == list(range(2, len(head.data) + 2))
    frame = quick.read_like(path, head.data, separator) if usual and separator in ",\t" else None
    return None if frame is None else Input(frame, name, range(2, len(frame) + 2))


def _table(content: bytes | str, name: str, how: Reading, notes: list[str]) -> Input:
    from agglo.files import grid, layout, typed
    from agglo.prepare import frames

    if isinstance(content, str):
        cells = grid.text_grid(content, name)
    else:
        cells = grid.sheet_grid(content, name, how.sheet, notes)
    table = layout.find_table(cells, how.header, name, notes)
    frame = typed.typed_frame(cells, table, how.decimal, how.as_typed, name, notes)
    frame.attrs[frames.NOTES] = tuple(notes)
    if not _mark_matrix(frame):
        layout.refuse_ragged(cells, table, name)
    return Input(frame, name, cells.lines[table.rows], cells.unit)


def _mark_matrix(frame: Any) -> bool:
    from agglo.prepare import frames, matrix_tables

    if found := matrix_tables.labelled_diagonal(frame) is not None:
        frame.attrs[frames.MATRIX] = True
    return found
