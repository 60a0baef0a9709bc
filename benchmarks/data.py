"""The benchmarks' data: seeded mixtures, and public sets kept beside the repository."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

SHARED = Path(os.environ.get("AGGLO_DATA", Path(__file__).parents[2] / "shared" / "data"))
LARGE = Path.home() / ".cache" / "agglo-data"
REUTERS = SHARED / "reuters" / "reuters_minilm.npy"


def blobs(
    n: int, width: int, dtype: type = np.float64, spread: float = 4.0, count: int = 50
) -> Any:
    """So many unit Gaussians, whose centres have this standard deviation."""
    rng = np.random.default_rng(0)
    centres = (spread * rng.normal(size=(count, width))).astype(dtype)
    rows = rng.standard_normal((n, width), dtype)
    for start in range(0, n, 4096):
        part = rows[start : start + 4096]
        part += centres[rng.integers(count, size=len(part))]
    return rows


def reuters() -> Any:
    return np.load(REUTERS).astype(np.float32)


def large(name: str, n: int | None = None) -> Any:
    return np.load(LARGE / f"{name}.npy", mmap_mode="r")[:n].astype(np.float32)


def texts(name: str, n: int | None = None) -> list[str]:
    return (LARGE / f"{name}.txt").read_text("utf-8").splitlines()[:n]


def points(name: str, n: int | None = None) -> Any:
    return np.load(SHARED / "points" / f"{name}.npz")["X"][:n]


def standardized(name: str) -> Any:
    rows = points(name)
    return (rows - rows.mean(axis=0)) / rows.std(axis=0, ddof=1)


def condensed(n: int) -> Any:
    from scipy.spatial.distance import pdist

    return pdist(blobs(n, 16))


def stories() -> list[str]:
    with gzip.open(SHARED / "reuters" / "reuters_modapte.jsonl.gz", "rt") as lines:
        return [f"{story['title']} {story['text']}" for story in map(json.loads, lines)]


def tfidf() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer().fit_transform(stories())


def short_documents(n: int) -> Any:
    """Rows of TF-IDF: twelve terms each, from one of 50 topics over 50,000 terms."""
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    terms = (1000 * rng.integers(50, size=(n, 1)) + rng.zipf(1.3, (n, 12))) % 50_000
    rows = csr_array((np.ones(12 * n), terms.ravel(), np.arange(n + 1) * 12), (n, 50_000))
    rows.sum_duplicates()
    return rows
