"""Ordinary inputs that are easily slow, each beside what its time is to be compared with."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.measure import measure, print_header, print_row, show_seconds
from benchmarks.shapes import growing_gaps

Work = tuple[Callable[[], Any], Callable[[Any], Any]]
"""What loads the data, and what is timed on it."""


def cluster(rows: Any, **options: Any) -> None:
    import agglo

    agglo.cluster(rows, progress=False, **options)


def by_scipy(rows: Any) -> None:
    from scipy.cluster.hierarchy import linkage

    linkage(rows, "average")


def with_gaps(count: int) -> Any:
    import pandas as pd

    rows = data.blobs(5000, 70, spread=1)
    rows.flat[np.random.default_rng(0).choice(rows.size, count, replace=False)] = np.nan
    return pd.DataFrame(rows)


def fingerprints() -> Any:
    rng = np.random.default_rng(0)
    rows = (rng.random((200, 2048)) < 0.03)[rng.integers(200, size=20_000)]
    for row in rows:
        row[rng.integers(2048, size=30)] ^= True
    return rows


def with_sentinel() -> Any:
    rows = data.blobs(21_000, 20)
    rows[np.random.default_rng(0).random(len(rows)) < 0.3, 0] = -99999
    return rows


def heavy_tails() -> Any:
    return np.random.default_rng(0).standard_cauchy((21_000, 4))


def hub() -> Any:
    return np.vstack([np.zeros(5600), np.diag(1 + np.arange(5600) / 5600)])


def categories() -> Any:
    import pandas as pd

    return pd.DataFrame(np.random.default_rng(0).choice(list("abcde"), (18_000, 10)))


def wide_table(width: int, n: int = 500) -> Any:
    import pandas as pd

    return pd.DataFrame(data.blobs(n, width)).add_prefix("gene")


def wide_with_gaps() -> Any:
    table = wide_table(50_000, 100)
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.02)


def embeddings(half: int) -> Any:
    return data.large("glosses", 2 * 12_902)[half::2].copy()


def with_zero_rows() -> Any:
    rows = data.blobs(20_000, 100)
    rows[::10] = 0
    return rows


def near_copies() -> Any:
    return data.blobs(30_000, 24, spread=9, count=1500)


@cache
def _clusters() -> Any:
    import agglo

    return agglo.cluster(embeddings(0), metric="cosine").cut(50)


def assign(rows: Any) -> None:
    import agglo

    agglo.assign(_clusters(), rows)


def divide(rows: Any) -> None:
    import agglo

    agglo.divide(rows)


def report(rows: Any) -> None:
    import agglo

    agglo.report(agglo.cluster(rows).cut(5))


def _beside_blobs(load: Any, n: int, width: int, **options: Any) -> tuple[Work, str, Work]:
    work = partial(cluster, **options)
    return (load, work), "blobs", (partial(data.blobs, n, width), work)


def _growth(work: Any, load: Callable[[int], Any], size: int) -> tuple[Work, str, Work]:
    return (partial(load, size), work), "a tenth", (partial(load, size // 10), work)


correlated, wide = partial(cluster, metric="correlation"), partial(data.blobs, 200, 200_000)
no_gaps = "no gaps", (partial(with_gaps, 0), correlated)
genes = partial(wide_table, 50_000, 100)
whole_genes = "correlation", (genes, correlated)
far_groups = partial(data.blobs, 21_000, 20, spread=1e5)
CASES: dict[str, Any] = {
    "5,000 x 70, correlation, one gap": ((partial(with_gaps, 1), correlated), *no_gaps),
    "The same with 2% gaps": ((partial(with_gaps, 7000), correlated), *no_gaps),
    "200 x 200,000": ((wide, partial(cluster, linkage="average")), "SciPy", (wide, by_scipy)),
    "600 x 20,000": _beside_blobs(partial(data.blobs, 600, 20_000), 601, 20_000),
    "20,000 x 2,048 bits, Jaccard": ((fingerprints, partial(cluster, metric="jaccard")),),
    "21,000 x 20, a sentinel, Ward": _beside_blobs(with_sentinel, 21_000, 20),
    "21,000 x 20, tight far groups, Ward": _beside_blobs(far_groups, 21_000, 20),
    "21,000 x 20, a sentinel, average": _beside_blobs(with_sentinel, 21_000, 20, linkage="average"),
    "21,000 x 20, tight far groups, average": _beside_blobs(
        far_groups, 21_000, 20, linkage="average"
    ),
    "21,000 x 4, heavy tails, average": _beside_blobs(heavy_tails, 21_000, 4, linkage="average"),
    **{
        f"40,000 x {width}, all but parallel, cosine": _beside_blobs(
            partial(growing_gaps, 40_000, width), 40_000, width, metric="cosine"
        )
        for width in (2, 16)
    },
    "A hub of 5,601 x 5,600": _beside_blobs(hub, 5601, 5600),
    "assign, 12,902 embeddings to as many": (
        (partial(embeddings, 1), assign),
        "the tree",
        (partial(embeddings, 0), partial(cluster, metric="cosine")),
    ),
    "Gower, 18,000 x 10 categories, one thread": ((categories, partial(cluster, threads=1)),),
    "divide, 50,000 x 8": _growth(divide, partial(data.blobs, width=8), 50_000),
    "divide, 50,000 glosses": _growth(divide, partial(data.texts, "glosses"), 50_000),
    "report, 500 x 50,000": _growth(report, wide_table, 50_000),
    "20,000 x 100, a tenth all zero, cosine": _beside_blobs(
        with_zero_rows, 20_000, 100, metric="cosine"
    ),
    "30,000 x 24, near copies, Ward": _beside_blobs(near_copies, 30_000, 24),
    **{
        f"100 x 50,000, {metric}": ((genes, partial(cluster, metric=metric)), *whole_genes)
        for metric in ("gower", "abs-correlation")
    },
    "100 x 50,000, correlation, 2% gaps": ((wide_with_gaps, correlated), *whole_genes),
}


def run(only: list[str]) -> None:
    print_header("Input", "Time", "Peak MB", "Beside", "Its time", "Multiple")
    for title, (own, *other) in CASES.items():
        if only and not any(word in title for word in only):
            continue
        found, beside = measure(*own, compiles=True, patience=1), ["", "", ""]
        if other:
            seconds = measure(*other[1], compiles=True, patience=1).seconds
            beside = [other[0], show_seconds(seconds), f"{found.seconds / seconds:.2g}x"]
        print_row(title, show_seconds(found.seconds), f"{found.peak:,.0f}", *beside)
