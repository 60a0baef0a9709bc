"""Data that could make an engine slow, against blobs of the same size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import contenders
from benchmarks.data import blobs
from benchmarks.measure import best_time, in_new_process, print_header, print_row, warm

SIZES = (10_000, 40_000)
LINKAGES = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
MORE = (("average", "cosine"), ("group-average", "cosine"))
SPARSE = (
    ("single", "cosine"),
    ("complete", "cosine"),
    ("average", "cosine"),
    ("ward", "euclidean"),
)


def all_equal(n: int, width: int) -> Any:
    return np.ones((n, width))


def half_equal(n: int, width: int) -> Any:
    rows = blobs(n, width)
    rows[::2] = rows[0]
    return rows


def grid(n: int, width: int) -> Any:
    side = int(np.ceil(n ** (1 / width)))
    return np.column_stack([np.arange(n) // side**k % side for k in range(width)]).astype(float)


def growing_gaps(n: int, width: int) -> Any:
    rows = np.ones((n, width))
    rows[:, 0] = np.cumsum(np.arange(n))
    return rows


def hub(n: int, width: int) -> Any:
    rows = noise(n, width)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    rows *= 1 + np.random.default_rng(1).random((n, 1)) / 100
    rows[0] = 0
    return rows


def ordered(n: int, width: int) -> Any:
    rows = blobs(n, width)
    return rows[np.argsort(rows[:, 0])]


def outlier(n: int, width: int) -> Any:
    rows = blobs(n, width)
    rows[n // 2] = 1e12
    return rows


def noise(n: int, width: int) -> Any:
    return np.random.default_rng(0).normal(size=(n, width))


def sparse_blobs(n: int, _width: int) -> Any:
    """Fifty topics. Each row holds eight of its topic's 200 columns, out of 8 n in all."""
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    columns = 200 * rng.integers(50, size=(n, 1)) + rng.integers(200, size=(n, 8))
    return csr_array((rng.random(8 * n), columns.ravel(), np.arange(n + 1) * 8), (n, 8 * n))


def disjoint(n: int, _width: int) -> Any:
    from scipy.sparse import csr_array

    values = np.random.default_rng(0).random(8 * n)
    return csr_array((values, np.arange(8 * n), np.arange(n + 1) * 8), (n, 8 * n))


DENSE = [all_equal, half_equal, grid, growing_gaps, hub, ordered, outlier]
GROUPS = [
    (2, blobs, DENSE),
    (16, blobs, DENSE),
    (100, blobs, [hub, noise]),
    (0, sparse_blobs, [disjoint]),
]


def run(only: list[str]) -> None:
    in_new_process(_sweep, (only,))


def _sweep(only: list[str]) -> None:
    warm()
    print("Each cell: seconds at 10,000 and at 40,000 rows; then the larger multiple of blobs.\n")
    for width, usual, shapes in GROUPS:
        if only and str(width) not in only:
            continue
        print_header(f"{width or 'sparse'} columns", "blobs", *(f.__name__ for f in shapes))
        for linkage, metric in (*((r, "euclidean") for r in LINKAGES), *MORE) if width else SPARSE:
            work = partial(contenders.agglo, linkage=linkage, metric=metric)
            base = _times(usual, width, work)
            cells = [_cell(_times(shape, width, work), base) for shape in shapes]
            print_row(f"{linkage} {metric}", f"{base[0]:.2f}, {base[1]:.2f}", *cells)
        print()


def _times(shape: Callable[[int, int], Any], width: int, work: Any) -> list[float]:
    work(shape(SIZES[0], width))  # So that whatever this shape needs is compiled.
    return [best_time(partial(work, shape(n, width)))[0] for n in SIZES]


def _cell(times: list[float], base: list[float]) -> str:
    worst = max(own / usual for own, usual in zip(times, base, strict=True))
    return f"{times[0]:.2f}, {times[1]:.2f}; {worst:.1f}x" + " !" * (worst > 5)
