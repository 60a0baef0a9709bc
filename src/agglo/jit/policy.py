"""Whether a piece of work is worth compiled code, or is done sooner in NumPy.

A process stays with NumPy until what that has cost it, with the work in hand, would have paid for
loading the code; or for compiling it, where that has not been done. So it never takes much over
twice as long as the better choice in hindsight. Work that is run again and again is compiled in
the end: once earlier processes have lost twice what that takes.
"""

import contextlib
import contextvars
import sys
from collections import defaultdict
from collections.abc import Iterator

from agglo.jit import store

LOADING, LOADING_MORE, COMPILING, COMPILING_FEW = 0.45, 0.05, 11.0, 4.0
"""Seconds: for Numba and one kind of work; for another kind; where that is not in the cache; and
where it is not, but has few kernels."""
EVERYTHING = "everything"
_repeats = contextvars.ContextVar[float]("repeats", default=1)
_spent = defaultdict[str, float](float)
_loaded: set[str] = set()


def worth_compiling(kind: str, seconds: float, has_few_kernels: bool = False) -> bool:
    """For work of this kind, which would take so much longer in NumPy."""
    if kind in _loaded or EVERYTHING in _loaded:
        return True
    lost = _spent[kind] + seconds * _repeats.get()
    if lost < (LOADING_MORE if "agglo.jit.kernels" in sys.modules else LOADING):
        return False
    if max(lost, _lost_before(kind) / 2) >= (COMPILING_FEW if has_few_kernels else COMPILING):
        return True
    return any(store.read(f"{each}.ready") for each in (kind, EVERYTHING))


def count_uncompiled(kind: str, seconds: float) -> None:
    _spent[kind] += seconds
    if seconds > 2 * LOADING:
        store.write(f"{kind}.lost", bytes(_lost_before(kind) + round(seconds - LOADING)))


def _lost_before(kind: str) -> int:
    """The file has a byte for each second, so no content can be amiss."""
    return max(map(len, store.read(f"{kind}.lost")), default=0)


def count_compiled(kind: str) -> None:
    """This kind of work has run, so its code is loaded, and is in the cache."""
    if kind not in _loaded:
        _loaded.add(kind)
        store.write(f"{kind}.ready", b"")


def always_compile() -> None:
    _loaded.add(EVERYTHING)


@contextlib.contextmanager
def repeated(times: float) -> Iterator[None]:
    """For work that is known to come so many times."""
    token = _repeats.set(times * _repeats.get())
    try:
        yield
    finally:
        _repeats.reset(token)
