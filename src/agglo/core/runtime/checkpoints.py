"""Saving a long run's arrays now and then, so that it can resume where it was killed."""

import hashlib
import io
import os
import time
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from agglo.core.errors import InputError, option, printable
from agglo.core.records import Array

LAYOUT = "agglo checkpoint 1"
"""Raise this when an engine's arrays change their meaning."""
LEAST_SECONDS, SAVING_SHARE = 2.0, 1 / 40
"""Saves are at least LEAST_SECONDS apart, and take at most SAVING_SHARE of the time."""


class Checkpoint:
    """With no path, it saves nothing. A run has stages; the file holds the latest state of one."""

    def __init__(self, path: Any = None, fingerprint: str = "") -> None:
        self._path, self._fingerprint = path, fingerprint
        self._due = time.monotonic() + LEAST_SECONDS
        self.stage = ""
        """The stage that the file holds."""
        if path is not None and os.path.exists(path):
            self.stage = self._read([])[0]
        elif path is not None:
            self.save("", [], 0)

    def restore(self, stage: str, arrays: Sequence[Array]) -> int | None:
        """If the file holds this stage, fill the arrays from it, and return how far it had come."""
        return self._read(arrays)[1] if self.stage == stage else None

    def offer(self, stage: str, arrays: Sequence[Array], done: int) -> None:
        if self._path is not None and time.monotonic() >= self._due:
            self.save(stage, arrays, done)

    def save(self, stage: str, arrays: Sequence[Array], done: int) -> None:
        if self._path is None:
            return
        from agglo.core.output import write_all

        def write(path: Path) -> None:
            with path.open("wb") as file:
                np.savez(file, *arrays, about=[LAYOUT, self._fingerprint, stage, str(done)])
                os.fsync(file.fileno())

        began = time.monotonic()
        write_all({self._path: write})
        self.stage, spent = stage, time.monotonic() - began
        self._due = began + spent + max(LEAST_SECONDS, spent / SAVING_SHARE)

    def batches(self, stage: str, arrays: Sequence[Array], total: int) -> Iterator[range]:
        """The steps that are left to do, in batches that each end about when a save is due."""
        done, size = self.restore(stage, arrays) or 0, total if self._path is None else 4
        while done < total:
            began = time.monotonic()
            yield range(done, done := min(done + size, total))
            self.offer(stage, arrays, done)
            now = time.monotonic()
            size = int(np.clip(size * (self._due - now) / max(now - began, 1e-9), 4, 8 * size))

    def _read(self, arrays: Sequence[Array]) -> tuple[str, int]:
        name = printable(os.fspath(self._path))
        try:
            with zipfile.ZipFile(self._path) as saved:
                layout, fingerprint, stage, done = _member(saved, "about")
                ours = (layout, fingerprint) == (LAYOUT, self._fingerprint)
                for number, array in enumerate(arrays if ours else ()):
                    array[...] = _member(saved, f"arr_{number}")
        except MemoryError:
            raise
        except Exception:  # Damage can raise nearly anything in zipfile, or in NumPy's parser.
            raise InputError(
                f"{name} is not a checkpoint, or is damaged. Delete it to start afresh, or give "
                f"{option('checkpoint')} another name."
            ) from None
        if not ours:
            raise InputError(
                f"{name} is the checkpoint of other data or other options. Delete it to start "
                f"afresh, or give {option('checkpoint')} another name."
            )
        return str(stage), int(done)


NO_CHECKPOINT = Checkpoint()


def _member(saved: zipfile.ZipFile, name: str) -> Array:
    """Reading it to its end has zipfile compare its checksum, before anything parses it."""
    return np.asarray(np.lib.format.read_array(io.BytesIO(saved.read(f"{name}.npy"))))


def open_checkpoint(path: Any, *problem: Any) -> Checkpoint:
    """For the run that these records and arrays define."""
    digest, waiting = hashlib.sha256(), list(problem)
    while waiting:
        part = waiting.pop()
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        elif hasattr(part, "indptr"):
            waiting += [part.data, part.indices.astype(np.int64), part.indptr.astype(np.int64)]
        elif isinstance(part, tuple):
            waiting += part
        elif is_dataclass(part):
            waiting += [getattr(part, field.name) for field in fields(part)]
        elif callable(part):
            raise InputError(
                f"{option('checkpoint')} cannot tell one function from another. Name a metric."
            )
        else:
            digest.update(f"{part},".encode())
    return Checkpoint(path, digest.hexdigest())
