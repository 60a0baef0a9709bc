"""One run on 1,000,000 x 384, with a sample of its merges checked from the definitions."""

import sys
import time
from functools import partial
from typing import Any

import numpy as np

from benchmarks.data import embeddings
from benchmarks.measure import measure, print_header, print_row, show_seconds

CHECKED = 40


def build(rows: Any, backend: str | None) -> Any:
    import agglo

    return agglo.cluster(rows, metric="cosine", backend=backend, progress=True).to_scipy()


def run(only: list[str]) -> None:
    """Takes the number of rows, and then a back end such as cuda."""
    n, backend = int(only[0]) if only else 1_000_000, only[1] if only[1:] else None
    work = partial(build, backend=backend)
    measure(partial(embeddings, 20_000), work, patience=0)
    print("Started at", time.strftime("%X"), file=sys.stderr)
    found = measure(partial(embeddings, n), work, patience=0)
    error, closest = _check(embeddings(n), found.result)
    print_header("Work", "Time", "Peak MB", "Worst relative error", "Closest pairs")
    cells = (
        show_seconds(found.seconds),
        f"{found.peak:,.0f}",
        f"{error:.1e}",
        f"{closest} of {CHECKED}",
    )
    print_row(f"{n:,} x 384 float32, average cosine", *cells)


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
