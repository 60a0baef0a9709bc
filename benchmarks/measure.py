"""Time and peak memory of one function, in a process of its own. Memory figures need Linux."""

import multiprocessing
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

PATIENCE = 3.0
"""A function is repeated until it has had this many seconds, and its best time counts."""

# These can hold OpenBLAS to a slower kernel than the one it would pick. Every measurement is made
# in a new process, which loads it afresh.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)


class Measurement(NamedTuple):
    seconds: float
    peak: float
    """The whole process at its largest, in MB: Python, libraries and data included."""
    added: float
    """The part of that which came after the data was loaded."""
    result: Any


def measure(
    load: Callable[[], Any],
    work: Callable[[Any], Any],
    compiles: bool = False,
    patience: float = PATIENCE,
    warm_up: Callable[[], Any] | None = None,
) -> Measurement:
    """Code that `compiles` is first run elsewhere to fill its cache, and then here to load it.

    Both use `warm_up`, if that is given, and else the data itself.
    """
    first = (warm_up or load) if compiles else None
    if compiles:
        in_new_process(_measure, (first, work, None, 0.0))
    measurement: Measurement = in_new_process(_measure, (load, work, first, patience))
    return measurement


def best_time(work: Callable[[], Any], patience: float = 0.1) -> tuple[float, Any]:
    """The best of so many seconds' runs in this process, or of one; and the result."""
    times: list[float] = []
    while not times or sum(times) < patience:
        result = None  # The last one must not count towards the peak.
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_new_process(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(work, arguments).get()


def warm() -> None:
    """From here on agglo uses compiled code, as in a process that has worked for a while."""
    from agglo.jit import policy

    policy.always_compile()


def _measure(load: Any, work: Any, warm_up: Any, patience: float) -> Measurement:
    if warm_up is not None:
        warm()
        work(warm_up())
    data = load()
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
    before = _megabytes("VmRSS")
    seconds, result = best_time(lambda: work(data), patience)
    peak = _megabytes("VmHWM")
    return Measurement(seconds, peak, peak - before, result)


def _megabytes(field: str) -> float:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def show_seconds(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))
