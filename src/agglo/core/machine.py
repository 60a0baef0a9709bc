"""The cores and the memory that this process may use."""

import contextlib
import math
import os
import sys
from pathlib import Path

from agglo.core.errors import InputError

SURELY_FITS = 1 << 26


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quota = _container_limit("cpu.max")
    return min(cores, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else cores


def usable_memory() -> float:
    """Bytes in all, not bytes free: what is refused should not change from minute to minute."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += _container_limit("memory.max") + _container_limit("memory/memory.limit_in_bytes")
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    return min(limits if address_space == resource.RLIM_INFINITY else [*limits, address_space])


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


def _container_limit(name: str) -> list[int]:
    """The numbers in a Linux control group file; none where it is absent or says "max"."""
    with contextlib.suppress(OSError, ValueError):
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    return []
