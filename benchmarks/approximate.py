"""Approximate trees: their speed beside EVoC and the exact tree, their quality and growth."""

import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.measure import in_new_process, measure, print_header, print_row, show_seconds

LEVELS = (45, 1000, 10_000)


def run(only: list[str]) -> None:
    for section in (quality, words, documents, growth):
        if not only or section.__name__ in only:
            section()
            print()


def tree_of(rows: Any, linkage: str = "average", approximate: bool = True) -> tuple[Any, str]:
    """Its matrix, and the share that its own check found. Only average linkage takes cosine."""
    import agglo

    metric = "cosine" if linkage == "average" else None
    tree = agglo.cluster(rows, linkage=linkage, metric=metric, approximate=approximate)
    shares = [word for word in " ".join(tree.notes[-1:]).split() if "%" in word and not tree.exact]
    return tree.to_scipy(), "".join(shares)


def _timed(load: Any, linkage: str = "average", approximate: bool = True) -> Any:
    work = partial(tree_of, linkage=linkage, approximate=approximate)
    return measure(load, work, True, 0, partial(load, 40_000))


def _row(title: str, found: Any, *more: str) -> None:
    print_row(title, show_seconds(found.seconds), f"{found.peak:,.0f}", found.result[1], *more)


def quality() -> None:
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    import agglo

    print_header(
        *("Work", "Time", "Peak MB", "Own check", "Exact tree's time"),
        *("Sum of squares over its", "NMI, and its", "ARI with it"),
    )
    for name, linkage in (
        *((name, linkage) for linkage in ("ward", "graph") for name in ("glosses", "fashion")),
        *(("glosses", linkage) for linkage in ("average", "single")),
    ):
        runs = [_timed(partial(data.large, name), linkage, each) for each in (True, False)]
        trees = [agglo.Tree.from_scipy(each.result[0]) for each in runs]
        truth = np.load(data.LARGE / f"{name}_labels.npy")
        labels = [tree.cut(len(np.unique(truth))).labels for tree in trees]
        scores = ", ".join(f"{normalized_mutual_info_score(truth, x):.3f}" for x in labels)
        excess = ""
        if linkage == "ward":
            rows = data.large(name)
            ratios = (np.divide(*(_squares(rows, x.cut(k).labels) for x in trees)) for k in LEVELS)
            excess = ", ".join(f"{ratio - 1:+.2%}" for ratio in ratios)
        alike = f"{adjusted_rand_score(*labels):.2f}"
        _row(f"{name}, {linkage}", runs[0], show_seconds(runs[1].seconds), excess, scores, alike)


def _squares(rows: Any, labels: Any) -> float:
    from scipy.sparse import csr_array

    rows = rows.astype(np.float64)
    sums = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels))))) @ rows
    return float(np.vdot(rows, rows) - ((sums**2).sum(axis=1) / np.bincount(labels)).sum())


def _evoc(rows: Any) -> tuple[Any, str]:
    import evoc

    with warnings.catch_warnings(action="ignore"):
        return None, f"{np.mean(evoc.EVoC().fit_predict(rows) < 0):.0%} unassigned"


def _dedupe(rows: Any) -> tuple[Any, str]:
    import agglo

    note = agglo.dedupe(rows, 0.95, approximate=True).notes[-1]
    return None, "".join(word for word in note.split() if word.endswith("%"))


def words() -> None:
    load = partial(data.large, "words")
    print_header("Work", "Time", "Peak MB", "Own check", "EVoC's time over it")
    peer = measure(load, _evoc, True, 0, partial(load, 40_000))
    _row("words, EVoC", peer, "")
    for linkage in ("average", "ward", "single", "graph"):
        found = _timed(load, linkage)
        _row(f"words, {linkage}", found, f"{peer.seconds / found.seconds:.2g}x")
    _row("words, dedupe at 0.95", measure(load, _dedupe, True, 0, partial(load, 40_000)), "")


def documents() -> None:
    print_header("From text, average cosine", "Time", "Peak MB", "Own check")
    for name in ("glosses", "lines"):
        for kind in ("exact", "approximate"):
            _row(f"{name}, {kind}", _timed(partial(data.texts, name), "average", kind != "exact"))


def _write_mixture(path: Path, n: int) -> None:
    """Groups of about 200 rows, about the leading 128 principal coordinates of the words."""
    words, rng = data.large("words", n // 200), np.random.default_rng(0)
    centres = words @ np.linalg.eigh(np.cov(words.T))[1][:, -128:]
    rows = np.lib.format.open_memmap(path, "w+", np.float16, (n, 128))
    for start in range(0, n, 100_000):
        part = centres[rng.integers(len(centres), size=100_000)]
        rows[start : start + 100_000] = part + rng.normal(0, 0.03, part.shape)


def _mapped(path: Path, n: int | None = None) -> Any:
    return np.load(path, mmap_mode="r")[:n]


def growth() -> None:
    print_header("A mixture in a float16 map", "Time", "Peak MB", "Own check")
    for n in (1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as folder:
            in_new_process(_write_mixture, (path := Path(folder, "rows.npy"), n))
            _row(f"{n:,} x 128, average cosine", _timed(partial(_mapped, path)))
