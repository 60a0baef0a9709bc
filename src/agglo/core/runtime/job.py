"""One piece of work: its threads and its progress bar."""

import contextvars
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from agglo.core.errors import whole_number
from agglo.core.runtime.blas import blas_limit
from agglo.core.runtime.machine import keep_freed_tiles, usable_cores
from agglo.core.runtime.progress import Progress

Task = TypeVar("Task")

current: contextvars.ContextVar["Job | None"] = contextvars.ContextVar("job", default=None)


class Abandoned(Exception):
    """Ends a long task after another thread has failed or been interrupted."""


class Job:
    """A context that shares tasks among threads. It starts none until there is work to share."""

    def __init__(self, threads: int | None = None, progress: bool | None = False) -> None:
        """With no `threads`, it keeps to those of the job around it."""
        self.progress = Progress(progress)
        self._named = threads is not None
        self._threads: int | None = getattr(current.get(), "_threads", None)
        if threads is not None:
            self._threads = whole_number(threads, "threads", 1)
        self._pool: Any = None
        self._stopped = False
        self._whole: Job | None = None
        self._holds_blas = False

    def __enter__(self) -> "Job":
        self._token = current.set(self)
        if self._named and self._whole is None:
            self.use_blas()  # Or any matrix product on the way would take every core.
        return self

    def __exit__(self, *_: object) -> None:
        current.reset(self._token)
        if self._pool is not None:
            self._pool.shutdown()
        if self._holds_blas:
            blas_limit().release()
        self.progress.close()

    @functools.cached_property
    def threads(self) -> int:
        return self._threads or usable_cores()

    def part(self, threads: int) -> "Job":
        """A job within this one. It shows no bar of its own, and stops when this one does."""
        part = Job(threads)
        part._whole = self
        return part

    @property
    def is_shown(self) -> bool:
        return (self._whole or self.progress).is_shown

    def announce(self, text: str) -> None:
        (self._whole or self.progress).announce(text)

    def use_blas(self) -> None:
        """Keep BLAS to one thread until the job ends: our own threads each call it."""
        if not self._holds_blas:
            blas_limit().acquire()
            self._holds_blas = True

    def check(self) -> None:
        """Long tasks call this between steps, so that Ctrl-C does not wait for them."""
        if self._stopped or (self._whole and self._whole._stopped):
            raise Abandoned

    def each(
        self, work: Callable[[Task], object], tasks: Sequence[Task], stage: str = "", total: int = 0
    ) -> None:
        """Run every task, starting them in order. The calling thread takes its share.

        Given a total, the tasks are a range within that many.
        """
        before = tasks.start if total and isinstance(tasks, range) else 0
        turns = itertools.count()
        keep_freed_tiles()

        def drain(reports: bool) -> None:
            try:
                while not self._stopped and (turn := next(turns)) < len(tasks):
                    work(tasks[turn])
                    if reports:
                        self.progress.report(stage, before + turn, total or len(tasks))
            except Abandoned:
                if not self._stopped:
                    self._stopped = True
                    raise
            except BaseException:
                self._stopped = True
                raise

        helpers = [
            self._executor().submit(contextvars.copy_context().run, drain, False)
            for _ in range(min(self.threads, len(tasks)) - 1)
        ]
        try:
            drain(bool(stage))
            for helper in helpers:
                helper.result()
        except BaseException:
            self._stopped = True
            raise

    def _enter_helper(self) -> None:
        if self._holds_blas:
            blas_limit().limit_here()

    def _executor(self) -> Any:
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(self.threads - 1, "agglo", self._enter_helper)
        return self._pool


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    """Slices of at most this size that cover range(start, stop)."""
    return [slice(at, min(at + size, stop)) for at in range(start, stop, size)]


def even_spans(stop: int, size: int) -> list[slice]:
    """As few as `spans` gives, but of about one size."""
    return spans(stop, math.ceil(stop / math.ceil(stop / size))) if stop else []
