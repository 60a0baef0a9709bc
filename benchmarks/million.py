"""One run on 1,000,000 embeddings, with a sample of its merges checked from the definitions."""

import time
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.data import large
from benchmarks.measure import measure, print_header, print_row

words = partial(large, "words")
CHECKED = 40
MOMENTS = (0.02, 0.1, 0.25, 0.5, 0.7, 0.8, 0.9)


def build(rows: Any, backend: str | None) -> tuple[Any, list[tuple[float, float]]]:
    """The tree; and at each of the moments, the seconds that the bar gave and that were left."""
    import agglo
    from agglo.core.runtime.forecast import Forecast

    seen, seconds_left = [], Forecast.seconds_left

    def recorded(forecast: Forecast, stage: str, share: float, now: float) -> float:
        seen.append((now, seconds_left(forecast, stage, share, now)))
        return seen[-1][1]

    began = time.monotonic()
    with mock.patch.object(Forecast, "seconds_left", recorded):
        matrix = agglo.cluster(rows, metric="cosine", backend=backend, progress=True).to_scipy()
    ended, (times, said) = time.monotonic(), np.transpose([(began, np.nan), *seen])
    at = np.searchsorted(times, began + np.array(MOMENTS) * (ended - began)) - 1
    return matrix, list(zip(said[at], ended - times[at], strict=True))


def run(only: list[str]) -> None:
    """Takes the number of rows, and then a back end such as cuda."""
    n, backend = int(only[0]) if only else 1_000_000, only[1] if only[1:] else None
    work = partial(build, backend=backend)
    found = measure(partial(words, n), work, True, 0, partial(words, 30_000))
    matrix, forecasts = found.result
    error, closest = _check(words(n), matrix)
    print_header("Work", "Time", "Peak MB", "Worst relative error", "Closest pairs")
    print_row(
        f"{n:,} x 384 float32, average cosine",
        *(f"{found.seconds / 60:.1f} min", f"{found.peak:,.0f}"),
        *(f"{error:.1e}", f"{closest} of {CHECKED}"),
    )
    print()
    print_header("Share of the time gone", *(f"{moment:.0%}" for moment in MOMENTS))
    for title, seconds in zip(("said", "truly"), zip(*forecasts, strict=True), strict=True):
        print_row(f"Seconds left, {title}", *(f"{each:,.0f}" for each in seconds))


def _check(rows: Any, matrix: Any) -> tuple[float, int]:
    """At a merge, each child's mean distance to every live cluster, from the rows themselves."""
    import agglo

    tree, rng = agglo.Tree.from_scipy(matrix), np.random.default_rng(0)
    n, starts = tree.n, tree.layout.starts
    sizes = np.append(np.ones(n, int), tree.sizes)
    # Half from anywhere, and half from near the top, where the clusters are large.
    steps = np.append(
        rng.integers(n - 1, size=CHECKED // 2),
        n - 1 - np.geomspace(1, n / 20, CHECKED // 2).astype(int),
    )
    children = tree.merges[steps].ravel()
    means = np.array(
        [
            _unit_sum(rows, tree.leaves[starts[c] : starts[c] + sizes[c]]) / sizes[c]
            for c in children
        ]
    )
    cosines = np.vstack([_units(rows[at : at + 8192]) @ means.T for at in range(0, n, 8192)])
    worst, closest = 0.0, 0
    for number, step in enumerate(steps):
        live, pair = tree.cut(int(n - step)), tree.leaves[starts[tree.merges[step]]]
        a, b = live.labels[pair]
        values = np.array(
            [
                1 - np.bincount(live.labels, cosines[:, 2 * number + side]) / live.sizes
                for side in (0, 1)
            ]
        )
        values[0, a] = values[1, b] = np.inf
        worst = max(worst, abs(values[0, b] / tree.heights[step] - 1))
        closest += values.min() >= values[0, b] * (1 - 1e-9)
    return worst, closest


def _units(rows: Any) -> Any:
    rows = rows.astype(np.float64)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _unit_sum(rows: Any, members: Any) -> Any:
    return sum(
        _units(rows[members[at : at + 8192]]).sum(axis=0) for at in range(0, len(members), 8192)
    )
