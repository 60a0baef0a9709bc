"""Rows against columns: the quickest peer's time over agglo's, for each linkage and metric."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks import contenders as by
from benchmarks.agreement import verdict
from benchmarks.data import blobs
from benchmarks.measure import best_time, in_new_process, print_header, print_row, warm
from benchmarks.shapes import LINKAGES

SIZES, WIDTHS = (1000, 3000, 10_000), (2, 8, 32, 128, 768)
METRICS = ("cosine", "correlation", "cityblock", "chebyshev", "hamming", "jaccard")
WORK = [(rule, "euclidean") for rule in LINKAGES] + [("average", name) for name in METRICS]
LARGEST = 1 << 33
"""Rows x rows x columns. Past this a peer takes many seconds, and agglo's lead only grows."""


def run(only: list[str]) -> None:
    """Takes numbers of rows, and names of linkages or metrics."""
    sizes = [int(word) for word in only if word.isdecimal()] or SIZES
    names = {word for word in only if not word.isdecimal()}
    in_new_process(_sweep, (sizes, [work for work in WORK if not names or names & set(work)]))


def _sweep(sizes: list[int], works: list[tuple[str, str]]) -> None:
    warm()
    for n in sizes:
        widths = [width for width in WIDTHS if n * n * width <= LARGEST]
        print_header(f"{n:,} rows", *(f"{width} columns" for width in widths))
        for linkage, metric in works:
            print_row(f"{linkage} {metric}", *(_cell(n, d, linkage, metric) for d in widths))
        print()


def _cell(n: int, width: int, linkage: str, metric: str) -> str:
    rows = blobs(n, width)
    rows = (rows > 0).astype(float) if metric in ("hamming", "jaccard") else rows
    peers: list[Callable[..., Any]] = [by.fastcluster, *[by.scipy] * (n <= 1000)]
    if metric == "euclidean" and linkage in ("single", "ward", "centroid", "median"):
        peers += [by.linkage_vector, *[by.quitefastmst] * (linkage == "single")]
    by.agglo(rows, linkage, metric)
    ours, tree = best_time(partial(by.agglo, rows, linkage, metric))
    times = {peer: best_time(partial(peer, rows, linkage, metric)) for peer in peers}
    agrees = verdict(tree, times[by.fastcluster][1], lambda: rows, linkage, metric)
    ratio = min(seconds for seconds, _ in times.values()) / ours
    return f"{ratio:.1f}x ({ours * 1000:,.1f} ms)" + f" {agrees}" * agrees.isupper()
