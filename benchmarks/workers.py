"""Two one-thread Dask workers, beside two local threads."""

import time

import numpy as np

from benchmarks.data import large
from benchmarks.measure import print_header, print_row, show_seconds

ROUNDS = 3


def run(_only: list[str]) -> None:
    # NumPy is loaded here already, perhaps with a slow BLAS kernel, so start afresh.
    import concurrent.futures
    import multiprocessing

    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(_compare).result()


def _compare() -> None:
    from distributed import Client, LocalCluster

    import agglo
    from agglo.engines.backends.dask.backend import Dask

    def timed(backend: object) -> tuple[float, np.ndarray]:
        start = time.perf_counter()
        tree = agglo.cluster(rows, metric="cosine", backend=backend, threads=2, progress=False)
        return time.perf_counter() - start, tree.to_scipy()

    rows, settings = large("glosses"), {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        runs = [(timed(None), timed(each := Dask(client)), each.workers) for _ in range(1 + ROUNDS)]
    # The machine's speed drifts, so the two take turns, and the round of median ratio counts.
    runs = sorted(runs[1:], key=lambda run: run[1][0] / run[0][0])
    (local, expected), (seconds, matrix), backend = runs[ROUNDS // 2]
    ratios = [run[1][0] / run[0][0] for run in runs]
    print_header("Local", "Dask", "Ratio", "Sent MB", "Received MB", "Coordinator's share", "Trees")
    print_row(
        *map(show_seconds, (local, seconds)),
        f"{seconds / local:.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})",
        *(f"{size / 1e6:,.0f}" for size in (backend.sent, backend.received)),
        f"{1 - backend.waited / seconds:.0%}",
        "same tree" if np.array_equal(matrix, expected) else "DIFFERENT",
    )
