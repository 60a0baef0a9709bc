"""A file's bytes, unzipped and within the memory that there is; and those bytes as text."""

import gzip
import io
import os
import sys
import unicodedata
import zipfile
import zlib
from typing import Any

from agglo.core.errors import InputError, quoted
from agglo.core.machine import usable_memory
from agglo.core.output import STDIN, FilePath

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "cp932", "gb18030"),
)
"""What spreadsheets save: Unicode, and the Windows code pages."""
MEMORY_PER_BYTE = 6
"""A table in memory, with the copies made in reading it, beside its text."""


def decoded(raw: bytes, name: str, encoding: str | None, notes: list[str]) -> str:
    import chardet

    whole = len(raw) + 1
    found = (
        encoding or chardet.detect(raw, max_bytes=whole, include_encodings=ENCODINGS)["encoding"]
    )
    if found and not encoding and not found.lower().startswith(("utf", "ascii")):
        notes.append(f"The text was taken to be in {found}. If names look wrong, use encoding=.")
    try:
        return unicodedata.normalize("NFC", raw.decode(found or "utf-8").removeprefix("\ufeff"))
    except (LookupError, UnicodeError):
        raise InputError(
            f"{name} is not text in {quoted(encoding) if encoding else 'a known encoding'}. "
            "Save it as UTF-8, or name its encoding with encoding=."
        ) from None


def most_bytes() -> float:
    return min(usable_memory() / MEMORY_PER_BYTE, sys.maxsize)


def read_bytes(path: FilePath, name: str) -> bytes:
    most = most_bytes()
    if path == STDIN:
        raw = _up_to(most, sys.stdin.buffer, name)
    else:
        with open(path, "rb") as file:
            refuse_size(os.fstat(file.fileno()).st_size, most, name)
            raw = _up_to(most, file, name)
    try:
        if raw.startswith(b"\x1f\x8b"):
            return _up_to(most, gzip.GzipFile(fileobj=io.BytesIO(raw)), name)
        if raw.startswith(b"PK\x03\x04"):
            members = zipfile.ZipFile(io.BytesIO(raw)).infolist()
            refuse_size(sum(member.file_size for member in members), most, name)
    except (EOFError, OSError, zlib.error, zipfile.BadZipFile, NotImplementedError):
        raise InputError(f"{name} is damaged or cut short. Get a new copy.") from None
    return raw


def _up_to(most: float, file: Any, name: str) -> bytes:
    parts, size = [], 0
    while part := file.read(1 << 27):
        parts.append(part)
        refuse_size(size := size + len(part), most, name)
    return b"".join(parts)


def refuse_size(size: int, most: float, name: str) -> None:
    if size > most:
        raise InputError(
            f"{name} holds more than the {most / 1e9:.1f} GB that this process has room to read. "
            "Use a part of it, or save its numbers as .npy, which is read where it lies."
        )
