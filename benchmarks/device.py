"""The GPU path: its whole time, and the part in which the device would wait for the host."""

import time
from unittest import mock

import numpy as np

from benchmarks.data import large
from benchmarks.measure import in_new_process, print_header, print_row, show_seconds

SIDE = 8192
"""CPU tensors get tiles of this side, so that there are few, as on a GPU."""


def run(only: list[str]) -> None:
    """Takes the number of rows, and then a device such as cuda."""
    in_new_process(_compare, (int(only[0]) if only else 200_000, only[1] if only[1:] else "cpu"))


def _compare(n: int, name: str) -> None:
    import agglo
    from agglo.engines import plan
    from agglo.engines.backends.device import DeviceProducts

    in_tiles, meet = [], DeviceProducts._meet

    def timed(*arguments: object) -> None:
        start = time.perf_counter()
        meet(*arguments)
        in_tiles.append(time.perf_counter() - start)

    rows, sizes = large("words", n), plan.SIZES[plan.Route.GEMM]._replace(remote_side=SIDE)
    with (
        mock.patch.object(DeviceProducts, "_meet", timed),
        mock.patch.dict(plan.SIZES, {plan.Route.GEMM: sizes}),
    ):
        agglo.cluster(rows[:30_000], metric="cosine", backend=name)
        in_tiles.clear()
        start = time.perf_counter()
        tree = agglo.cluster(rows, metric="cosine", backend=name)
        seconds = time.perf_counter() - start
    same = np.array_equal(tree.merges, agglo.cluster(rows, metric="cosine").merges)
    print_header("Rows", "Device", "Time", "Outside the tiles", "Trees")
    times = map(show_seconds, (seconds, seconds - sum(in_tiles)))
    print_row(f"{n:,}", name, *times, "same tree" if same else "DIFFERENT")
