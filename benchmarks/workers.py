"""Two one-thread Dask workers, beside two local threads."""

import time

import numpy as np

from benchmarks.data import embeddings
from benchmarks.measure import print_header, print_row, show_seconds

ROWS = 50_000


def run(_only: list[str]) -> None:
    # NumPy is loaded here already, perhaps with a slow BLAS kernel, so start afresh.
    import concurrent.futures
    import multiprocessing

    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(_compare).result()


def _compare() -> None:
    from distributed import Client, LocalCluster

    import agglo
    from agglo.engines.remote.workers import Workers

    def timed(backend: object, n: int = ROWS) -> tuple[float, np.ndarray]:
        start = time.perf_counter()
        tree = agglo.cluster(rows[:n], metric="cosine", backend=backend, threads=2, progress=False)
        return time.perf_counter() - start, tree.to_scipy()

    rows, settings = embeddings(ROWS), {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    timed(None, 12_000)
    local, expected = min((timed(None) for _ in range(2)), key=lambda run: run[0])
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        timed(client, 12_000)
        runs = [(*timed(backend), backend) for backend in (Workers(client), Workers(client))]
    seconds, matrix, backend = min(runs, key=lambda run: run[0])
    print_header("Local", "Dask", "Ratio", "Sent MB", "Received MB", "Coordinator's share", "Trees")
    print_row(
        *map(show_seconds, (local, seconds)),
        f"{seconds / local:.2f}x",
        *(f"{size / 1e6:,.0f}" for size in (backend.sent, backend.received)),
        f"{1 - backend.waited / seconds:.0%}",
        "same tree" if np.array_equal(matrix, expected) else "DIFFERENT",
    )
