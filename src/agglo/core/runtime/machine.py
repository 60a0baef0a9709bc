"""The cores and the memory that this process may use."""

import functools
import math
import os
import sys

from agglo.core.errors import InputError

SURELY_FITS = 1 << 26


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return math.ceil(min(cores, _allotted()[0]))


def usable_memory() -> float:
    """Bytes in all, not bytes free: what is refused should not change from minute to minute."""
    if sys.platform == "win32":
        return _allotted()[1]
    import resource

    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    unlimited = address_space == resource.RLIM_INFINITY
    return _allotted()[1] if unlimited else min(_allotted()[1], address_space)


def require_pairs_fit(rows: int, work: str, way_out: str, bytes_per_pair: int = 8) -> None:
    """Refuse work that keeps something for every pair of rows, if that cannot fit."""
    needed = rows * (rows - 1) // 2 * bytes_per_pair
    if needed <= SURELY_FITS:
        return
    room = 0.8 * usable_memory()
    if needed > room:
        most = math.isqrt(int(2 * room / bytes_per_pair))
        raise InputError(
            f"{work} needs {needed / 1e9:,.1f} GB for every pair of {rows:,} rows, and this "
            f"process has room for {room / 1e9:,.1f} GB, or about {most:,} rows. {way_out}"
        )


@functools.cache
def _allotted() -> tuple[float, float]:
    """The cores and the bytes that the machine, its control groups or a Windows job allow."""
    import proclimits

    budget = proclimits.get_memory_budget()
    memory = min(
        budget.limit if budget else math.inf, proclimits.get_machine_memory_bytes() or math.inf
    )
    return proclimits.get_cpu_limit() or math.inf, memory


@functools.cache
def keep_freed_tiles() -> None:
    """Or each tile's arrays would come as new pages from the system, which triples their time.

    glibc keeps up to twice the largest block that has been freed so far; see mallopt(3).
    """
    bytes(1 << 24)
